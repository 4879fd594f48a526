#pragma once

#include <cstdint>
#include <ostream>
#include <type_traits>

#include "openvino/core/except.hpp"

namespace ov {
inline namespace over_ovtrim {
namespace element {

enum class Type_t {
  dynamic = OVTRIM_DYNAMIC,
  boolean = OVTRIM_BOOLEAN,
  bf16 = OVTRIM_BF16,
  f16 = OVTRIM_F16,
  f32 = OVTRIM_F32,
  f64 = OVTRIM_F64,
  i4 = OVTRIM_I4,
  i8 = OVTRIM_I8,
  i16 = OVTRIM_I16,
  i32 = OVTRIM_I32,
  i64 = OVTRIM_I64,
  u1 = OVTRIM_U1,
  u4 = OVTRIM_U4,
  u8 = OVTRIM_U8,
  u16 = OVTRIM_U16,
  u32 = OVTRIM_U32,
  u64 = OVTRIM_U64,
};

class Type {
 public:
  constexpr Type() = default;
  constexpr Type(Type_t type) : type_(type) {}
  constexpr explicit Type(ovtrim_type type) : type_(static_cast<Type_t>(type)) {}
  constexpr operator Type_t() const { return type_; }
  constexpr ovtrim_type c_type() const { return static_cast<ovtrim_type>(type_); }

  std::string get_type_name() const { return ovtrim_type_name(c_type()); }
  std::string to_string() const { return get_type_name(); }
  size_t bitwidth() const { return static_cast<size_t>(ovtrim_type_bits(c_type())); }
  size_t size() const { return (bitwidth() + 7) / 8; }
  bool is_dynamic() const { return type_ == Type_t::dynamic; }
  bool is_static() const { return !is_dynamic(); }
  bool is_real() const { return get_type_name().find('f') != std::string::npos; }
  bool is_integral() const { return !is_real(); }
  bool is_signed() const { return is_real() || get_type_name()[0] == 'i'; }

 private:
  Type_t type_ = Type_t::dynamic;
};

inline constexpr Type dynamic(Type_t::dynamic), boolean(Type_t::boolean);
inline constexpr Type bf16(Type_t::bf16), f16(Type_t::f16), f32(Type_t::f32), f64(Type_t::f64);
inline constexpr Type i4(Type_t::i4), i8(Type_t::i8), i16(Type_t::i16), i32(Type_t::i32), i64(Type_t::i64);
inline constexpr Type u1(Type_t::u1), u4(Type_t::u4), u8(Type_t::u8), u16(Type_t::u16), u32(Type_t::u32),
    u64(Type_t::u64);

template <class T>
constexpr Type from() {
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8, "this C++ type is no element type");
  if (std::is_same_v<T, bool> || std::is_same_v<T, char>) return boolean;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? f32 : f64;
  if (std::is_signed_v<T>) return sizeof(T) == 1 ? i8 : sizeof(T) == 2 ? i16 : sizeof(T) == 4 ? i32 : i64;
  return sizeof(T) == 1 ? u8 : sizeof(T) == 2 ? u16 : sizeof(T) == 4 ? u32 : u64;
}

inline std::ostream& operator<<(std::ostream& stream, const Type& type) { return stream << type.get_type_name(); }

}  // namespace element
}  // namespace over_ovtrim
}  // namespace ov
