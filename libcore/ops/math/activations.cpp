#include "libcore/ops/math/elementwise.h"
#include "libcore/ops/math/formulas.h"
#include "libcore/ops/operands.h"

namespace ovtrim {
namespace {

template <float (*Formula)(float)>
struct Activation : UnaryOp<> {
  template <class T>
  static void run(const Attributes& /*attributes*/, const KernelContext& context) {
    map_elements<T>(context, [](T x) { return Formula(x); });
  }
};

struct Relu : UnaryOp<> {
  template <class T>
  static void run(const Attributes& /*attributes*/, const KernelContext& context) {
    map_elements<T>(context, [](T x) { return formula::maximum(x, T{0}); });
  }
};

struct Clamp : Op {
  using Attributes = ClampAttributes;

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("min", attributes.min);
    visit("max", attributes.max);
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    OVTRIM_CHECK(attributes.min <= attributes.max, "min is %g, which is above max, %g", attributes.min, attributes.max);
    infer_same_shape(context);
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    constexpr bool kRounds = std::is_integral_v<T>;
    const T low = kRounds ? formula::saturate<T>(std::ceil(attributes.min)) : static_cast<T>(attributes.min);
    const T high = kRounds ? formula::saturate<T>(std::floor(attributes.max)) : static_cast<T>(attributes.max);
    map_elements<T>(context, [=](T x) { return formula::clamp(x, low, high); });
  }
};

struct Elu : UnaryOp<EluAttributes> {
  static void bind(Attributes& attributes, AttributeVisitor& visit) { visit("alpha", attributes.alpha); }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    map_elements<T>(context, [alpha = static_cast<T>(attributes.alpha)](T x) { return formula::elu(x, alpha); });
  }
};

struct Gelu : UnaryOp<GeluAttributes> {
  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    if (visit.version() >= 7) visit("approximation_mode", attributes.mode, {"ERF", "TANH"});
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    map_elements<T>(context, attributes.mode == GeluMode::erf ? formula::gelu_erf : formula::gelu_tanh);
  }
};

// The inputs after the first are coefficients, of which at least `Needed` are given.
template <int Needed>
struct WithCoefficients : Op {
  static void infer(const Attributes& /*attributes*/, ShapeContext& context) {
    for (int i = 1; i < std::max(context.input_count(), Needed + 1); ++i) check_one_element(context, i);
    infer_same_shape(context);
  }

  static float coefficient(const KernelContext& context, int input) {
    return static_cast<float>(context.input(input).real());
  }
};

struct Swish : WithCoefficients<0> {
  template <class T>
  static void run(const Attributes& /*attributes*/, const KernelContext& context) {
    const float beta = context.input_count() > 1 ? coefficient(context, 1) : 1;
    map_elements<T>(context, [beta](T x) { return formula::swish(x, beta); });
  }
};

struct HardSigmoid : WithCoefficients<2> {
  template <class T>
  static void run(const Attributes& /*attributes*/, const KernelContext& context) {
    const float alpha = coefficient(context, 1);
    const float beta = coefficient(context, 2);
    map_elements<T>(context, [=](T x) { return formula::clamp(alpha * x + beta, 0.0F, 1.0F); });
  }
};

struct Selu : WithCoefficients<2> {
  template <class T>
  static void run(const Attributes& /*attributes*/, const KernelContext& context) {
    const float alpha = coefficient(context, 1);
    const float lambda = coefficient(context, 2);
    map_elements<T>(context, [=](T x) { return lambda * formula::elu(x, alpha); });
  }
};

// A vector of slopes as long as axis 1 runs along that axis; any other slope is broadcast by NumPy's rule.
struct PRelu : Op {
  static constexpr auto kFormula = []<class T>(T x, T slope) { return x < 0 ? formula::multiply(x, slope) : x; };

  static void infer(const Attributes& /*attributes*/, ShapeContext& context) {
    check_same_arithmetic(context, 0, 1);
    infer_same_shape(context);
    const PartialShape& data = context.shape(0);
    PartialShape slope = context.shape(1);
    if (slope.size() == 1 && data.size() >= 2 && slope[0].overlaps(data[1])) return;
    while (slope.size() > data.size() && slope[0].contains(1)) slope.erase(0);
    broadcast_one_way(slope, data);
  }

  template <class T>
  static void run(const Attributes& /*attributes*/, const KernelContext& context) {
    const Shape& data = context.input(0).shape;
    const Shape& slope = context.input(1).shape;
    BinaryAttributes broadcasting;
    if (slope.size() == 1 && data.size() >= 2 && slope[0] == data[1]) {
      broadcasting = {.auto_broadcast = AutoBroadcast::pdpd, .broadcast_axis = 1};
    }
    for_each_broadcast_row(broadcasting, context, 2, kBinaryRow<T, T, kFormula>);
  }
};

}  // namespace

OVTRIM_DEFINE_OP(Clamp, NUMERIC, Clamp);
OVTRIM_DEFINE_OP(Elu, REAL, Elu);
OVTRIM_DEFINE_OP(Gelu, REAL, Gelu);
OVTRIM_DEFINE_OP(HardSigmoid, REAL, HardSigmoid);
OVTRIM_DEFINE_OP(HSigmoid, REAL, Activation<formula::hsigmoid>);
OVTRIM_DEFINE_OP(HSwish, REAL, Activation<formula::hswish>);
OVTRIM_DEFINE_OP(Mish, REAL, Activation<formula::mish>);
OVTRIM_DEFINE_OP(PRelu, NUMERIC, PRelu);
OVTRIM_DEFINE_OP(Relu, NUMERIC, Relu);
OVTRIM_DEFINE_OP(Selu, REAL, Selu);
OVTRIM_DEFINE_OP(SoftPlus, REAL, Activation<formula::softplus>);
OVTRIM_DEFINE_OP(SoftSign, REAL, Activation<formula::softsign>);
OVTRIM_DEFINE_OP(Swish, REAL, Swish);

}  // namespace ovtrim
