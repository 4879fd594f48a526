#pragma once

#include <vector>

#include "libcore/base/memory.h"
#include "libcore/base/tensor.h"

namespace ovtrim {

// An immutable tensor that shares its bytes, which are aligned to the element type. Copies are cheap.
struct Constant {
  ElementType type = ElementType::dynamic;
  Shape shape;
  SharedBytes bytes;

  // The view is for reading only.
  Tensor view() const { return {type, shape, const_cast<std::byte*>(bytes.data.get())}; }
  int64_t size() const { return element_count(shape); }

  Constant converted(ElementType to) const;
  Constant reshaped(const Shape& to) const { return {type, to, bytes}; }
  std::vector<float> floats() const;
  std::vector<int64_t> integers() const;

  template <class T>
  static Constant of(const Shape& shape, const std::vector<T>& values) {
    return {element_type_of<T>(), shape, SharedBytes::copy_of(values.data(), std::ssize(values) * sizeof(T))};
  }
  // A vector of i64.
  static Constant list(const std::vector<int64_t>& values) { return of(Shape{std::ssize(values)}, values); }
  static Constant scalar(ElementType type, double value) { return of<double>({}, {value}).converted(type); }
};

}  // namespace ovtrim
