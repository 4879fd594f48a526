#include "libcore/base/element_type.h"

#include "libcore/base/error.h"

namespace ovtrim {
namespace {

enum class Kind : uint8_t { other, real, signed_integer, unsigned_integer };

struct Description {
  char name[8];
  uint8_t bits;
  Kind kind;
};

using enum Kind;
constexpr Description kTypes[kElementTypeCount] = {
    {"dynamic", 0, other},
    {"boolean", 8, other},
    {"f32", 32, real},
    {"f16", 16, real},
    {"bf16", 16, real},
    {"f64", 64, real},
    {"i8", 8, signed_integer},
    {"i16", 16, signed_integer},
    {"i32", 32, signed_integer},
    {"i64", 64, signed_integer},
    {"u8", 8, unsigned_integer},
    {"u16", 16, unsigned_integer},
    {"u32", 32, unsigned_integer},
    {"u64", 64, unsigned_integer},
    {"i4", 4, signed_integer},
    {"u1", 1, unsigned_integer},
    {"u2", 2, unsigned_integer},
    {"u3", 3, unsigned_integer},
    {"u4", 4, unsigned_integer},
    {"u6", 6, unsigned_integer},
    {"nf4", 4, real},
    {"f4e2m1", 4, real},
    {"f8e4m3", 8, real},
    {"f8e5m2", 8, real},
    {"f8e8m0", 8, real},
    {"string", 0, other},
};

const Description& describe(ElementType type) { return kTypes[static_cast<int>(type)]; }

}  // namespace

const char* name_of(ElementType type) { return describe(type).name; }

std::optional<ElementType> element_type_named(std::string_view name) {
  for (int i = 0; i < kElementTypeCount; ++i) {
    if (name == kTypes[i].name) return static_cast<ElementType>(i);
  }
  return std::nullopt;
}

int bits_of(ElementType type) { return describe(type).bits; }
bool is_real(ElementType type) { return describe(type).kind == real; }
bool is_integer(ElementType type) { return describe(type).kind >= signed_integer; }
bool is_signed(ElementType type) { return is_real(type) || describe(type).kind == signed_integer; }

int64_t bytes_of(ElementType type, int64_t count) {
  OVTRIM_CHECK(count >= 0 && count < (int64_t{1} << 56), "a tensor of %ld elements is too large", count);
  return (count * bits_of(type) + 7) / 8;
}

ElementType arithmetic_type(ElementType type) {
  if (is_real(type)) return ElementType::f32;
  if (!is_integer(type)) return type;
  return bits_of(type) < 32 || type == ElementType::i32 ? ElementType::i32 : ElementType::i64;
}

}  // namespace ovtrim
