#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <vector>

#include "libcore/base/element_type.h"
#include "libcore/base/partial_shape.h"

namespace ovtrim {

// Ties attributes to their spelling in XML, for the reader and the writer alike. An attribute that a file lacks keeps
// its value. Kernels never reach this code, so a runtime without the reader holds none of it.
class AttributeVisitor {
 public:
  explicit AttributeVisitor(int version) : version_(version) {}

  // The opset that introduced the definition in use: 8 for MaxPool in opset13.
  int version() const { return version_; }

  virtual void operator()(const char* name, bool& value) = 0;
  virtual void operator()(const char* name, int64_t& value) = 0;
  virtual void operator()(const char* name, uint64_t& value) = 0;
  virtual void operator()(const char* name, float& value) = 0;
  virtual void operator()(const char* name, double& value) = 0;
  virtual void operator()(const char* name, ElementType& value) = 0;
  virtual void operator()(const char* name, PartialShape& value) = 0;
  virtual void operator()(const char* name, std::string& value) = 0;
  virtual void operator()(const char* name, std::vector<int64_t>& values) = 0;
  virtual void operator()(const char* name, std::vector<float>& values) = 0;
  // `index` counts into `spellings`, which match in any letter case.
  virtual void choose(const char* name, int& index, std::span<const char* const> spellings) = 0;

  // Lists of int64_t or float, and text as a list of char.
  template <class T, int Capacity>
  void operator()(const char* name, InlineVector<T, Capacity>& values) {
    std::conditional_t<std::is_same_v<T, char>, std::string, std::vector<T>> items(values.begin(), values.end());
    (*this)(name, items);
    values = InlineVector<T, Capacity>(items.begin(), items.end());
  }

  // An enum whose values count from 0 in the order of `spellings`.
  template <class Enum>
  void operator()(const char* name, Enum& value, std::initializer_list<const char*> spellings) {
    int index = static_cast<int>(value);
    choose(name, index, {spellings.begin(), spellings.size()});
    value = static_cast<Enum>(index);
  }

 protected:
  ~AttributeVisitor() = default;

 private:
  int version_;
};

}  // namespace ovtrim
