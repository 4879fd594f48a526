// Convolutions and MatMuls with constant weights: alone, or stacked with those that follow.
#include "libcore/ops/math/attributes.h"
#include "libplugins/cpu/lowering/layer_plan.h"

namespace ovtrim::cpu {
namespace {

// A tensor of this size would leave the second cache between two layers.
constexpr int64_t kSpillingBytes = 500 << 10;
// A stack decodes each layer's weights once and keeps them.
constexpr int64_t kMostStackedWeights = 32 << 10;

struct Planned {
  LayerPlan plan;
  ChainBuilder chain;
};

LayerPlan plan_node(const CpuLowering& lowering, const Node& node, const LayerParameters& parameters,
                    const std::optional<Affine>& levels) {
  const bool is_depth_major = node.is("MatMul") && !node.attributes<MatMulAttributes>().transpose_b;
  return plan_layer(parameters, Weights(lowering, node.input(1)), is_depth_major, node.output().shape, levels,
                    lowering.options());
}

Planned with_chain(CpuLowering& lowering, const Node& node, LayerPlan plan, const Shape& order) {
  ChainBuilder chain(lowering, node.output(), order);
  const Method method = plan.parameters.method;
  const bool has_real_sums = method == Method::f32 || method == Method::depthwise;
  if (!has_real_sums || plan.epilogue.scale != Columns{1}) chain.start_from_levels(plan.epilogue);
  chain.extend();
  if (has_real_sums) plan.parameters.bias = chain.take_bias(plan.parameters.output_channels);
  lowering.absorb(node);
  return {std::move(plan), std::move(chain)};
}

// All layers of a stack but the depthwise ones share one format, which names the family.
bool joins_stack(const LayerPlan& plan, std::string& format) {
  const LayerParameters& layer = plan.parameters;
  if (layer.window.rank != 2 || plan.is_winograd) return false;
  if (layer.method == Method::depthwise) return true;
  const std::string own = plan.weights.format;
  if ((own != "f32" && own != "f16" && own != "int8") || (!format.empty() && own != format)) return false;
  if (layer.weights.depth * layer.output_channels > kMostStackedWeights) return false;
  format = own;
  return true;
}

std::optional<Planned> next_in_stack(CpuLowering& lowering, ChainBuilder& previous, std::string& format) {
  const Value& between = previous.end();
  const Node* node = between.sole_consumer();
  if (!node || &node->input(0) != &between || !between.shape.is_static()) return std::nullopt;
  if (bytes_of(ElementType::f32, element_count(between.shape).min) < kSpillingBytes) return std::nullopt;
  const std::optional<LayerParameters> parameters = describe_layer(lowering, *node);
  if (!parameters) return std::nullopt;
  LayerPlan plan = plan_node(lowering, *node, *parameters, previous.final_levels());
  if (!joins_stack(plan, format)) return std::nullopt;
  if (plan.parameters.method == Method::int8) previous.stop_at_levels();
  return with_chain(lowering, *node, std::move(plan), channels_last(4));
}

// The order in which the layer wants its input: the summed axis last, and for a MatMul the others as they are.
Shape input_order(CpuLowering& lowering, const Node& node) {
  const int rank = node.input(0).shape.size();
  if (!node.is("MatMul")) return channels_last(rank);
  const int summed = rank - 1 - (rank > 1 && node.attributes<MatMulAttributes>().transpose_a);
  Shape order = lowering.stored(node.input(0)).order;
  if (order.back() != summed) order = plain_order(rank);
  if (order.back() != summed) std::swap(order[rank - 2], order[rank - 1]);
  return order;
}

}  // namespace

bool lower_layer(CpuLowering& lowering, const Node& node) {
  const std::optional<LayerParameters> parameters = describe_layer(lowering, node);
  if (!parameters) return false;
  const Shape order = input_order(lowering, node);
  Shape output_order = order;
  if (node.is("MatMul") && order.back() != order.size() - 1) {
    std::swap(output_order[position_in(order, order.size() - 1)], output_order.back());
  }
  const Stored input = lowering.arranged(node.input(0), order);

  std::vector<Planned> stack;
  stack.push_back(with_chain(lowering, node, plan_node(lowering, node, *parameters, input.levels), output_order));
  LayerParameters& first = stack[0].plan.parameters;
  const bool reads_levels = input.levels && (first.method == Method::int8 || first.method == Method::depthwise);
  if (reads_levels && first.method == Method::depthwise) first.dequantize = stack[0].chain.side_link(*input.levels);
  std::string format;
  const bool may_stack = joins_stack(stack[0].plan, format) && node.output().shape.is_static();
  while (may_stack && stack.size() < StackParameters::kMaxLayers) {
    std::optional<Planned> next = next_in_stack(lowering, stack.back().chain, format);
    if (!next) break;
    stack.push_back(std::move(*next));
  }
  stack.back().chain.settle_output();

  std::vector<SlotId> inputs{reads_levels ? input.slot : lowering.reals(node.input(0), order)};
  StackParameters layers;
  for (auto& [plan, chain] : stack) {
    plan.parameters.weights_input = static_cast<int32_t>(inputs.size());
    inputs.push_back(lowering.builder().add_constant(plan.weights.bytes));
    plan.parameters.chain = chain.bind(inputs);
    layers.layers.push_back(plan.parameters);
  }
  stack.back().chain.emit_step(stack.size() == 1
                                   ? lowering.tuned_step(stack[0].plan.family(), node, layers.layers[0])
                                   : lowering.tuned_step("stack_" + (format.empty() ? "f32" : format), node, layers),
                               std::move(inputs));
  return true;
}

// Output i * stride + phase sums input i - t times tap phase + t * stride: a convolution with a set of output channels
// for each phase.
bool lower_transposed_convolution(CpuLowering& lowering, const Node& node) {
  const Value& weights = node.input(1);
  const auto& attributes = node.attributes<TransposedConvolutionAttributes>();
  if (!is_real_tensor(node.input(0)) || node.input_count() > 2 || !lowering.is_constant(weights) ||
      weights.shape.size() != 4 || !weights.shape.is_static() || element_count(weights.shape) == 0 ||
      attributes.window.auto_pad != AutoPad::explicit_pads) {
    return false;
  }
  const Shape shape = weights.shape.to_shape();
  const std::optional<Window> window = window_of(attributes.window, {shape[2], shape[3]});
  if (!window || window->dilations[0] != 1 || window->dilations[1] != 1) return false;
  InterleaveParameters interleave{attributes, *window};
  LayerParameters layer{.window = {.rank = 2}, .input_channels = static_cast<int32_t>(shape[0])};
  for (const int axis : {0, 1}) {
    if (window->strides[axis] > window->kernel[axis]) return false;
    const int64_t extra = axis < attributes.output_padding.size() ? attributes.output_padding[axis] : 0;
    layer.window.kernel[axis] = static_cast<int32_t>(ceil_div(window->kernel[axis], window->strides[axis]));
    layer.window.pads_begin[axis] = layer.window.kernel[axis] - 1;
    layer.window.pads_end[axis] = layer.window.pads_begin[axis] +
                                  static_cast<int32_t>(ceil_div(std::max<int64_t>(extra, 0), window->strides[axis]));
    interleave.added[axis] = layer.window.pads_end[axis];
  }
  layer.output_channels = static_cast<int32_t>(window->strides[0] * window->strides[1] * shape[1]);

  const std::vector<float> values = Weights(lowering, weights).reals();
  std::vector<float> phased(layer.output_channels * shape[0] * layer.window.taps());
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    const int64_t y = i / shape[3] % shape[2];
    const int64_t x = i % shape[3];
    const int64_t plane = i / (shape[2] * shape[3]);
    const int64_t output =
        (y % window->strides[0] * window->strides[1] + x % window->strides[1]) * shape[1] + plane % shape[1];
    const int64_t reversed_tap = y / window->strides[0] * layer.window.kernel[1] + x / window->strides[1];
    phased[(output * shape[0] + plane / shape[1] + 1) * layer.window.taps() - 1 - reversed_tap] = values[i];
  }
  const SlotId phases =
      emit_inner_layer(lowering, node, layer, phased, {0}, lowering.reals(node.input(0), channels_last(4)));
  ChainBuilder chain(lowering, node.output(), channels_last(4));
  chain.extend();
  chain.emit("interleave", node, interleave, {phases});
  return true;
}

}  // namespace ovtrim::cpu
