#include "libplugins/onednn/lowering/lowering.h"

#include "libcore/ops/math/attributes.h"
#include "libplugins/cpu/lowering/layer_plan.h"
#include "libplugins/onednn/kernel_table.h"
#include "libplugins/onednn/lowering/plain_weights.h"

namespace ovtrim::onednn {
namespace {

using cpu::ChainBuilder;
using cpu::CpuLowering;
using cpu::Link;

// oneDNN takes 32 post-ops, and a link needs four at most.
constexpr int kMostFusedLinks = 8;

std::string kernel_name(const LayerParameters& layer) {
  static constexpr const char* kOperations[] = {"convolution", "deconvolution", "matmul"};
  static constexpr const char* kArithmetics[] = {"f32", "bf16", "int8"};
  return std::string(kKernelPrefix) + kOperations[static_cast<int>(layer.operation)] + "_" +
         kArithmetics[static_cast<int>(layer.arithmetic)];
}

// With open sizes an operand may turn out larger than the layer's result, which no post-op allows.
bool has_static_operands(const Node& node, const Value& end) {
  for (const Value* value = &node.output(); value != &end; value = &value->sole_consumer()->output()) {
    for (const Value* input : value->sole_consumer()->inputs()) {
      if (!input->shape.is_static()) return false;
    }
  }
  return true;
}

// Of the links with an operand, only a sum that comes first is fused, as the post-op `sum`. oneDNN 2.6 misplaces the
// whole-tensor operands of binary post-ops in some convolutions.
bool is_post_op(const Link& link, const LayerParameters& layer, bool is_static) {
  // oneDNN has no fast broadcast along the batches of a MatMul.
  if (link.per_column && !layer.has_constant_weights) return false;
  switch (link.kind) {
    case Link::kAffine:
    case Link::kClamp:
    case Link::kQuantize: return true;
    case Link::kPrelu: return !link.per_column;
    case Link::kAdd: return is_static && layer.chain.links.empty() && layer.arithmetic != Arithmetic::int8;
    default: return link.kind >= Link::kFirstUnary && link.kind <= Link::kSquare;
  }
}

// The chain's links become post-ops up to the first that cannot. The others follow as a native step.
void emit(CpuLowering& lowering, const Node& node, LayerParameters layer, ChainBuilder& chain,
          std::vector<SlotId> inputs) {
  chain.settle_output();
  const cpu::Chain whole = chain.bind(inputs);
  cpu::Chain rest{.first_input = 1, .operand_count = whole.operand_count};
  std::vector<SlotId> rest_inputs(inputs.begin() + whole.first_input - 1, inputs.end());
  layer.chain.first_input = whole.first_input;
  const bool is_static = has_static_operands(node, chain.end());
  for (const Link& link : whole.links) {
    const bool is_fused =
        rest.links.empty() && layer.chain.links.size() < kMostFusedLinks && is_post_op(link, layer, is_static);
    (is_fused ? layer.chain : rest).links.push_back(link);
    layer.chain.operand_count += is_fused && link.kind == Link::kAdd;
  }
  inputs.resize(whole.first_input + 1 + layer.chain.operand_count);
  for (SlotId& input : inputs) input = lowering.dense(input, node, node.output().shape.size());

  StepSpec step{.kernel = kernel_name(layer), .layer = &node};
  step.set_parameters(layer);
  if (rest.links.empty()) return chain.emit_step(std::move(step), std::move(inputs));
  rest_inputs[0] = lowering.emit(std::move(step), std::move(inputs));
  chain.emit_step(lowering.tuned_step("chain", node, rest), std::move(rest_inputs));
}

void lower_with_weights(CpuLowering& lowering, const Node& node, LayerParameters layer, const Shape& weights_shape,
                        const Shape& input_order, const Shape& output_order) {
  const cpu::Weights weights(lowering, node.input(1));
  const cpu::Stored input = lowering.arranged(node.input(0), input_order);
  ChainBuilder chain(lowering, node.output(), output_order);
  if (const auto integers =
          input.levels ? integer_weights(weights, weights_shape, layer, *input.levels) : std::nullopt) {
    layer.arithmetic = Arithmetic::int8;
    layer.zero_level = integers->zero_level;
    chain.start_with(integers->epilogue);
    chain.extend();
    return emit(lowering, node, layer, chain, {input.slot, lowering.builder().add_constant(integers->codes)});
  }
  chain.extend();
  layer.has_bias = true;
  layer.bias = chain.take_bias(output_channels_of(layer, weights_shape));
  emit(lowering, node, layer, chain,
       {lowering.reals(node.input(0), input_order),
        lowering.builder().add_constant(real_weights(weights, weights_shape, layer.arithmetic))});
}

// oneDNN cannot crop the input of a convolution, nor add a whole stride to the output of a transposed one.
bool has_plain_pads(const TransposedConvolutionAttributes& attributes) {
  const WindowAttributes& window = attributes.window;
  for (const Shape* pads : {&window.pads_begin, &window.pads_end, &attributes.output_padding}) {
    if (std::ranges::any_of(*pads, [](int64_t pad) { return pad < 0; })) return false;
  }
  for (int axis = 0; axis < attributes.output_padding.size(); ++axis) {
    if (attributes.output_padding[axis] >= window.stride(axis)) return false;
  }
  return true;
}

bool lower_convolution(CpuLowering& lowering, const Node& node, LayerParameters layer) {
  const Value& weights = node.input(1);
  if (node.input_count() > 2 || !lowering.is_constant(weights) || !weights.shape.is_static()) return false;
  if (layer.operation == Operation::deconvolution) {
    layer.attributes = node.attributes<TransposedConvolutionAttributes>();
    layer.swaps_weights = true;
  } else {
    layer.attributes.window = node.attributes<ConvolutionAttributes>();
  }
  const int rank = node.input(0).shape.size();
  Shape shape = weights.shape.to_shape();
  if (shape.size() == rank) shape.insert(0, 1);
  if (element_count(shape) == 0 || !has_plain_pads(layer.attributes)) return false;
  lower_with_weights(lowering, node, layer, shape, cpu::channels_last(rank), cpu::channels_last(rank));
  return true;
}

Shape matrix_order(int rank, bool transposes) {
  Shape order = cpu::plain_order(rank);
  if (transposes && rank > 1) std::swap(order[rank - 2], order.back());
  return order;
}

bool lower_matmul(CpuLowering& lowering, const Node& node, LayerParameters layer) {
  const auto [transposes_left, transposes_right] = node.attributes<MatMulAttributes>();
  const Value& left = node.input(0);
  const Value& right = node.input(1);
  const Shape left_order = matrix_order(left.shape.size(), transposes_left);
  layer.swaps_weights = transposes_right;
  if (cpu::describe_layer(lowering, node)) {
    const Shape shape = right.shape.to_shape();
    lower_with_weights(lowering, node, layer, Shape(shape.end() - 2, shape.end()), left_order,
                       cpu::plain_order(left.shape.size()));
    return true;
  }
  if (!cpu::is_real_tensor(right) || left.shape.size() < 2 || right.shape.size() < 2) return false;
  layer.has_constant_weights = false;
  const auto dense = [&](const Value& value, const Shape& order) {
    return lowering.dense(lowering.reals(value, order), node, order.size());
  };
  std::vector<SlotId> inputs{dense(left, left_order), dense(right, cpu::plain_order(right.shape.size()))};
  ChainBuilder chain(lowering, node.output(), cpu::plain_order(node.output().shape.size()));
  chain.extend();
  emit(lowering, node, layer, chain, std::move(inputs));
  return true;
}

std::optional<Operation> operation_of(const Node& node) {
  if (node.is_any_of({"Convolution", "GroupConvolution"})) return Operation::convolution;
  if (node.is_any_of({"ConvolutionBackpropData", "GroupConvolutionBackpropData"})) return Operation::deconvolution;
  return node.is("MatMul") ? std::optional(Operation::matmul) : std::nullopt;
}

}  // namespace

bool lower(CpuLowering& lowering, const Node& node) {
  const std::optional<Operation> operation = operation_of(node);
  if (!operation || !cpu::is_real_tensor(node.input(0))) return false;
  LayerParameters layer{.operation = *operation};
  if (lowering.options().precision == cpu::InferPrecision::bf16) layer.arithmetic = Arithmetic::bf16;
  return operation == Operation::matmul ? lower_matmul(lowering, node, layer)
                                        : lower_convolution(lowering, node, layer);
}

}  // namespace ovtrim::onednn
