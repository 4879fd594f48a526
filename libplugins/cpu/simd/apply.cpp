// The links that are too long to be inlined into the epilogue.
#include "libplugins/cpu/simd/exponential.h"

HWY_BEFORE_NAMESPACE();
namespace ovtrim::cpu::OVTRIM_ISA {
namespace {

// numerator / (1 + e^(-x * slope))
HWY_INLINE V logistic(V numerator, V x, float slope) {
  return Div(numerator, Add(splat(1), exp2(at_most(Mul(x, splat(-slope * kLog2E)), splat(126)))));
}

HWY_INLINE V tanh(V x) {
  const V square = Mul(x, x);
  const V near_zero = Mul(x, polynomial(square, 1.0F, -1.0F / 3, 2.0F / 15, -17.0F / 315));
  return IfThenElse(Lt(square, splat(0.04F)), near_zero, Sub(logistic(splat(2), x, 2), splat(1)));
}

// max(x, 0) - |x| * Q(|x|), with the logarithm of the normal tail Q fitted on [0, 6]. The error is under 3e-7.
HWY_INLINE V gelu(V x) {
  const V size = Min(Abs(x), splat(6));
  const V logarithm = polynomial(size, -1.0F, -1.15113759F, -0.458951622F, -0.0531949587F, 0.00795779377F,
                                 -0.000737468828F, 3.01555647e-05F);
  const V power = Round(logarithm);
  return NegMulAdd(size, times_power_of_two(exp2_of_fraction(Sub(logarithm, power)), power), at_least(x, splat(0)));
}

HWY_INLINE V mish(V x) {
  const V e = exp2(at_most(Mul(x, splat(kLog2E)), splat(40)));
  const V n = Mul(e, Add(e, splat(2)));
  return Mul(x, Div(n, Add(n, splat(2))));
}

HWY_INLINE V rare_link(const Link& link, V x, const float* other) {
  switch (link.kind) {
    case Link::kAdd: return Add(x, load(other));
    case Link::kMultiply: return Mul(x, load(other));
    case Link::kSubtract: return Sub(x, load(other));
    case Link::kSubtractFrom: return Sub(load(other), x);
    case Link::kDivide: return Div(x, load(other));
    case Link::kDivideInto: return Div(load(other), x);
    case Link::kMinimum: return IfThenElse(IsNaN(load(other)), load(other), at_most(x, load(other)));
    case Link::kMaximum: return IfThenElse(IsNaN(load(other)), load(other), at_least(x, load(other)));
    case Link::kTanh: return tanh(x);
    case Link::kGeluTanh: return logistic(x, Mul(x, MulAdd(Mul(x, x), splat(0.044715F), splat(1))), 1.59576912F);
    case Link::kHswish: return Mul(x, clamp(MulAdd(x, splat(1.0F / 6), splat(0.5F)), splat(0), splat(1)));
    case Link::kMish: return mish(x);
    case Link::kSqrt: return Sqrt(x);
    case Link::kAbs: return Abs(x);
    case Link::kSquare: return Mul(x, x);
    default: break;
  }
  const V e = exp(x);
  return link.kind == Link::kExp ? e : IfThenElse(Gt(x, splat(0)), x, Mul(Sub(e, splat(1)), splat(link.alpha)));
}

}  // namespace

void apply(const Link& link, float* values, const float* others, int64_t count) {
  if (link.kind == Link::kGeluErf) {
    for (int64_t i = 0; i < count; i += kLanes) store(gelu(load(values + i)), values + i);
  } else if (link.kind == Link::kSigmoid || link.kind == Link::kSwish) {
    const float slope = link.kind == Link::kSwish ? link.alpha : 1;
    for (int64_t i = 0; i < count; i += kLanes) {
      const V x = load(values + i);
      store(logistic(link.kind == Link::kSwish ? x : splat(1), x, slope), values + i);
    }
  } else {
    for (int64_t i = 0; i < count; i += kLanes) store(rare_link(link, load(values + i), others + i), values + i);
  }
}

}  // namespace ovtrim::cpu::OVTRIM_ISA
HWY_AFTER_NAMESPACE();
