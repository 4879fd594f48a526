// Mathematical functions of one element.
#include "libcore/ops/math/elementwise.h"
#include "libcore/ops/math/formulas.h"

namespace ovtrim {
namespace {

template <auto Formula>
struct Unary : UnaryOp<> {
  template <class T>
  static void run(const Attributes& /*attributes*/, const KernelContext& context) {
    map_elements<T>(context, [](T x) { return static_cast<T>(Formula(x)); });
  }
};

// One loop serves all functions of the C library, whose cost hides the indirect call. Integers get the nearest result.
template <class T>
[[gnu::noinline]] void map_through_reals(const KernelContext& context, float (*function)(float)) {
  map_elements<T>(context, [function](T x) {
    const float result = function(static_cast<float>(x));
    if constexpr (std::is_integral_v<T>) {
      return formula::saturate<T>(std::round(result));
    } else {
      return result;
    }
  });
}

template <float (*Function)(float)>
struct RealFunction : UnaryOp<> {
  template <class T>
  static void run(const Attributes& /*attributes*/, const KernelContext& context) {
    map_through_reals<T>(context, Function);
  }
};

template <class T>
void round_with(const KernelContext& context, float (*function)(float)) {
  std::is_integral_v<T> ? copy_input(context) : map_through_reals<float>(context, function);
}

template <float (*Function)(float)>
struct Rounding : UnaryOp<> {
  template <class T>
  static void run(const Attributes& /*attributes*/, const KernelContext& context) {
    round_with<T>(context, Function);
  }
};

struct Round : UnaryOp<RoundAttributes> {
  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("mode", attributes.mode, {"half_to_even", "half_away_from_zero"});
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    round_with<T>(context, attributes.mode == RoundMode::half_to_even ? rintf : roundf);
  }
};

void infer_predicate(ShapeContext& context) {
  context.set_type(0, ElementType::boolean);
  infer_same_shape(context);
}

template <auto Formula>
struct Predicate : Op {
  static void infer(const Attributes& /*attributes*/, ShapeContext& context) { infer_predicate(context); }

  template <class T>
  static void run(const Attributes& /*attributes*/, const KernelContext& context) {
    map_elements<T, Boolean>(context, [](T x) { return Formula(x); });
  }
};

struct IsInf : Op {
  struct Attributes {
    bool detect_negative = true;
    bool detect_positive = true;
  };

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("detect_negative", attributes.detect_negative);
    visit("detect_positive", attributes.detect_positive);
  }

  static void infer(const Attributes& /*attributes*/, ShapeContext& context) { infer_predicate(context); }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    map_elements<T, Boolean>(context, [attributes](T x) {
      return std::isinf(x) && (x < 0 ? attributes.detect_negative : attributes.detect_positive);
    });
  }
};

constexpr auto kSign = []<class T>(T x) { return x > 0 ? 1 : x < 0 ? -1 : x; };
constexpr auto kBitwiseNot = []<class T>(T x) { return std::is_same_v<T, Boolean> ? !x : ~x; };
constexpr auto kIsZero = [](auto x) { return x == 0; };
constexpr auto kIsFinite = [](float x) { return std::isfinite(x); };
constexpr auto kIsNaN = [](float x) { return std::isnan(x); };

}  // namespace

OVTRIM_DEFINE_OP(Abs, NUMERIC, Unary<formula::abs>);
OVTRIM_DEFINE_OP(Negative, NUMERIC, Unary<formula::negative>);
OVTRIM_DEFINE_OP(Sign, NUMERIC, Unary<kSign>);
OVTRIM_DEFINE_OP(BitwiseNot, BITS, Unary<kBitwiseNot>);
OVTRIM_DEFINE_OP(LogicalNot, ALL, Unary<kIsZero>);
OVTRIM_DEFINE_OP(Ceiling, NUMERIC, Rounding<ceilf>);
OVTRIM_DEFINE_OP(Floor, NUMERIC, Rounding<floorf>);
OVTRIM_DEFINE_OP(Round, NUMERIC, Round);
OVTRIM_DEFINE_OP(IsFinite, REAL, Predicate<kIsFinite>);
OVTRIM_DEFINE_OP(IsInf, REAL, IsInf);
OVTRIM_DEFINE_OP(IsNaN, REAL, Predicate<kIsNaN>);
OVTRIM_DEFINE_OP(Acos, NUMERIC, RealFunction<acosf>);
OVTRIM_DEFINE_OP(Acosh, NUMERIC, RealFunction<acoshf>);
OVTRIM_DEFINE_OP(Asin, NUMERIC, RealFunction<asinf>);
OVTRIM_DEFINE_OP(Asinh, NUMERIC, RealFunction<asinhf>);
OVTRIM_DEFINE_OP(Atan, NUMERIC, RealFunction<atanf>);
OVTRIM_DEFINE_OP(Atanh, NUMERIC, RealFunction<atanhf>);
OVTRIM_DEFINE_OP(Cos, NUMERIC, RealFunction<cosf>);
OVTRIM_DEFINE_OP(Cosh, NUMERIC, RealFunction<coshf>);
OVTRIM_DEFINE_OP(Erf, NUMERIC, RealFunction<erff>);
OVTRIM_DEFINE_OP(Exp, NUMERIC, RealFunction<expf>);
OVTRIM_DEFINE_OP(Log, NUMERIC, RealFunction<logf>);
OVTRIM_DEFINE_OP(Sigmoid, NUMERIC, RealFunction<formula::sigmoid>);
OVTRIM_DEFINE_OP(Sin, NUMERIC, RealFunction<sinf>);
OVTRIM_DEFINE_OP(Sinh, NUMERIC, RealFunction<sinhf>);
OVTRIM_DEFINE_OP(Sqrt, NUMERIC, RealFunction<sqrtf>);
OVTRIM_DEFINE_OP(Tan, NUMERIC, RealFunction<tanf>);
OVTRIM_DEFINE_OP(Tanh, NUMERIC, RealFunction<tanhf>);

}  // namespace ovtrim
