// Additions and multiplications by constants: among themselves, and into weights. Each changes the last bits.
#include <cmath>

#include "libcore/ops/math/attributes.h"
#include "libcore/ops/nn/attributes.h"
#include "libcore/passes/passes.h"
#include "libcore/passes/rewriting/building.h"
#include "libcore/passes/rewriting/formulas.h"
#include "libcore/passes/rewriting/matching.h"
#include "libcore/passes/rewriting/weights.h"

namespace ovtrim::passes {
namespace {

bool is_finite(float value) { return std::isfinite(value); }

// NaN where f32 cannot hold the product.
float product(float a, float b) { return a == 0 || b == 0 || std::isnormal(a * b) ? a * b : NAN; }

// NaN where large terms cancel: x + c - c is a way to round x.
float sum(float a, float b) { return std::abs(a) > 1024 && std::abs(a + b) < std::abs(a) / 2 ? NAN : a + b; }

// Nothing if an element is not finite, or the result is larger than both, as with a row and a column.
std::optional<Constant> merged(const Constant& a, const Constant& b, float (*operation)(float, float)) {
  if (element_count(broadcast(a.shape, b.shape)).max > std::max(a.size(), b.size())) return {};
  Constant result = combine(a, b, operation);
  return all_elements(result, is_finite) ? std::optional(result) : std::nullopt;
}

// An operation that leaves the chain of compressed weights to them.
Scaling on_activations(const Rewriter& rewriter, const Node& node) {
  return rewriter.is_constant_expression(node.output()) || rewriter.needs_exact_result(node) ? Scaling{}
                                                                                             : scaling_of(node);
}

// The shape that lays a factor for each channel along the weights; nothing if the factor varies in another way.
std::optional<Shape> shape_on_weights(const Node& layer, const Shape& factor, bool is_on_output) {
  const Shape weights = layer.input(1).shape.to_shape();
  const int rank = rank_of(layer.output());
  const int64_t count = element_count(factor);
  if (count == 1) return Shape{};
  Shape shape(weights.size(), 1);
  if (layer.is("MatMul")) {
    if (weights.size() < 2 || factor.back() != count) return {};
    shape[weights.size() - (layer.attributes<MatMulAttributes>().transpose_b ? 2 : 1)] = count;
    return shape;
  }
  if (aligned(factor, rank)[1] != count) return {};
  const bool has_groups = layer.type().starts_with("Group");
  const int axis = has_groups + (is_on_output == layer.type().ends_with("BackpropData"));
  shape[axis] = weights[axis];
  if (has_groups) shape[0] = weights[0];
  return shape;
}

// Plugins keep weights narrow only behind a single scale, so a second one must be able to merge with the first.
bool has_room_for_scale(const Value& weights, const Shape& factor) {
  // OpenVINO would fold a product of f16 constants, and so round the weights again.
  if (weights.type != ElementType::f32) return false;
  if (stored_constant(weights)) return true;
  if (produced_by(weights, "FakeQuantize")) return element_count(factor, 1) == 1;
  const WithConstant scale = with_constant(weights, "Multiply");
  return scale && (has_one_element(*scale.constant) || broadcasts_into(factor, scale.constant->shape));
}

// Whether a factor that follows `value` can move onto weights.
bool takes_scale(const Value& value, const Constant& factor) {
  const Node& layer = *value.producer;
  if (!value.sole_consumer() || !(is_convolution(layer) || layer.is("MatMul"))) return false;
  const Value& weights = layer.input(1);
  if (!private_weights(weights) || rank_of(value) < 0 || !weights.shape.is_static()) return false;
  const auto shape = shape_on_weights(layer, factor.shape, true);
  return shape && all_elements(factor, is_finite) && has_room_for_scale(weights, *shape);
}

// Folding takes this Multiply into f32 weights, and a later merge into the scale of quantised ones.
Value* with_scaled_weights(Rewriter& rewriter, const Node& layer, Value& data, const Constant& factor,
                           bool is_on_output) {
  const auto shape = shape_on_weights(layer, factor.shape, is_on_output);
  std::vector<Value*> inputs = layer.inputs();
  inputs[0] = &data;
  inputs[1] = shape ? add_binary(rewriter, "Multiply", layer.input(1), factor.reshaped(*shape)) : nullptr;
  return inputs[1] ? &rewriter.add_like(layer, inputs) : nullptr;
}

}  // namespace

Value* decompose_batch_norm(Rewriter& rewriter, Node& node) {
  const auto& attributes = node.attributes<BatchNormAttributes>();
  Value& data = node.input(static_cast<int>(attributes.data_input));
  std::vector<std::vector<float>> columns;
  for (const int input : {attributes.gamma_input(), attributes.beta_input(), 3, 4}) {
    const auto reals = reals_of(node.input(input));
    if (!reals || rank_of(data) < 2) return nullptr;
    columns.push_back(reals->floats());
  }
  std::vector<float>& scales = columns[0];
  std::vector<float>& shifts = columns[1];
  for (size_t channel = 0; channel < scales.size(); ++channel) {
    const double scale = scales[channel] / std::sqrt(columns[3][channel] + attributes.epsilon);
    if (!std::isfinite(scale)) return nullptr;
    scales[channel] = static_cast<float>(scale);
    shifts[channel] = static_cast<float>(shifts[channel] - scale * columns[2][channel]);
  }
  Shape shape(rank_of(data), 1);
  shape[1] = std::ssize(scales);
  Value* scaled = add_binary(rewriter, "Multiply", data, Constant::of(shape, scales));
  return scaled ? add_binary(rewriter, "Add", *scaled, Constant::of(shape, shifts)) : nullptr;
}

Value* divide_to_multiply(Rewriter& rewriter, Node& node) {
  const Scaling divisor = on_activations(rewriter, node);
  if (!divisor) return nullptr;
  const Constant reciprocal = combine(divisor.reals, divisor.reals, [](float value, float) { return 1 / value; });
  const bool is_safe = all_elements(reciprocal, [](float value) { return std::isnormal(value); });
  return is_safe ? add_binary(rewriter, "Multiply", *divisor.data, reciprocal) : nullptr;
}

Value* subtract_to_add(Rewriter& rewriter, Node& node) {
  // A compressed constant stays as it is.
  if (rewriter.is_constant_expression(node.output()) || !node.input(1).constant()) return nullptr;
  const Scaling term = scaling_of(node);
  return term ? add_binary(rewriter, "Add", *term.data, negated(term.reals)) : nullptr;
}

Value* fuse_inverses(Rewriter& rewriter, Node& node) {
  for (int side = 0; side < 2 && is_broadcasting(node); ++side) {
    Value& other = node.input(1 - side);
    if (const Node* negative = node.is("Add") ? only_for_us(node.input(side), "Negative") : nullptr) {
      return &rewriter.add("Subtract", {&other, &negative->input(0)});
    }
    const WithScalar power = node.is("Multiply") ? with_scalar(node.input(side), "Power") : WithScalar{};
    if (power.scalar == -1 && !rewriter.needs_exact_result(node)) return &rewriter.add("Divide", {&other, power.data});
  }
  return nullptr;
}

Value* fuse_linear_ops(Rewriter& rewriter, Node& node) {
  const WithConstant operands = with_constant(node);
  if (!operands || !operands.data->sole_consumer() || rewriter.needs_exact_result(node)) return nullptr;
  const Node& before = *operands.data->producer;
  if (!before.is("Add") && !before.is(node.type())) return nullptr;
  const Scaling outer = scaling_of(node);
  const Scaling inner = scaling_of(before);
  if (!outer || !inner) return nullptr;
  const auto both = merged(inner.reals, outer.reals, node.is("Add") ? sum : product);
  if (!both) return nullptr;
  if (before.is(node.type())) return add_binary(rewriter, {node.type(), node.version()}, *inner.data, *both);
  // (x + a) * b becomes x * b + a * b only where x * b then disappears; x carries a rounding error there anyway.
  if (rewriter.is_constant_expression(node.output()) ||
      !(with_constant(*inner.data, "Multiply") || takes_scale(*inner.data, outer.reals))) {
    return nullptr;
  }
  return add_binary(rewriter, "Add", rewriter.add_like(node, {inner.data, operands.constant}), *both);
}

Value* fuse_output_scale(Rewriter& rewriter, Node& node) {
  const Scaling factor = on_activations(rewriter, node);
  if (!factor || !takes_scale(*factor.data, factor.reals)) return nullptr;
  const Node& layer = *factor.data->producer;
  return with_scaled_weights(rewriter, layer, layer.input(0), factor.reals, true);
}

Value* fuse_input_scale(Rewriter& rewriter, Node& node) {
  // A plugin cannot apply a factor for each input channel to its sums, so it widens compressed weights that have one.
  constexpr int64_t kMostWeightsToWiden = 1 << 14;
  const Node* multiply = only_for_us(node.input(0), "Multiply");
  const Scaling factor = multiply ? scaling_of(*multiply) : Scaling{};
  const Constant* weights = stored_constant(node.input(1));
  if (!factor || !weights || node.output().type != ElementType::f32 || !private_weights(node.input(1)) ||
      !all_elements(factor.reals, is_finite))
    return nullptr;
  if (weights->type != ElementType::f32 && factor.reals.size() > 1 && weights->size() > kMostWeightsToWiden)
    return nullptr;
  return with_scaled_weights(rewriter, node, *factor.data, factor.reals, false);
}

}  // namespace ovtrim::passes
