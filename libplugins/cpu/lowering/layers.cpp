// Convolutions and MatMuls with constant weights: alone, or stacked with those that follow.
#include "libcore/ops/math/attributes.h"
#include "libplugins/cpu/lowering/layer_plan.h"

namespace ovtrim::cpu {
namespace {

// A tensor of this size would leave the second cache between two layers.
constexpr int64_t kSpillingBytes = 400 << 10;
// A stack decodes each layer's weights once and keeps them.
constexpr int64_t kMostStackedWeights = 32 << 10;

struct Planned {
  LayerPlan plan;
  ChainBuilder chain;
};

bool follows_relu(const Value& value, int depth) {
  const Node& node = *value.producer;
  if (node.is("Relu")) return true;
  const bool keeps_zeros = node.traits().is_view || node.is_any_of({"Concat", "Transpose", "Pad"});
  return keeps_zeros && depth > 0 && follows_relu(node.input(0), depth - 1);
}

LayerPlan plan_node(const CpuLowering& lowering, const Node& node, const LayerParameters& parameters,
                    const std::optional<Affine>& levels) {
  const bool is_depth_major = node.is("MatMul") && !node.attributes<MatMulAttributes>().transpose_b;
  return plan_layer(parameters, Weights(lowering, node.input(1)),
                    {node.output().shape, levels, follows_relu(node.input(0), 3), is_depth_major}, lowering.options());
}

Planned with_chain(CpuLowering& lowering, const Node& node, LayerPlan plan, const Shape& order) {
  ChainBuilder chain(lowering, node.output(), order);
  plan.scale_sums(chain);
  chain.extend();

  lowering.absorb(node);
  return {std::move(plan), std::move(chain)};
}

// All layers of a stack but the depthwise ones share one format, which names the family.
bool joins_stack(const LayerPlan& plan, std::string& format) {
  const LayerParameters& layer = plan.parameters;
  if (layer.window.rank != 2 || plan.is_winograd || plan.skips_zeros) return false;
  if (layer.method == Method::depthwise) return true;
  const std::string own = plan.weights.format;
  if ((own != "f32" && own != "f16" && own != "int8") || (!format.empty() && own != format)) return false;
  if (layer.weights.depth * layer.output_channels > kMostStackedWeights) return false;
  format = own;
  return true;
}

// Levels are pooled apart, so that they stay levels.
std::optional<LayerPlan> plan_max_pool(const Node& node, const ChainBuilder& previous) {
  if (!node.is("MaxPool") || previous.final_levels() || (node.output_count() > 1 && !node.output(1).uses().empty()))
    return std::nullopt;
  const auto& attributes = node.attributes<PoolAttributes>();
  const std::optional<Window> window = window_of(attributes.window, attributes.kernel);
  if (!window || !always_meets_input(*window)) return std::nullopt;
  const auto channels = static_cast<int32_t>(node.output().shape[1].min);
  return LayerPlan{{.window = *window,
                    .input_channels = channels,
                    .output_channels = channels,
                    .method = Method::depthwise,
                    .takes_maximum = 1},
                   {Constant::scalar(ElementType::f32, 0), {}, "f32"}};
}

std::optional<Planned> next_in_stack(CpuLowering& lowering, const Value& stack_input, ChainBuilder& previous,
                                     size_t room, std::string& format) {
  const Value& between = previous.end();
  const Node* node = between.sole_consumer();
  if (!node || &node->input(0) != &between || !between.shape.is_static() || !previous.has_static_operands())
    return std::nullopt;
  if (bytes_of(ElementType::f32, element_count(between.shape).min) < kSpillingBytes) return std::nullopt;
  // What leaves a stack goes through memory. A layer that widens needs room for the two that narrow the tensor again,
  // unless it only ends a bottleneck.
  const int64_t widest = std::max(element_count(between.shape).min, element_count(stack_input.shape).min);
  if (room < 3 && element_count(node->output().shape).min > widest) return std::nullopt;
  const std::optional<LayerParameters> parameters = describe_layer(lowering, *node);
  std::optional<LayerPlan> plan =
      parameters ? plan_node(lowering, *node, *parameters, previous.final_levels()) : plan_max_pool(*node, previous);
  if (!plan || !joins_stack(*plan, format)) return std::nullopt;
  if (plan->parameters.method == Method::int8) previous.stop_at_levels();
  return with_chain(lowering, *node, std::move(*plan), channels_last(4));
}

std::string stack_family(const StackParameters& stack, const std::string& format) {
  const bool is_dense = format != "int8" && std::ranges::none_of(stack.layers, [](const LayerParameters& layer) {
                          return layer.method == Method::depthwise && !layer.takes_maximum;
                        });
  return (is_dense ? "dense_stack_" : "stack_") + (format.empty() ? "f32" : format);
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
  if (lower_regrouped(lowering, node, stack[0].plan, stack[0].chain)) return true;
  LayerParameters& first = stack[0].plan.parameters;
  const bool reads_levels = input.levels && (first.method == Method::int8 || first.method == Method::depthwise);
  if (reads_levels && first.method == Method::depthwise) first.dequantize = stack[0].chain.side_link(*input.levels);
  std::string format;
  const bool may_stack = joins_stack(stack[0].plan, format) && node.output().shape.is_static();
  while (may_stack && stack.size() < StackParameters::kMaxLayers) {
    std::optional<Planned> next =
        next_in_stack(lowering, node.input(0), stack.back().chain, StackParameters::kMaxLayers - stack.size(), format);
    if (!next) break;
    stack.push_back(std::move(*next));
  }
  stack.back().chain.settle_output();

  std::vector<SlotId> inputs{reads_levels ? input.slot : lowering.reals(node.input(0), order)};
  StackParameters layers;
  for (auto& [plan, chain] : stack) layers.layers.push_back(plan.bind(lowering, chain, inputs));
  stack.back().chain.emit_step(stack.size() == 1 ? lowering.tuned_step(stack[0].plan.family(), node, layers.layers[0])
                                                 : lowering.tuned_step(stack_family(layers, format), node, layers),
                               std::move(inputs));
  return true;
}

}  // namespace ovtrim::cpu
