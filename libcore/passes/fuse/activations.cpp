#include <cmath>
#include <numbers>

#include "libcore/ops/math/attributes.h"
#include "libcore/passes/passes.h"
#include "libcore/passes/rewriting/building.h"
#include "libcore/passes/rewriting/formulas.h"
#include "libcore/passes/rewriting/matching.h"

namespace ovtrim::passes {
namespace {

// Compressed models hold a formula's constants in f16. OpenVINO takes those for the true ones too.
constexpr double kHalfPrecision = 3e-4;

// coefficient * x * function(...), where the function's result may be scaled and shifted first.
struct Gated {
  Value* x;
  const Node* function;
  double coefficient;
  double offset;  // what is added to the function's result, in units of that result
};

std::vector<Gated> gated_readings(Node& root) {
  const Product product = product_of(root);
  std::vector<Gated> readings;
  for (size_t side = 0; side < 2 && product.factors.size() == 2; ++side) {
    const Affine gate = affine_of(*product.factors[1 - side]);
    if (!gate.x->sole_consumer() || gate.scale == 0) continue;
    readings.push_back(
        {product.factors[side], gate.x->producer, product.coefficient * gate.scale, gate.offset / gate.scale});
  }
  return readings;
}

Value* scaled(Rewriter& rewriter, Value& value, double factor, double tolerance = 1e-5) {
  if (is_near(factor, 1, tolerance)) return &value;
  return add_binary(rewriter, "Multiply", value, Constant::scalar(ElementType::f32, factor));
}

std::optional<double> slope_of(const Value& value, const Value& x) {
  const auto terms = polynomial_of(value, x);
  return terms && *terms == Polynomial{0, (*terms)[1]} ? std::optional((*terms)[1]) : std::nullopt;
}

// The Clamp's upper limit, if the Clamp of scale * x + offset is that limit times HSigmoid(x).
std::optional<double> hsigmoid_height(const Node& clamp, double scale, double offset) {
  const auto [low, high] = clamp.attributes<ClampAttributes>();
  const bool fits = low == 0 && high > 0 && is_near(2 * offset, high) && is_near(6 * scale, high, kHalfPrecision);
  return fits ? std::optional(high) : std::nullopt;
}

struct Limits {
  Value* x;
  double low = -INFINITY;
  double high = INFINITY;
};

std::optional<Limits> limits_of(const Node& node) {
  if (!node.is_any_of({"Relu", "Clamp", "Minimum", "Maximum"}) || !is_real(node.output().type)) return {};
  if (node.is("Relu")) return Limits{&node.input(0), 0};
  if (node.is("Clamp"))
    return Limits{&node.input(0), node.attributes<ClampAttributes>().min, node.attributes<ClampAttributes>().max};
  const auto [x, limit] = with_scalar(node);
  if (!x || std::isnan(limit)) return {};
  return node.is("Maximum") ? Limits{x, limit} : Limits{x, -INFINITY, limit};
}

// slope * x, for a slope that may differ from channel to channel.
struct Sloped {
  Value* x;
  Constant slope;
};

Sloped sloped(Value& value) {
  const Node* multiply = only_for_us(value, "Multiply");
  if (const Scaling scaling = multiply ? scaling_of(*multiply) : Scaling{}) return {scaling.data, scaling.reals};
  if (const Node* negative = only_for_us(value, "Negative"))
    return {&negative->input(0), Constant::scalar(ElementType::f32, -1)};
  return {&value, Constant::scalar(ElementType::f32, 1)};
}

// slope * min(x, 0), which is also spelled -slope * Relu(-x).
std::optional<Sloped> negative_part(Value& value) {
  Sloped outer = sloped(value);
  if (const Node* negative = only_for_us(*outer.x, "Negative")) outer = {&negative->input(0), negated(outer.slope)};
  if (const WithScalar minimum = with_scalar(*outer.x, "Minimum"); minimum && minimum.scalar == 0) {
    return Sloped{minimum.data, outer.slope};
  }
  const Node* relu = only_for_us(*outer.x, "Relu");
  const Affine inner = relu ? affine_of(relu->input(0)) : Affine{};
  if (inner.scale != -1 || inner.offset != 0) return {};
  return Sloped{inner.x, negated(outer.slope)};
}

std::optional<Sloped> read_prelu(const Node& node) {
  if (node.is("Select")) {
    const Node& test = *node.input(0).producer;
    if (!test.is_any_of({"Greater", "GreaterEqual", "Less", "LessEqual"})) return {};
    const auto [x, limit] = with_scalar(test);
    const int positive = test.type().starts_with("Greater") ? 1 : 2;
    const Sloped other = sloped(node.input(3 - positive));
    return limit == 0 && x == &node.input(positive) && x == other.x ? std::optional(other) : std::nullopt;
  }
  for (int side = 0; side < (node.is("Subtract") ? 1 : 2); ++side) {
    if (node.is("Maximum")) {
      const Sloped other = sloped(node.input(1 - side));
      if (other.x == &node.input(side) && other.x != &node.input(1 - side) &&
          all_elements(other.slope, [](float slope) { return slope <= 1; }))
        return other;
      continue;
    }
    const Node& first = *node.input(side).producer;
    const auto positive = node.input(side).sole_consumer() ? limits_of(first) : std::nullopt;
    if (!positive || positive->low != 0 || positive->high != INFINITY || positive->x->sole_consumer()) continue;
    const auto negative = negative_part(node.input(1 - side));
    if (negative && negative->x == positive->x) {
      return Sloped{negative->x, node.is("Subtract") ? negated(negative->slope) : negative->slope};
    }
  }
  return {};
}

}  // namespace

Value* fuse_clamp(Rewriter& rewriter, Node& node) {
  const auto outer = limits_of(node);
  const auto inner = outer && outer->x->sole_consumer() ? limits_of(*outer->x->producer) : std::nullopt;
  if (!inner) return nullptr;
  const ClampAttributes both{std::max(inner->low, outer->low), std::min(inner->high, outer->high)};
  if (both.min > both.max || std::isinf(both.min) || std::isinf(both.max)) return nullptr;
  return &rewriter.add("Clamp", {inner->x}, both);
}

Value* fuse_gelu(Rewriter& rewriter, Node& node) {
  constexpr double kErfSlope = std::numbers::sqrt2 / 2;
  constexpr double kTanhSlope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  constexpr double kTanhCubic = kTanhSlope * 0.044715;
  for (const auto& [x, function, coefficient, offset] : gated_readings(node)) {
    if (!function->is_any_of({"Erf", "Tanh"}) || !is_near(offset, 1)) continue;
    const auto terms = polynomial_of(function->input(0), *x);
    if (!terms || (*terms)[0] != 0 || (*terms)[2] != 0) continue;
    const bool is_erf = function->is("Erf");
    if (!is_near((*terms)[1], is_erf ? kErfSlope : kTanhSlope, kHalfPrecision) ||
        !is_near((*terms)[3], is_erf ? 0 : kTanhCubic, 2 * kHalfPrecision)) {
      continue;
    }
    return scaled(rewriter, rewriter.add("Gelu", {x}, GeluAttributes{is_erf ? GeluMode::erf : GeluMode::tanh}),
                  2 * coefficient);
  }
  return nullptr;
}

Value* fuse_softplus(Rewriter& rewriter, Node& node) {
  const Affine sum = affine_of(node.input(0));
  const Node* exp = sum.scale == 1 && sum.offset == 1 ? only_for_us(*sum.x, "Exp") : nullptr;
  return exp ? &rewriter.add("SoftPlus", {&exp->input(0)}) : nullptr;
}

Value* fuse_swish(Rewriter& rewriter, Node& node) {
  const auto add_swish = [&](Value& x, double beta, double factor) -> Value* {
    if (beta == 1) return scaled(rewriter, rewriter.add("Swish", {&x}), factor);
    Value* constant = add_reals(rewriter, Constant::scalar(ElementType::f32, beta), x.type);
    return constant ? scaled(rewriter, rewriter.add("Swish", {&x, constant}), factor) : nullptr;
  };
  if (node.is("Divide") && is_broadcasting(node)) {
    const Affine divisor = affine_of(node.input(1));
    const Node* exp = divisor.scale == 1 && divisor.offset == 1 ? only_for_us(*divisor.x, "Exp") : nullptr;
    const auto slope = exp ? slope_of(exp->input(0), node.input(0)) : std::nullopt;
    if (slope) return add_swish(node.input(0), -*slope, 1);
  }
  for (const auto& [x, function, coefficient, offset] : gated_readings(node)) {
    if (offset != 0) continue;
    if (function->is("Sigmoid")) {
      if (const auto beta = slope_of(function->input(0), *x)) return add_swish(*x, *beta, coefficient);
    }
    const Node* soft_plus = function->is("Tanh") ? only_for_us(function->input(0), "SoftPlus") : nullptr;
    if (soft_plus && &soft_plus->input(0) == x) return scaled(rewriter, rewriter.add("Mish", {x}), coefficient);
  }
  return nullptr;
}

Value* fuse_hswish(Rewriter& rewriter, Node& node) {
  for (const auto& [x, function, coefficient, offset] : gated_readings(node)) {
    std::optional<double> height;
    if (function->is("HSigmoid") && &function->input(0) == x) height = 1;
    if (const auto terms = function->is("Clamp") ? polynomial_of(function->input(0), *x) : std::nullopt) {
      if ((*terms)[2] == 0 && (*terms)[3] == 0) height = hsigmoid_height(*function, (*terms)[1], (*terms)[0]);
    }
    if (height && offset == 0)
      return scaled(rewriter, rewriter.add("HSwish", {x}), coefficient * *height, kHalfPrecision);
  }
  return nullptr;
}

Value* fuse_hsigmoid(Rewriter& rewriter, Node& node) {
  const Affine outer = affine_of(node);
  const Node* clamp = node.is("Clamp") ? &node : only_for_us(*outer.x, "Clamp");
  if (!clamp || outer.offset != 0) return nullptr;
  const Affine inner = affine_of(clamp->input(0));
  const auto height = hsigmoid_height(*clamp, inner.scale, inner.offset);
  return height && is_near(outer.scale * *height, 1, kHalfPrecision) ? &rewriter.add("HSigmoid", {inner.x}) : nullptr;
}

Value* fuse_prelu(Rewriter& rewriter, Node& node) {
  if (node.is("PRelu")) return uniform_value(node.input(1)) == 0.0 ? &rewriter.add("Relu", {&node.input(0)}) : nullptr;
  if (!is_broadcasting(node) || !is_real(node.output().type)) return nullptr;
  const auto prelu = read_prelu(node);
  if (!prelu || rank_of(*prelu->x) < 1) return nullptr;
  // With the rank of x, a slope cannot be taken to lie along the channels.
  const Shape shape = prelu->slope.size() == 1 ? Shape{1} : aligned(prelu->slope.shape, rank_of(*prelu->x));
  return add_binary(rewriter, "PRelu", *prelu->x, prelu->slope.reshaped(shape));
}

}  // namespace ovtrim::passes
