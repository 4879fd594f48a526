// Layers that change nothing, alone or in pairs.
#include "libcore/ops/math/attributes.h"
#include "libcore/ops/tensor/attributes.h"
#include "libcore/passes/passes.h"
#include "libcore/passes/rewriting/building.h"
#include "libcore/passes/rewriting/matching.h"

namespace ovtrim::passes {
namespace {

bool all_equal(const Value& value, int64_t number) {
  const auto integers = integers_of(value);
  return integers && std::ranges::count(*integers, number) == std::ssize(*integers);
}

bool keeps_static_shape(const Node& node) {
  return node.output().shape.is_static() && node.output().shape == node.input(0).shape;
}

std::optional<double> neutral_element(const Node& node) {
  if (node.is_any_of({"Add", "Subtract", "LogicalOr", "BitwiseOr"})) return 0;
  if (node.is_any_of({"Multiply", "Divide", "Power", "LogicalAnd"})) return 1;
  if (node.is("BitwiseAnd") && node.output().type == ElementType::boolean) return 1;
  return {};
}

Value* skip_neutral_operand(const Node& node) {
  if (node.is("Select")) {
    const auto condition = uniform_value(node.input(0));
    if (!condition) return nullptr;
    Value& chosen = node.input(*condition != 0 ? 1 : 2);
    const auto fits = [&](const Value* input) {
      return input == &chosen || broadcasts_into(input->shape, chosen.shape);
    };
    return std::ranges::all_of(node.inputs(), fits) ? &chosen : nullptr;
  }
  if (node.is_any_of({"Maximum", "Minimum"}) && &node.input(0) == &node.input(1)) return &node.input(0);
  const auto neutral = neutral_element(node);
  const WithConstant operands = neutral ? with_constant(node) : WithConstant{};
  return operands && uniform_value(*operands.constant) == neutral ? operands.data : nullptr;
}

// Whether a slice takes everything, whatever sizes its input has.
bool slices_nothing_off(const Node& node) {
  const bool has_steps = node.input_count() > 3;
  if (has_steps && !all_equal(node.input(3), 1)) return false;
  if (keeps_static_shape(node)) return true;
  const auto begins = integers_of(node.input(1));
  const auto ends = integers_of(node.input(2));
  const StridedSliceAttributes masks =
      node.is("StridedSlice") ? node.attributes<StridedSliceAttributes>() : StridedSliceAttributes{};
  if (!begins || !ends || begins->size() != ends->size() || begins->size() > kMaxRank) return false;
  if (masks.new_axis_mask || masks.shrink_axis_mask) return false;
  for (size_t i = 0; i < begins->size(); ++i) {
    if ((*begins)[i] != 0 && !(masks.begin_mask & bit_set(i))) return false;
    if ((*ends)[i] < std::numeric_limits<int32_t>::max() && !(masks.end_mask & bit_set(i))) return false;
  }
  return true;
}

bool gathers_in_order(const Node& node) {
  if (!keeps_static_shape(node) || rank_of(node.input(1)) != 1) return false;
  const auto indices = integers_of(node.input(1));
  for (size_t i = 0; indices && i < indices->size(); ++i) {
    if ((*indices)[i] != static_cast<int64_t>(i)) return false;
  }
  return indices.has_value();
}

bool passes_input_on(const Node& node) {
  if (node.is("Convert")) return node.input(0).type == node.output().type;
  if (is_reshaping(node) || node.is("Broadcast")) return keeps_static_shape(node);
  if (node.is("Tile")) {
    return rank_of(node.input(0)) >= 0 && rank_of(node.input(0)) == rank_of(node.output()) &&
           all_equal(node.input(1), 1);
  }
  if (node.is("Pad")) return all_equal(node.input(1), 0) && all_equal(node.input(2), 0);
  if (node.is_any_of({"Slice", "StridedSlice"})) return slices_nothing_off(node);
  if (node.is("Gather")) return gathers_in_order(node);
  if (node.is_any_of({"Split", "VariadicSplit"})) return node.output_count() == 1;
  if (node.is_any_of({"Relu", "Abs", "Floor", "Ceiling"})) return node.input(0).producer->is(node.type());
  if (node.is("Transpose")) {
    const auto order = order_of(node);
    return order && is_identity(*order);
  }
  return node.is("Identity");
}

Value* drop_empty_inputs(Rewriter& rewriter, const Node& concat) {
  const int rank = rank_of(concat.output());
  if (concat.input_count() == 1) return &concat.input(0);
  if (rank < 1) return nullptr;
  const int axis = normalize_axis(concat.attributes<ConcatAttributes>().axis, rank);
  std::vector<Value*> inputs = concat.inputs();
  std::erase_if(inputs, [&](const Value* input) { return rank_of(*input) == rank && input->shape[axis] == Dim(0); });
  if (inputs.empty() || inputs.size() == concat.inputs().size()) return nullptr;
  return inputs.size() == 1 ? inputs[0] : &rewriter.add_like(concat, inputs);
}

Value* skip_trivial_reduction(Rewriter& rewriter, const Node& node) {
  Value& data = node.input(0);
  const auto axes = axes_of(node.input(1), rank_of(data));
  if (!axes || node.is_any_of({"ReduceL1", "ReduceL2"})) return nullptr;
  if (std::ranges::any_of(*axes, [&](int64_t axis) { return data.shape[axis] != Dim(1); })) return nullptr;
  if (axes->empty() || node.attributes<ReduceAttributes>().keep_dims) return &data;
  return add_reshape(rewriter, data, node.output().shape);
}

// The input of a Broadcast, or of a Tile that repeats only axes of size 1.
Value* source_of_broadcast(const Value& value) {
  const Node& node = *value.producer;
  if (node.is("Tile")) {
    return value.shape.is_static() && broadcasts_into(node.input(0).shape, value.shape) ? &node.input(0) : nullptr;
  }
  if (!node.is("Broadcast")) return nullptr;
  const BroadcastMode mode = node.attributes<BroadcastAttributes>().mode;
  return mode == BroadcastMode::numpy || mode == BroadcastMode::bidirectional ? &node.input(0) : nullptr;
}

// Whether the consumer's result has its shape even when `inputs` take the place of its own.
bool broadcasts_by_itself(const Node& consumer, const std::vector<Value*>& inputs, const Node& dropped) {
  if (const Node* shape_of = dropped.is("Broadcast") ? produced_by(dropped.input(1), "ShapeOf") : nullptr) {
    const Value* model = &shape_of->input(0);
    const bool is_operand = consumer.is("Select") ? model == inputs[1] || model == inputs[2]
                                                  : std::ranges::find(inputs, model) != inputs.end();
    if (is_operand) return true;
  }
  if (!dropped.output().shape.is_static()) return false;
  // The condition of a Select may not enlarge its result.
  PartialShape others;
  for (size_t i = consumer.is("Select") ? 1 : 0; i < inputs.size(); ++i) others = broadcast(others, inputs[i]->shape);
  return broadcasts_into(dropped.output().shape, others);
}

}  // namespace

Value* eliminate_no_ops(Rewriter& rewriter, Node& node) {
  if (node.input_count() == 0) return nullptr;
  if (is_broadcasting(node)) {
    // A scale of 1 still tells OpenVINO that integers are weights.
    const bool is_scale = node.is("Multiply") && rewriter.is_constant_expression(node.output()) &&
                          produced_by(node.input(0), "Convert") && is_integer(node.input(0).producer->input(0).type);
    return is_scale ? nullptr : skip_neutral_operand(node);
  }
  if (node.is("Concat")) return drop_empty_inputs(rewriter, node);
  if (is_reduction(node)) return skip_trivial_reduction(rewriter, node);
  if (node.is_any_of({"Negative", "LogicalNot"}) && node.input(0).producer->is(node.type())) {
    return &node.input(0).producer->input(0);
  }
  return passes_input_on(node) ? &node.input(0) : nullptr;
}

Value* merge_converts(Rewriter& rewriter, Node& node) {
  if (node.is("ConvertLike")) {
    const ElementType type = node.output().type;
    return type == ElementType::dynamic ? nullptr : &rewriter.add("Convert", {&node.input(0)}, ConvertAttributes{type});
  }
  const Node* first = produced_by(node.input(0), "Convert");
  if (!first || !is_lossless(first->input(0).type, first->output().type)) return nullptr;
  Value& source = first->input(0);
  if (source.type == node.output().type) return &source;
  // Out of range, integers wrap and reals do not.
  const bool changes_kind = is_real(source.type) != is_real(first->output().type);
  if (changes_kind && !is_lossless(source.type, node.output().type)) return nullptr;
  return &rewriter.add_like(node, {&source});
}

Value* merge_split_concat(Rewriter& rewriter, Node& node) {
  const Node& split = *node.input(0).producer;
  if (!split.is_any_of({"Split", "VariadicSplit"})) return nullptr;
  const int rank = rank_of(split.input(0));
  const auto axes = axes_of(split.input(1), rank);
  if (!axes || axes->size() != 1 || (*axes)[0] != normalize_axis(node.attributes<ConcatAttributes>().axis, rank)) {
    return nullptr;
  }
  std::vector<int64_t> parts;
  bool are_single = split.is("Split");
  for (const Value* input : node.inputs()) {
    if (input->producer != &split) return nullptr;
    parts.push_back(input->index);
    are_single &= input->shape[(*axes)[0]] == Dim(1) && input->sole_consumer();
  }
  const bool is_in_order = std::ranges::adjacent_find(parts, std::greater_equal()) == parts.end();
  if (is_in_order && node.input_count() == split.output_count()) return &split.input(0);
  if (!are_single || node.input_count() != split.output_count()) return nullptr;
  return &rewriter.add("Gather", {&split.input(0), &rewriter.list(parts), &split.input(1)});
}

Value* drop_broadcasts(Rewriter& rewriter, Node& node) {
  if (!is_broadcasting(node) || node.is("FakeQuantize")) return nullptr;
  for (int i = 0; i < node.input_count(); ++i) {
    std::vector<Value*> inputs = node.inputs();
    inputs[i] = source_of_broadcast(node.input(i));
    if (inputs[i] && broadcasts_by_itself(node, inputs, *node.input(i).producer))
      return &rewriter.add_like(node, inputs);
  }
  return nullptr;
}

}  // namespace ovtrim::passes
