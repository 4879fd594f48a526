#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

namespace ovtrim {

// The numbers are stored in .ovt files and shown by the C API: append only.
enum class ElementType : uint8_t {
  dynamic,
  boolean,
  f32,
  f16,
  bf16,
  f64,
  i8,
  i16,
  i32,
  i64,
  u8,
  u16,
  u32,
  u64,
  i4,
  u1,
  u2,
  u3,
  u4,
  u6,
  nf4,
  f4e2m1,
  f8e4m3,
  f8e5m2,
  f8e8m0,
  string,
};
constexpr int kElementTypeCount = static_cast<int>(ElementType::string) + 1;

// The IR's spelling: "f32", "boolean".
const char* name_of(ElementType type);
std::optional<ElementType> element_type_named(std::string_view name);

int bits_of(ElementType type);
bool is_real(ElementType type);
bool is_integer(ElementType type);  // boolean is neither real nor integer
bool is_signed(ElementType type);

// Storage for `count` elements; types narrower than a byte are packed.
int64_t bytes_of(ElementType type, int64_t count);

// The type that portable arithmetic on `type` is done in: f32, i32, i64 or boolean.
ElementType arithmetic_type(ElementType type);

// The C++ type of a boolean element. It holds 0 or 1.
using Boolean = uint8_t;

template <class T>
constexpr ElementType element_type_of() {
  if constexpr (std::is_same_v<T, float>) return ElementType::f32;
  if constexpr (std::is_same_v<T, double>) return ElementType::f64;
  if constexpr (std::is_same_v<T, int32_t>) return ElementType::i32;
  if constexpr (std::is_same_v<T, int64_t>) return ElementType::i64;
  if constexpr (std::is_same_v<T, Boolean>) return ElementType::boolean;
  return ElementType::dynamic;
}

}  // namespace ovtrim
