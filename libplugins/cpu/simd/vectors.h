// Highway, for the one target that this file is being compiled for, and the few operations that it lacks.
// Code that uses it goes between HWY_BEFORE_NAMESPACE() and HWY_AFTER_NAMESPACE(): no compiler flag selects the
// target, so that inline functions from other headers stay safe for every CPU.
#pragma once

#include <hwy/highway.h>

#include <cstring>

#include "libplugins/cpu/simd/declarations.h"

// Arrays of vectors stay in registers only if every loop over them is unrolled.
#define OVTRIM_UNROLLED _Pragma("GCC unroll 16")

#define OVTRIM_AVX512 (HWY_TARGET == HWY_AVX3)
#define OVTRIM_AVX2 (HWY_TARGET == HWY_AVX2)
#define OVTRIM_X86 (OVTRIM_AVX512 || OVTRIM_AVX2 || HWY_TARGET == HWY_SSE4)

HWY_BEFORE_NAMESPACE();
namespace ovtrim::cpu::OVTRIM_ISA {

using namespace hwy::HWY_NAMESPACE;  // NOLINT(google-build-using-namespace)

using Reals = ScalableTag<float>;
using Words = RebindToSigned<Reals>;
using Bytes = Rebind<uint8_t, Reals>;
using V = Vec<Reals>;
using W = Vec<Words>;
constexpr int kLanes = MaxLanes(Reals());

// Keeps the compiler from specialising the code that follows for each value, which would double its size.
template <class T>
HWY_INLINE T opaque(T value) {
  asm("" : "+r"(value));
  return value;
}

// As opaque(), and also keeps what follows from being computed before a loop, where it would only wait on the stack.
template <class T>
HWY_INLINE T pinned(T value) {
  asm volatile("" : "+r"(value));
  return value;
}

// Keeps the compiler from loading a vector again for each use.
HWY_INLINE V in_register(V value) {
#if OVTRIM_X86
  asm("" : "+v"(value.raw));
#endif
  return value;
}

HWY_INLINE V splat(float value) { return Set(Reals(), value); }
HWY_INLINE V load(const float* source) { return LoadU(Reals(), source); }
HWY_INLINE void store(V value, float* target) { StoreU(value, Reals(), target); }

HWY_INLINE W load_codes(const void* source) {
  return PromoteTo(Words(), LoadU(Bytes(), static_cast<const uint8_t*>(source)));
}
HWY_INLINE V load_levels(const void* source) { return ConvertTo(Reals(), load_codes(source)); }

// For values that fit. Highway guards against overflow, with as many instructions again.
HWY_INLINE auto nearest_i16(V value) {
#if OVTRIM_AVX512
  return Vec256<int16_t>{_mm512_cvtsepi32_epi16(_mm512_cvtps_epi32(value.raw))};
#elif OVTRIM_AVX2
  const __m256i words = _mm256_cvtps_epi32(value.raw);
  return Vec128<int16_t>{_mm_packs_epi32(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1))};
#else
  return DemoteTo(Rebind<int16_t, Reals>(), NearestInt(value));
#endif
}

// Finite values only: without F16C, Highway takes infinities for numbers.
HWY_INLINE V load(const hwy::float16_t* source) {
  return PromoteTo(Reals(), LoadU(Rebind<hwy::float16_t, Reals>(), source));
}
HWY_INLINE V load(const hwy::bfloat16_t* source) {
  return PromoteTo(Reals(), LoadU(Rebind<hwy::bfloat16_t, Reals>(), source));
}

// Both let a NaN in `value` through.
#if OVTRIM_X86
HWY_INLINE V at_least(V value, V low) { return Max(low, value); }
HWY_INLINE V at_most(V value, V high) { return Min(high, value); }
#else
HWY_INLINE V at_least(V value, V low) { return IfThenElse(Lt(value, low), low, value); }
HWY_INLINE V at_most(V value, V high) { return IfThenElse(Gt(value, high), high, value); }
#endif
HWY_INLINE V clamp(V value, V low, V high) { return at_most(at_least(value, low), high); }

HWY_INLINE V leak(V value, V slope) { return IfThenElse(Lt(value, splat(0)), Mul(value, slope), value); }

HWY_INLINE float sum_of(V value) { return GetLane(SumOfLanes(Reals(), value)); }
HWY_INLINE float max_of(V value) { return GetLane(MaxOfLanes(Reals(), value)); }

