#pragma once

#include <cstddef>
#include <vector>

#include "libcore/base/element_type.h"
#include "libcore/base/shape.h"

namespace ovtrim {

// A view of row-major elements that someone else owns.
struct Tensor {
  ElementType type = ElementType::dynamic;
  Shape shape;
  void* data = nullptr;
  // Elements from one run of the last axis to the next, or 0 if dense. Portable kernels only ever see dense tensors.
  int64_t row_stride = 0;

  int rank() const { return shape.size(); }
  int64_t size() const { return element_count(shape); }
  int64_t bytes() const { return bytes_of(type, size()); }
  std::byte* raw() const { return static_cast<std::byte*>(data); }

  // Fails unless the elements are of type T.
  template <class T>
  T* as() const {
    return static_cast<T*>(data_of_type(element_type_of<std::remove_const_t<T>>()));
  }

  // One element of an integer, boolean or f32 tensor: for axes, indices and other side inputs. Fails past the end.
  int64_t integer(int64_t index = 0) const;
  double real(int64_t index = 0) const;
  std::vector<int64_t> integers() const;

 private:
  void* data_of_type(ElementType expected) const;
};

}  // namespace ovtrim
