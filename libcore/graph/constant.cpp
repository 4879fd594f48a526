#include "libcore/graph/constant.h"

#include "libcore/base/convert.h"

namespace ovtrim {
namespace {

template <class T>
std::vector<T> elements_as(const Constant& constant) {
  std::vector<T> values(constant.size());
  convert_elements(constant.type, constant.bytes.data.get(), element_type_of<T>(), values.data(), constant.size());
  return values;
}

}  // namespace

Constant Constant::converted(ElementType to) const {
  if (to == type) return *this;
  std::byte* target = nullptr;
  Constant result{to, shape, SharedBytes::allocate(bytes_of(to, size()), target)};
  convert_elements(type, bytes.data.get(), to, target, size());
  return result;
}

std::vector<float> Constant::floats() const { return elements_as<float>(*this); }
std::vector<int64_t> Constant::integers() const { return elements_as<int64_t>(*this); }

}  // namespace ovtrim