HWY_INLINE void fetch_tile(const Product& product, int64_t row, int rows, int64_t column, int columns) {
  if (!product.to_write.data) return;
  const std::byte* written = product.to_write.data + row * product.to_write.stride + column * kWordBytes;
  const std::byte* read = product.to_read.data + row * product.to_read.stride + column * kWordBytes;
#pragma GCC unroll 1
  for (int r = 0; r < rows; ++r, written += product.to_write.stride, read += product.to_read.stride) {
    OVTRIM_UNROLLED for (int line = 0; line < columns; line += kPanelColumns) {
      prefetch_for_writing(written + line * kWordBytes);
      __builtin_prefetch(read + line * kWordBytes, 0, 2);
    }
  }
}

// The first lanes of a vector, for the end of a row. Memory beyond them is never touched, and they load as zero.
class Part {
 public:
  HWY_INLINE explicit Part(int64_t remaining) : count_(remaining < kLanes ? static_cast<int>(remaining) : kLanes) {}

  HWY_INLINE auto mask() const { return FirstN(Reals(), count_); }

#if OVTRIM_AVX512
  HWY_INLINE V load(const float* source) const { return V{_mm512_maskz_loadu_ps(bits(), source)}; }
  HWY_INLINE void store(V value, float* target) const { _mm512_mask_storeu_ps(target, bits(), value.raw); }
  HWY_INLINE V load_levels(const void* source) const {
    return ConvertTo(Reals(), W{_mm512_cvtepu8_epi32(_mm_maskz_loadu_epi8(bits(), source))});
  }
  HWY_INLINE void store_levels(V value, void* target) const {
    _mm_mask_storeu_epi8(target, bits(), _mm512_cvtepi32_epi8(_mm512_cvtps_epi32(value.raw)));
  }

 private:
  HWY_INLINE __mmask16 bits() const { return static_cast<__mmask16>(_bzhi_u32(0xFFFF, count_)); }
#else
  HWY_INLINE V load(const float* source) const {
    if (HWY_LIKELY(count_ == kLanes)) return OVTRIM_ISA::load(source);
#if OVTRIM_AVX2
    return MaskedLoad(mask(), Reals(), source);
#else
    float lanes[kLanes] = {};
    copy(source, lanes);
    return OVTRIM_ISA::load(lanes);
#endif
  }
  HWY_INLINE void store(V value, float* target) const {
    if (HWY_LIKELY(count_ == kLanes)) return OVTRIM_ISA::store(value, target);
#if OVTRIM_AVX2
    // A masked store takes AMD's CPUs several times as long as these.
    __m128 rest = _mm256_castps256_ps128(value.raw);
    if (count_ & 4) {
      _mm_storeu_ps(target, rest);
      rest = _mm256_extractf128_ps(value.raw, 1);
    }
    if (count_ & 2) {
      _mm_storeu_si64(target + (count_ & 4), _mm_castps_si128(rest));
      rest = _mm_movehl_ps(rest, rest);
    }
    if (count_ & 1) _mm_store_ss(target + count_ - 1, rest);
#else
    float lanes[kLanes];
    OVTRIM_ISA::store(value, lanes);
    copy(lanes, target);
#endif
  }
  HWY_INLINE V load_levels(const void* source) const {
    if (HWY_LIKELY(count_ == kLanes)) return OVTRIM_ISA::load_levels(source);
    uint8_t lanes[kLanes] = {};
    copy(static_cast<const uint8_t*>(source), lanes);
    return OVTRIM_ISA::load_levels(lanes);
  }
  HWY_INLINE void store_levels(V value, void* target) const {
#if OVTRIM_AVX2
    const __m128i halves = nearest_i16(value).raw;
    const Vec<Bytes> levels{_mm_packus_epi16(halves, halves)};
#else
    const auto levels = DemoteTo(Bytes(), NearestInt(value));
#endif
    if (HWY_LIKELY(count_ == kLanes)) return StoreU(levels, Bytes(), static_cast<uint8_t*>(target));
    uint8_t lanes[kLanes];
    StoreU(levels, Bytes(), lanes);
    copy(lanes, static_cast<uint8_t*>(target));
  }

 private:
  template <class T>
  HWY_INLINE void copy(const T* source, T* target) const {
    // The empty statement keeps the loop from becoming a call, which would push every vector out of its register.
    for (int i = 0; i < count_; ++i) {
      target[i] = source[i];
      asm("");
    }
  }
#endif

  int count_;
};

}  // namespace ovtrim::cpu::OVTRIM_ISA
HWY_AFTER_NAMESPACE();
