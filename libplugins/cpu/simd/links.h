// The links of a chain that need nothing but their constants, on values that stay in registers.
#pragma once

#include "libplugins/cpu/simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace ovtrim::cpu::OVTRIM_ISA {

// For the vectors of a row, from some column on.
class LinkConstants {
 public:
  HWY_INLINE LinkConstants(const Link& link, const float* constants, int64_t column)
      : a_(constants + link.a + column * link.per_column),
        b_(a_ - link.a + link.b),
        step_(int64_t{kLanes} * link.per_column) {}

  HWY_INLINE V a(int vector) const { return load(a_ + vector * step_); }
  HWY_INLINE V b(int vector) const { return load(b_ + vector * step_); }

 private:
  const float *a_, *b_;
  int64_t step_;
};

// `x` holds rows of kVectors vectors. Gives false for a link of another kind.
template <int kVectors, int kCount>
HWY_INLINE bool run_constant_link(const Link& link, const LinkConstants& constants, V (&x)[kCount]) {
  const auto map = [&](const auto& formula) __attribute__((always_inline)) HWY_ATTR {
    OVTRIM_UNROLLED for (int v = 0; v < kVectors; ++v) {
      const V a = constants.a(v), b = constants.b(v);
      OVTRIM_UNROLLED for (int i = v; i < kCount; i += kVectors) x[i] = formula(x[i], a, b);
    }
  };
  if (link.kind == Link::kAffine) {
    map([](V value, V a, V b) HWY_ATTR { return MulAdd(value, a, b); });
  } else if (link.kind == Link::kClamp) {
    map([](V value, V a, V b) HWY_ATTR { return clamp(value, a, b); });
  } else if (link.kind == Link::kPrelu) {
    map([](V value, V a, V /*b*/) HWY_ATTR { return leak(value, a); });
  } else if (link.kind == Link::kQuantize) {
    map([&](V value, V a, V b) HWY_ATTR { return Round(clamp(MulAdd(value, a, b), splat(0), splat(link.alpha))); });
  } else {
    return false;
  }
  return true;
}

}  // namespace ovtrim::cpu::OVTRIM_ISA
HWY_AFTER_NAMESPACE();
