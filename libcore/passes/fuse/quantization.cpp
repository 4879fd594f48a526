// FakeQuantize maps [input_low, input_high] onto [output_low, output_high], so linear ops on either side can move into
// those limits.
#include <cmath>

#include "libcore/ops/math/attributes.h"
#include "libcore/passes/passes.h"
#include "libcore/passes/rewriting/building.h"
#include "libcore/passes/rewriting/matching.h"

namespace ovtrim::passes {
namespace {

constexpr int kInputLimits = 1;
constexpr int kOutputLimits = 3;

struct Range {
  Constant low, high;
};

std::optional<Range> limits_at(const Node& quantize, int first) {
  const auto low = reals_of(quantize.input(first));
  const auto high = reals_of(quantize.input(first + 1));
  if (!is_broadcasting(quantize) || !low || !high || low->size() == 0 || high->size() == 0) return {};
  return Range{*low, *high};
}

// Devices take limits for the tensor or for each channel, and no others.
Value* with_moved_limits(Rewriter& rewriter, const Node& quantize, Value& data, int first, const Constant& operand,
                         float (*operation)(float, float)) {
  const auto limits = limits_at(quantize, first);
  if (!limits || rank_of(data) < 0) return nullptr;
  const int channel_axis = rewriter.is_constant_expression(data) ? 0 : 1;
  std::vector<Value*> inputs = quantize.inputs();
  inputs[0] = &data;
  for (const Constant* limit : {&limits->low, &limits->high}) {
    const Shape shape = aligned(broadcast(limit->shape, operand.shape).to_shape(), std::max(rank_of(data), 2));
    if (element_count(shape) != shape[channel_axis]) return nullptr;
    const Constant moved = combine(*limit, operand, operation);
    if (!all_elements(moved, [](float value) { return std::isfinite(value); })) return nullptr;
    if (!(inputs[first++] = add_reals(rewriter, moved, data.type))) return nullptr;
  }
  return &rewriter.add_like(quantize, inputs);
}

// Whether all that the op cuts off lies outside the limits, where FakeQuantize saturates anyway.
bool is_redundant_limit(const Node& limiter, const Range& limits) {
  if (!limiter.is_any_of({"Relu", "Clamp"})) return false;
  const ClampAttributes kept =
      limiter.is("Relu") ? ClampAttributes{0, INFINITY} : limiter.attributes<ClampAttributes>();
  const std::vector<float> lows = limits.low.floats();
  const std::vector<float> highs = limits.high.floats();
  const Constant widths = combine(limits.high, limits.low, [](float high, float low) { return high - low; });
  const bool has_top =
      std::ranges::max(highs) < kept.max || all_elements(widths, [](float width) { return width > 0; });
  return has_top && all_elements(widths, [](float width) { return width >= 0; }) &&
         std::ranges::min(lows) >= kept.min && std::ranges::max(highs) <= kept.max;
}

// A shift that dwarfs the step between levels would round the limits by a good part of a step.
bool keeps_levels_apart(const Node& quantize, const Range& limits, const Constant& shift) {
  const Constant widths = combine(limits.high, limits.low, [](float high, float low) { return std::abs(high - low); });
  const auto levels = static_cast<float>(quantize.attributes<FakeQuantizeAttributes>().levels);
  const float step = std::ranges::min(widths.floats()) / levels;
  return std::ranges::all_of(shift.floats(), [&](float value) { return std::abs(value) <= 4096 * step; });
}

// Whether the levels are consecutive integers that `type` holds.
bool gives_integers_of(const Node& quantize, ElementType type) {
  const auto low = uniform_value(quantize.input(kOutputLimits));
  const auto high = uniform_value(quantize.input(kOutputLimits + 1));
  if (!low || !high || !is_integer(type) || bits_of(type) > 16) return false;
  const double lowest = is_signed(type) ? -std::ldexp(1, bits_of(type) - 1) : 0;
  return *low == std::floor(*low) && *low >= lowest && *high < lowest + std::ldexp(1, bits_of(type)) &&
         *high - *low == static_cast<double>(quantize.attributes<FakeQuantizeAttributes>().levels - 1);
}

}  // namespace

Value* fuse_into_quantize(Rewriter& rewriter, Node& node) {
  const Node& before = *node.input(0).producer;
  if (!before.is_any_of({"Relu", "Clamp", "Add", "Multiply"}) || !node.input(0).sole_consumer()) return nullptr;
  const auto limits = limits_at(node, kInputLimits);
  if (!limits) return nullptr;
  if (is_redundant_limit(before, *limits)) {
    std::vector<Value*> inputs = node.inputs();
    inputs[0] = &before.input(0);
    return &rewriter.add_like(node, inputs);
  }
  const Scaling step = scaling_of(before);
  if (!step || step.reals.size() == 0 || rewriter.is_constant_expression(*step.data)) return nullptr;
  if (before.is("Multiply")) {
    if (!all_elements(step.reals, [](float factor) { return factor > 0 && std::isnormal(factor); })) return nullptr;
    return with_moved_limits(rewriter, node, *step.data, kInputLimits, step.reals,
                             [](float limit, float factor) { return limit / factor; });
  }
  // A bias costs nothing where it is.
  const Node& source = *step.data->producer;
  if (is_convolution(source) || source.is("MatMul") || !keeps_levels_apart(node, *limits, step.reals)) return nullptr;
  return with_moved_limits(rewriter, node, *step.data, kInputLimits, step.reals,
                           [](float limit, float shift) { return limit - shift; });
}

Value* fuse_dequantize(Rewriter& rewriter, Node& node) {
  if (node.is("Convert")) {
    const Node* narrow = produced_by(node.input(0), "Convert");
    const Node* quantize = narrow ? produced_by(narrow->input(0), "FakeQuantize") : nullptr;
    const bool is_round_trip =
        quantize && quantize->output().type == node.output().type && gives_integers_of(*quantize, node.input(0).type);
    return is_round_trip ? &quantize->output() : nullptr;
  }
  const WithConstant operands = with_constant(node);
  const Node* quantize = operands ? only_for_us(*operands.data, "FakeQuantize") : nullptr;
  const Scaling step = quantize && !rewriter.needs_exact_result(node) ? scaling_of(node) : Scaling{};
  if (!step) return nullptr;
  const auto move = [&](float (*operation)(float, float)) {
    return with_moved_limits(rewriter, *quantize, quantize->input(0), kOutputLimits, step.reals, operation);
  };
  if (node.is("Multiply")) return move([](float limit, float factor) { return limit * factor; });
  if (node.is("Add")) return move([](float limit, float shift) { return limit + shift; });
  return move([](float limit, float zero_point) { return limit - zero_point; });
}

}  // namespace ovtrim::passes
