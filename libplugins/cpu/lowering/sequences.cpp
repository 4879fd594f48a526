// The layers of sequence models: embeddings, attention, products of computed tensors, LSTM and GRU.
#include "libcore/ops/math/attributes.h"
#include "libcore/ops/tensor/attributes.h"
#include "libplugins/cpu/lowering/layer_plan.h"

namespace ovtrim::cpu {
namespace {

bool feeds_matmul(const Value& value, int depth) {
  return std::ranges::any_of(value.uses(), [&](const Use& use) {
    return use.node->is("MatMul") ||
           (depth > 0 && use.node->is("Convert") && feeds_matmul(use.node->output(), depth - 1));
  });
}

// Each gate's `size` rows of `width` items, padded to whole panels of rows. `values` has `parts` gates a direction.
std::vector<float> padded_gates(const std::vector<float>& values, const RecurrentParameters& layer, int64_t parts,
                                int64_t first_gate, int64_t gates) {
  const int64_t gate_items = std::ssize(values) / layer.directions() / parts;
  const int64_t padded_items = gate_items / layer.hidden_size * round_up(layer.hidden_size, kPanelColumns);
  std::vector<float> padded(layer.directions() * gates * padded_items);
  for (int64_t i = 0; i < layer.directions() * gates; ++i) {
    std::copy_n(values.begin() + (i / gates * parts + first_gate + i % gates) * gate_items, gate_items,
                padded.begin() + i * padded_items);
  }
  return padded;
}

}  // namespace

bool lower_embedding(CpuLowering& lowering, const Node& node) {
  const Value& table = node.input(0);
  const Value& indices = node.input(1);
  if (!lowering.is_constant(table) || !is_real_tensor(table) || !table.shape.is_static() ||
      element_count(table.shape) == 0)
    return false;
  const Value& source = Weights::source_of(table);
  const auto axis = lowering.constant_integers(node.input(2));
  const bool takes_rows = table.shape.size() == 2 && axis && normalize_axis(axis->at(0), 2) == 0 &&
                          node.attributes<GatherAttributes>().batch_dims == 0;
  const bool is_tied = feeds_matmul(source, 1) || feeds_matmul(table, 0);
  if (takes_rows && (is_tied || Weights::are_quantized(table))) {
    const Shape shape = table.shape.to_shape();
    MatrixMap map;
    map.add_rows(0, shape[1], 1);
    map.add_columns(0, shape[0], shape[1]);
    const PackedWeights packed = Weights(lowering, table).pack(map, {"f16", "bf16", "u8", "u4", "nf4"}, false);
    StepSpec step =
        lowering.tuned_step(std::string("lookup_") + packed.format, node, LookupParameters{packed.layout, shape[0]});
    step.accepts_strides = false;
    lowering.define(node.output(),
                    lowering.emit(std::move(step),
                                  {lowering.slot_of(indices), lowering.builder().add_constant(packed.bytes, true)}));
    return true;
  }
  // Otherwise the rows are gathered as they are stored, and only those are widened.
  const Value& narrow = table.producer->is("Convert") ? table.producer->input(0) : table;
  if (!narrow.constant() || bits_of(narrow.type) < 8) return false;
  const SlotId rows = lowering.emit(lowering.portable_step("Gather", node, node.attributes<GatherAttributes>()),
                                    {lowering.builder().add_constant(*narrow.constant(), true),
                                     lowering.slot_of(indices), lowering.slot_of(node.input(2))},
                                    narrow.type);
  lowering.define(node.output(), lowering.converted(rows, ElementType::f32, node));
  return true;
}

bool lower_matmul(CpuLowering& lowering, const Node& node) {
  for (const Value* input : node.inputs()) {
    if (!is_real_tensor(*input) || input->shape.size() < 2) return false;
  }
  const auto order_of = [&](int input, bool swaps) {
    Shape order = plain_order(node.input(input).shape.size());
    if (swaps) std::swap(order[order.size() - 2], order.back());
    return order;
  };
  const auto [transposes_left, transposes_right] = node.attributes<MatMulAttributes>();
  // The right side is packed anyway, from either order.
  const Shape present = lowering.stored(node.input(1)).order;
  const bool is_swapped = present.back() == present.size() - 2;
  const SlotId left = lowering.reals(node.input(0), order_of(0, transposes_left));
  const SlotId right = lowering.reals(node.input(1), order_of(1, is_swapped));
  ChainBuilder chain(lowering, node.output(), plain_order(node.output().shape.size()));
  chain.extend();
  chain.emit("matmul", node, MatMulParameters{transposes_right != is_swapped}, {left, right});
  return true;
}

// Two operands with one summed label are a MatMul, whose batch is all labels but the last of each side's own.
bool lower_einsum(CpuLowering& lowering, const Node& node) {
  const auto& spelled = node.attributes<EinsumAttributes>().equation;
  std::string equation(spelled.begin(), spelled.end());
  std::erase(equation, ' ');
  const size_t comma = equation.find(',');
  const size_t arrow = equation.find("->");
  if (node.input_count() != 2 || !is_real_tensor(node.output()) || arrow == std::string::npos || equation.contains('.'))
    return false;
  const std::string sides[] = {equation.substr(0, comma), equation.substr(comma + 1, arrow - comma - 1)};
  const std::string result = equation.substr(arrow + 2);
  std::string own[2];
  std::string summed;
  for (const int side : {0, 1}) {
    if (!is_real_tensor(node.input(side))) return false;
    for (const char label : sides[side]) {
      const bool is_shared = std::ranges::count(sides[1 - side], label) > 0;
      const bool is_kept = std::ranges::count(result, label) > 0;
      if (std::ranges::count(sides[side], label) > 1 || (!is_shared && !is_kept)) return false;
      if (!is_shared) own[side] = label;
      if (!is_kept && side == 0) summed += label;
    }
  }
  if (summed.size() != 1 || own[0].empty() || own[1].empty()) return false;
  // Einsum would broadcast a summed axis of size 1.
  const auto depth_of = [&](int side) { return node.input(side).shape[static_cast<int>(sides[side].find(summed))]; };
  if (!depth_of(0).is_static() || depth_of(0) != depth_of(1)) return false;

  std::string batch = result;
  std::erase_if(batch, [&](char label) { return label == own[0][0] || label == own[1][0]; });
  std::vector<SlotId> inputs;
  for (const int side : {0, 1}) {
    const std::string wanted = batch + own[side] + summed;
    Shape order;
    int64_t next_added = 0;
    for (const char label : wanted) {
      const size_t axis = sides[side].find(label);
      order.push_back(axis == std::string::npos ? next_added++
                                                : static_cast<int64_t>(wanted.size() - sides[side].size() + axis));
    }
    inputs.push_back(lowering.reals(node.input(side), order));
  }
  Shape order;
  for (const char label : batch + own[0] + own[1]) order.push_back(static_cast<int64_t>(result.find(label)));
  ChainBuilder chain(lowering, node.output(), order);
  chain.extend();
  chain.emit("matmul", node, MatMulParameters{.transposes_right = 1}, std::move(inputs));
  return true;
}

bool lower_attention(CpuLowering& lowering, const Node& node) {
  enum { kMask = 3, kScale, kSink };
  const int rank = node.output().shape.size();
  if ((rank != 3 && rank != 4) || node.input_count() > kSink) return false;
  for (int i = 0; i < kMask; ++i) {
    if (!is_real_tensor(node.input(i)) || node.input(i).shape.size() != rank) return false;
  }
  AttentionParameters parameters{.causal = node.attributes<AttentionAttributes>().causal};
  if (node.input_count() > kMask && !node.input(kMask).shape.has_rank()) return false;
  parameters.has_mask = node.input_count() > kMask && !parameters.causal && !node.input(kMask).shape.empty();
  if (node.input_count() > kScale) {
    if (!lowering.is_constant(node.input(kScale))) return false;
    parameters.has_scale = true;
    parameters.scale = lowering.evaluated(node.input(kScale)).floats().at(0);
  }
  const Shape heads_inside{0, 2, 1, 3};
  std::vector<SlotId> inputs;
  for (int i = 0; i < kMask; ++i) {
    parameters.heads_inside[i] = lowering.stored(node.input(i)).order == heads_inside;
    inputs.push_back(lowering.reals(node.input(i), parameters.heads_inside[i] ? heads_inside : plain_order(rank)));
  }
  if (parameters.has_mask)
    inputs.push_back(lowering.slot_as(node.input(kMask), arithmetic_type(node.input(kMask).type)));
  const bool is_inside = parameters.heads_inside[3] = parameters.heads_inside[0];
  const SlotId output = lowering.emit(
      lowering.tuned_step(lowering.options().precision == InferPrecision::i16 ? "attention_i16" : "attention", node,
                          parameters),
      std::move(inputs));
  lowering.store(node.output(), {output, is_inside ? heads_inside : plain_order(rank)});
  return true;
}

bool lower_recurrent(CpuLowering& lowering, const Node& node) {
  const auto& attributes = node.attributes<RecurrentAttributes>();
  const RecurrentAttributes usual;
  const bool is_sequence = node.is_any_of({"LSTMSequence", "GRUSequence"});
  const bool is_lstm = node.is_any_of({"LSTMSequence", "LSTMCell"});
  RecurrentParameters layer{.hidden_size = static_cast<int32_t>(attributes.hidden_size),
                            .gates = is_lstm ? 4 : 3,
                            .direction = is_sequence ? attributes.direction : usual.direction,
                            .is_sequence = is_sequence,
                            .linear_before_reset = !is_lstm && attributes.linear_before_reset};
  const int first_weights = 1 + layer.state_count() + is_sequence;
  const Value& x = node.input(0);
  if (attributes.clip != 0 || attributes.gate_activation != usual.gate_activation ||
      attributes.candidate_activation != usual.candidate_activation ||
      attributes.output_activation != usual.output_activation || !is_real_tensor(x) ||
      node.input_count() != first_weights + 3) {
    return false;
  }
  std::vector<float> constants[3];
  for (int i = 0; i < 3; ++i) {
    if (!lowering.is_constant(node.input(first_weights + i))) return false;
    constants[i] = Weights(lowering, node.input(first_weights + i)).reals();
    if (constants[i].empty()) return false;
  }
  const auto& [input_weights, recurrence, biases] = constants;
  const int64_t bias_parts = layer.gates + layer.linear_before_reset;
  const std::vector<float> bias = padded_gates(biases, layer, bias_parts, 0, layer.gates);
  const LayerParameters projection{.input_channels = static_cast<int32_t>(node.input(first_weights).shape.back().min),
                                   .output_channels = static_cast<int32_t>(bias.size())};
  ChainBuilder chain(lowering, node.output(), {});
  chain.start_with({{1}, bias});
  std::vector<SlotId> inputs{emit_inner_layer(lowering, node, projection,
                                              padded_gates(input_weights, layer, layer.gates, 0, layer.gates), chain,
                                              lowering.reals(x, plain_order(x.shape.size())))};
  for (int i = 1; i < first_weights; ++i)
    inputs.push_back(lowering.slot_as(node.input(i), arithmetic_type(node.input(i).type)));

  MatrixMap map;
  map.add_rows(0, layer.hidden_size, 1);
  for (int gate = 0; gate < layer.directions() * layer.gates; ++gate) {
    map.add_columns(gate * attributes.hidden_size * layer.hidden_size, layer.hidden_size, layer.hidden_size);
  }
  const PackedWeights packed = Weights::of(recurrence).pack(map, {"f16"}, false);
  layer.weights = packed.layout;
  inputs.push_back(lowering.builder().add_constant(packed.bytes));
  if (layer.linear_before_reset) {
    const std::vector<float> last = padded_gates(biases, layer, bias_parts, layer.gates, 1);
    inputs.push_back(lowering.builder().add_constant(Constant::of(Shape{std::ssize(last)}, last)));
  }
  StepSpec step = lowering.tuned_step(std::string("recurrent_") + packed.format, node, layer);
  step.accepts_strides = false;
  step.inputs = std::move(inputs);
  for (int i = 0; i < node.output_count(); ++i) {
    lowering.define(node.output(i), step.outputs.emplace_back(lowering.builder().add_slot(ElementType::f32)));
  }
  lowering.builder().add_step(std::move(step));
  return true;
}

}  // namespace ovtrim::cpu
