#pragma once

#include "libplugins/cpu/simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace ovtrim::cpu::OVTRIM_ISA {

constexpr float kLog2E = 1.44269504F;

template <class... Higher>
HWY_INLINE V polynomial(V x, float lowest, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return splat(lowest);
  } else {
    return MulAdd(polynomial(x, higher...), x, splat(lowest));
  }
}

// 2^x for x in [-0.5, 0.5]: a minimax fit with a relative error of 1e-7.
HWY_INLINE V exp2_of_fraction(V x) {
  return polynomial(x, 1.0F, 0.693147004F, 0.240222424F, 0.0555073358F, 0.00967151765F, 0.00132647424F);
}

// `power` is a whole number in [-127, 127]. The lowest gives zero, or on AVX-512 next to it.
HWY_INLINE V times_power_of_two(V value, V power) {
#if OVTRIM_AVX512
  return V{_mm512_scalef_ps(value.raw, power.raw)};
#else
  return Mul(value, BitCast(Reals(), ShiftLeft<23>(BitCast(Words(), Add(power, splat(0x1.8p23F + 127))))));
#endif
}

// 2^x for x below 127. What would be a subnormal, which is slow to compute with, is zero.
HWY_INLINE V exp2(V x) {
  const V bounded = at_least(x, splat(-125));
  const V power = Round(bounded);
  return IfThenZeroElse(Lt(x, splat(-125)), times_power_of_two(exp2_of_fraction(Sub(bounded, power)), power));
}

HWY_INLINE V exp(V x) {
  x = clamp(x, splat(-105), splat(89));
  const V power = Round(Mul(x, splat(kLog2E)));
  // ln 2 in two parts, of which the first multiplies exactly.
  const V rest = MulAdd(power, splat(2.12194440e-4F), MulAdd(power, splat(-0.693359375F), x));
  const V half = Round(Mul(power, splat(0.5F)));
  return times_power_of_two(times_power_of_two(exp2_of_fraction(Mul(rest, splat(kLog2E))), half), Sub(power, half));
}

}  // namespace ovtrim::cpu::OVTRIM_ISA
HWY_AFTER_NAMESPACE();
