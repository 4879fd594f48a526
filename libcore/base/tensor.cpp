#include "libcore/base/tensor.h"

namespace ovtrim {
namespace {

void check_index(const Tensor& tensor, int64_t index) {
  OVTRIM_CHECK(index < tensor.size(), "an input of shape %s has too few elements", to_string(tensor.shape).c_str());
}

int64_t integer_at(const Tensor& tensor, int64_t index) {
  using enum ElementType;
  switch (tensor.type) {
    case i64:
    case u64: return static_cast<const int64_t*>(tensor.data)[index];
    case i32: return static_cast<const int32_t*>(tensor.data)[index];
    case u32: return static_cast<const uint32_t*>(tensor.data)[index];
    case i16: return static_cast<const int16_t*>(tensor.data)[index];
    case u16: return static_cast<const uint16_t*>(tensor.data)[index];
    case i8: return static_cast<const int8_t*>(tensor.data)[index];
    case u8:
    case boolean: return static_cast<const uint8_t*>(tensor.data)[index];
    case f32: {
      const float value = static_cast<const float*>(tensor.data)[index];
      OVTRIM_CHECK(value > -0x1p63F && value < 0x1p63F, "%g cannot serve as an integer", value);
      return static_cast<int64_t>(value);
    }
    default: fail("an input is %s, but must hold integers", name_of(tensor.type));
  }
}

}  // namespace

void* Tensor::data_of_type(ElementType expected) const {
  OVTRIM_CHECK(type == expected, "a tensor is %s, but must be %s", name_of(type), name_of(expected));
  return data;
}

int64_t Tensor::integer(int64_t index) const {
  check_index(*this, index);
  return integer_at(*this, index);
}

double Tensor::real(int64_t index) const {
  check_index(*this, index);
  return is_real(type) ? as<float>()[index] : static_cast<double>(integer_at(*this, index));
}

std::vector<int64_t> Tensor::integers() const {
  std::vector<int64_t> values(size());
  for (size_t i = 0; i < values.size(); ++i) values[i] = integer_at(*this, static_cast<int64_t>(i));
  return values;
}

}  // namespace ovtrim
