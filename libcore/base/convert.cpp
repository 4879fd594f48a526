#include "libcore/base/convert.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "libcore/base/error.h"

namespace ovtrim {

const float kNormalQuantiles[16] = {-1.0F,         -0.6961928F, -0.52507305F, -0.39491749F, -0.28444138F, -0.18477343F,
                                    -0.091050036F, 0.0F,        0.079580300F, 0.16093020F,  0.24611230F,  0.33791524F,
                                    0.44070983F,   0.56261700F, 0.72295684F,  1.0F};

namespace {

using enum ElementType;

// Elements pass through a block of one of two wide types, so that the code grows with the types, not with their pairs.
constexpr int kBlock = 256;

template <class From, class To>
void cast(const void* source, void* target, int count) {
  for (int i = 0; i < count; ++i) static_cast<To*>(target)[i] = static_cast<To>(static_cast<const From*>(source)[i]);
}

// Pictures come as u8, so this pair is worth a loop of its own. The fixed length makes it vector code.
void widen_block(const uint8_t* __restrict source, float* __restrict target) {
  for (int i = 0; i < kBlock; ++i) target[i] = source[i];
}

int read_packed(ElementType type, const uint8_t* bytes, int index) {
  const int bits = bits_of(type);
  if (type == u1) return bytes[index / 8] >> (7 - index % 8) & 1;
  const int shift = index * bits % 8;
  bytes += index * bits / 8;
  const int code = (bytes[0] | (shift + bits > 8 ? bytes[1] << 8 : 0)) >> shift & ((1 << bits) - 1);
  return type == i4 ? (code ^ 8) - 8 : code;
}

[[gnu::cold]] void write_packed(ElementType type, const int64_t* codes, uint8_t* bytes, int count) {
  const int bits = bits_of(type);
  std::memset(bytes, 0, bytes_of(type, count));
  for (int i = 0; i < count; ++i) {
    const int shift = type == u1 ? 7 - i % 8 : i * bits % 8;
    const int code = static_cast<int>(type == u1 ? codes[i] != 0 : codes[i] & ((1 << bits) - 1)) << shift;
    bytes[i * bits / 8] |= code & 0xFF;
    if (code > 0xFF) bytes[i * bits / 8 + 1] |= code >> 8;
  }
}

void load_integers(ElementType type, const void* source, int64_t* values, int count) {
  switch (type) {
    case boolean:
    case u8: return cast<uint8_t, int64_t>(source, values, count);
    case i8: return cast<int8_t, int64_t>(source, values, count);
    case u16: return cast<uint16_t, int64_t>(source, values, count);
    case i16: return cast<int16_t, int64_t>(source, values, count);
    case u32: return cast<uint32_t, int64_t>(source, values, count);
    case i32: return cast<int32_t, int64_t>(source, values, count);
    case u64:
    case i64: return cast<int64_t, int64_t>(source, values, count);
    default:
      for (int i = 0; i < count; ++i) values[i] = read_packed(type, static_cast<const uint8_t*>(source), i);
  }
}

void store_integers(ElementType type, const int64_t* values, void* target, int count) {
  if (type == boolean) return cast<int64_t, bool>(values, target, count);
  switch (bits_of(type)) {
    case 8: return cast<int64_t, uint8_t>(values, target, count);
    case 16: return cast<int64_t, uint16_t>(values, target, count);
    case 32: return cast<int64_t, uint32_t>(values, target, count);
    case 64: return cast<int64_t, int64_t>(values, target, count);
    default: return write_packed(type, values, static_cast<uint8_t*>(target), count);
  }
}

[[gnu::cold]] float decode_minifloat(int code, int exponent_bits, int mantissa_bits) {
  const int mantissa = code & ((1 << mantissa_bits) - 1);
  const int exponent = code >> mantissa_bits & ((1 << exponent_bits) - 1);
  const int scale = std::max(exponent, 1) - ((1 << (exponent_bits - 1)) - 1) - mantissa_bits;
  const float magnitude = std::ldexp(static_cast<float>(mantissa + (exponent ? 1 << mantissa_bits : 0)), scale);
  return code >> (exponent_bits + mantissa_bits) ? -magnitude : magnitude;
}

// Reals of at most 8 bits.
[[gnu::cold]] float decode_tiny(ElementType type, int code) {
  switch (type) {
    case nf4: return kNormalQuantiles[code];
    case f4e2m1: return decode_minifloat(code, 2, 1);
    case f8e4m3: return (code & 0x7F) == 0x7F ? NAN : decode_minifloat(code, 4, 3);
    case f8e5m2: return f16_to_f32(static_cast<uint16_t>(code << 8));
    default: return code == 0xFF ? NAN : std::ldexp(1.0F, code - 127);
  }
}

// The nearest code, and the even one of two.
[[gnu::cold]] int encode_tiny(ElementType type, double value) {
  const int codes = 1 << bits_of(type);
  const bool has_sign_bit = type != nf4 && type != f8e8m0;
  const int sign = has_sign_bit && std::signbit(value) ? codes / 2 : 0;
  // OpenVINO makes these from f16, so they are rounded twice.
  if (type == f8e4m3 || type == f8e5m2) value = f16_to_f32(f32_to_f16(static_cast<float>(value)));
  if (type != nf4) value = std::fabs(value);
  if (std::isnan(value) || (type == f8e4m3 && value > 464)) return (has_sign_bit ? codes / 2 : codes) - 1 + sign;
  if (type == f8e5m2 && value >= 61440) return 0x7C + sign;
  int code = 0;
  for (; code + 1 < (has_sign_bit ? codes / 2 : codes); ++code) {
    const double middle = (static_cast<double>(decode_tiny(type, code)) + decode_tiny(type, code + 1)) / 2;
    if (!(value > middle || (value == middle && code % 2))) break;
  }
  return code + sign;
}

uint16_t f32_to_bf16(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  return static_cast<uint16_t>(std::isnan(value) ? bits >> 16 | 0x40 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
}

void load_reals(ElementType type, const void* source, double* values, int count) {
  if (type == f32) return cast<float, double>(source, values, count);
  if (type == f64) return cast<double, double>(source, values, count);
  if (type == u64) return cast<uint64_t, double>(source, values, count);
  int64_t codes[kBlock];
  load_integers(!is_real(type) || bits_of(type) < 8 ? type : bits_of(type) == 8 ? u8 : u16, source, codes, count);
  if (!is_real(type)) return cast<int64_t, double>(codes, values, count);
  for (int i = 0; i < count; ++i) {
    const auto code = static_cast<uint16_t>(codes[i]);
    values[i] = type == f16    ? f16_to_f32(code)
                : type == bf16 ? std::bit_cast<float>(code << 16)
                               : decode_tiny(type, code);
  }
}

// Towards zero, saturating at the ends of i64; narrower types then wrap.
int64_t truncate(double value) {
  if (std::fabs(value) < 0x1p63) return static_cast<int64_t>(value);
  return std::isnan(value) ? 0 : value > 0 ? INT64_MAX : INT64_MIN;
}

void store_reals(ElementType type, const double* values, void* target, int count) {
  if (type == f32) return cast<double, float>(values, target, count);
  if (type == f64) return cast<double, double>(values, target, count);
  if (type == boolean) return cast<double, bool>(values, target, count);
  const bool real = is_real(type);
  int64_t codes[kBlock];
  for (int i = 0; i < count; ++i) {
    const auto narrow = static_cast<float>(values[i]);
    codes[i] = !real          ? truncate(values[i])
               : type == f16  ? f32_to_f16(narrow)
               : type == bf16 ? f32_to_bf16(narrow)
                              : encode_tiny(type, values[i]);
  }
  store_integers(type, codes, target, count);
}

template <class From>
void convert_plain(const From* source, ElementType to, void* target, int64_t count) {
  const auto store = [&]<class To>(To* elements, auto convert) {
    for (int64_t i = 0; i < count; ++i) elements[i] = static_cast<To>(convert(source[i]));
  };
  const auto as_integer = [](From value) -> int64_t {
    if constexpr (std::is_floating_point_v<From>) return truncate(value);
    return value;
  };
  if (to == boolean) return store(static_cast<bool*>(target), [](From value) { return value; });
  if (to == f32) return store(static_cast<float*>(target), [](From value) { return static_cast<double>(value); });
  if (to == i32) return store(static_cast<int32_t*>(target), as_integer);
  store(static_cast<int64_t*>(target), as_integer);
}

void widen(const uint16_t* source, float* target, int64_t count) {
  constexpr int kAtOnce = 8;
  for (; count >= kAtOnce; count -= kAtOnce, source += kAtOnce, target += kAtOnce) {
    for (int i = 0; i < kAtOnce; ++i) target[i] = f16_to_f32(source[i]);
  }
  std::transform(source, source + count, target, f16_to_f32);
}

}  // namespace

float f16_to_f32(uint16_t bits) {
  // Without branches, so that loops over it are vectorised.
  const int32_t magnitude = bits & 0x7FFF;
  const int32_t normal = (magnitude << 13) + (112 << 23) + (magnitude >= 0x7C00 ? 112 << 23 : 0);
  const auto subnormal = std::bit_cast<int32_t>(static_cast<float>(magnitude) * 0x1p-24F);
  const int32_t is_subnormal = -static_cast<int32_t>(magnitude < 0x400);
  return std::bit_cast<float>((bits & 0x8000U) << 16 | (subnormal & is_subnormal) | (normal & ~is_subnormal));
}

uint16_t f32_to_f16(float value) {
  const uint32_t sign = std::bit_cast<uint32_t>(value) >> 16 & 0x8000;
  const float magnitude = std::fabs(value);
  const auto bits = std::bit_cast<uint32_t>(magnitude);
  if (!(magnitude < 65520.0F)) return sign | (std::isnan(value) ? 0x7E00 : 0x7C00);
  // Adding 0.5 leaves a subnormal's rounded mantissa in the lowest bits.
  if (magnitude < 0x1p-14F) return sign | (std::bit_cast<uint32_t>(magnitude + 0.5F) & 0xFFFF);
  return sign | (bits - (112U << 23) + 0xFFF + (bits >> 13 & 1)) >> 13;
}

bool is_plain_conversion(ElementType from, ElementType to) {
  const auto is_plain = [](ElementType type) { return type == boolean || type == i32 || type == i64 || type == f32; };
  return from == f16 ? to == f32 : from != to && is_plain(from) && is_plain(to);
}

void convert_plain_elements(ElementType from, const void* source, ElementType to, void* target, int64_t count) {
  OVTRIM_CHECK(is_plain_conversion(from, to), "%s cannot be converted to %s", name_of(from), name_of(to));
  if (from == f16) return widen(static_cast<const uint16_t*>(source), static_cast<float*>(target), count);
  if (from == boolean) return convert_plain(static_cast<const uint8_t*>(source), to, target, count);
  if (from == f32) return convert_plain(static_cast<const float*>(source), to, target, count);
  if (from == i32) return convert_plain(static_cast<const int32_t*>(source), to, target, count);
  convert_plain(static_cast<const int64_t*>(source), to, target, count);
}

void convert_elements(ElementType from, const void* source, ElementType to, void* target, int64_t count) {
  OVTRIM_CHECK(bits_of(from) && bits_of(to), "%s cannot be converted to %s", name_of(from), name_of(to));
  if (from == to && count > 0) std::memcpy(target, source, bytes_of(from, count));
  if (from == to) return;
  if (is_plain_conversion(from, to)) return convert_plain_elements(from, source, to, target, count);
  for (int64_t done = 0; done < count; done += kBlock) {
    const void* block_source = static_cast<const uint8_t*>(source) + bytes_of(from, done);
    void* block_target = static_cast<uint8_t*>(target) + bytes_of(to, done);
    const int size = static_cast<int>(std::min<int64_t>(kBlock, count - done));
    if (from == u8 && to == f32 && size == kBlock) {
      widen_block(static_cast<const uint8_t*>(block_source), static_cast<float*>(block_target));
    } else if (is_real(from) || is_real(to)) {
      double values[kBlock];
      load_reals(from, block_source, values, size);
      store_reals(to, values, block_target, size);
    } else {
      int64_t values[kBlock];
      load_integers(from, block_source, values, size);
      store_integers(to, values, block_target, size);
    }
  }
}

}  // namespace ovtrim
