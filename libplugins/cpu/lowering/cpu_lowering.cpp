#include "libplugins/cpu/lowering/cpu_lowering.h"

#include <numeric>

#include "libcore/graph/evaluate.h"
#include "libcore/ops/tensor/attributes.h"
#include "libplugins/cpu/lowering/chain_builder.h"

namespace ovtrim::cpu {
namespace {

using Rule = bool (*)(CpuLowering&, const Node&);

// Tried in order; what none takes is offered to lower_elementwise.
constexpr std::pair<std::string_view, Rule> kRules[] = {
    {"Convolution", lower_layer},
    {"Convolution", lower_volume_convolution},
    {"Einsum", lower_einsum},
    {"GroupConvolution", lower_layer},
    {"MatMul", lower_layer},
    {"MatMul", lower_matmul},
    {"ConvolutionBackpropData", lower_transposed_convolution},
    {"LSTMSequence", lower_recurrent},
    {"LSTMCell", lower_recurrent},
    {"GRUSequence", lower_recurrent},
    {"GRUCell", lower_recurrent},
    {"Gather", lower_embedding},
    {"ScaledDotProductAttention", lower_attention},
    {"MaxPool", lower_pool},
    {"AvgPool", lower_pool},
    {"Interpolate", lower_interpolate},
    {"MVN", lower_normalization},
    {"GroupNormalization", lower_normalization},
    {"ReduceMean", lower_mean},
    {"Softmax", lower_softmax},
    {"Convert", lower_convert},
    {"Transpose", lower_transpose},
    {"Reshape", lower_reshape},
    {"Squeeze", lower_reshape},
    {"Unsqueeze", lower_reshape},
    {"ShapeOf", lower_shape_of},
    {"Concat", lower_concat},
    {"Split", lower_split},
    {"VariadicSplit", lower_split},
    {"Pad", lower_pad},
};

// Deeper chains of constants are left to run at load, which bounds the recursion in evaluated().
constexpr int kMaxConstantDepth = 12;

}  // namespace

Shape plain_order(int rank) {
  Shape order(rank, 0);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

Shape channels_last(int rank) {
  Shape order = plain_order(rank);
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return order;
}

int position_in(const Shape& order, int64_t axis) {
  return static_cast<int>(std::ranges::find(order, axis) - order.begin());
}

bool is_real_tensor(const Value& value) {
  return is_real(value.type) && bits_of(value.type) >= 16 && value.shape.has_rank();
}

bool CpuLowering::is_constant(const Value& value) const {
  return constant_of(value) || constant_nodes_.contains(value.producer);
}

Constant CpuLowering::evaluated(const Value& value) const {
  if (const Constant* constant = constant_of(value)) return *constant;
  std::vector<Constant> inputs;
  for (const Value* input : value.producer->inputs())
    inputs.push_back(evaluated(*input).converted(stored_type(input->type)));
  return evaluate(*value.producer, inputs, Rounding::keep_wide)[value.index];
}

std::optional<std::vector<int64_t>> CpuLowering::constant_integers(const Value& value) const {
  if (!constant_of(value)) return std::nullopt;
  return constant_of(value)->integers();
}

// Constants go first, so that any of them can be the operand of a fused step. Those that end up packed are dead steps.
void CpuLowering::survey(const std::vector<Node*>& nodes) {
  std::unordered_map<const Node*, int> depths;
  for (const Node* node : nodes) {
    if (!can_evaluate(*node) ||
        !std::ranges::all_of(node->inputs(), [&](const Value* input) { return is_constant(*input); }))
      continue;
    int depth = 0;
    for (const Value* input : node->inputs()) depth = std::max(depth, depths[input->producer] + 1);
    if (depth > kMaxConstantDepth || node->traits().sizes_outputs) continue;
    depths[node] = depth;
    constant_nodes_.insert(node);
    Lowering::lower(*node);
    absorb(*node);
  }
}

void CpuLowering::lower(const Node& node) {
  if (!lowered_.insert(&node).second) return;
  if (options_.provider && options_.provider(*this, node)) return;
  for (const auto& [type, rule] : kRules) {
    if (node.is(type) && rule(*this, node)) return;
  }
  if (!lower_elementwise(*this, node) && !lower_in_any_order(*this, node)) Lowering::lower(node);
}

bool CpuLowering::is_available(const Value& value) const {
  return constant_of(value) || value.producer->is("Parameter") || forms_.contains(&value) || is_defined(value);
}

void CpuLowering::store(const Value& value, Stored stored) { forms_[&value] = {std::move(stored)}; }

Stored CpuLowering::stored(const Value& value) {
  if (!forms_.contains(&value)) {
    const SlotId slot = slot_as(value, stored_type(value.type));
    store(value, {slot, plain_order(value.shape.size())});
  }
  return forms_.at(&value).front();
}

Stored CpuLowering::rearranged(const Value& value, const Stored& from, const Shape& order) {
  const Node& layer = *value.producer;
  const int added = order.size() - from.order.size();
  Shape present = plain_order(added);
  for (const int64_t axis : from.order) present.push_back(axis + added);
  if (value.shape.is_static() && builder().is_dense(from.slot)) {
    // Axes of size 1 move for free.
    Shape sizes(added, 1);
    for (const Dim dim : value.shape) sizes.push_back(dim.min);
    const auto significant = [&](const Shape& axes) {
      Shape kept;
      std::ranges::copy_if(axes, std::back_inserter(kept), [&](int64_t axis) { return sizes[axis] != 1; });
      return kept;
    };
    Shape shape;
    for (const int64_t axis : order) shape.push_back(sizes[axis]);
    if (significant(present) == significant(order)) return {reshaped(from.slot, shape, layer), order, from.levels};
  }
  SlotId slot = from.slot;
  if (added > 0) {
    const SlotId axes = builder().add_constant(Constant::list({present.begin(), present.begin() + added}));
    slot =
        emit(portable_step("Unsqueeze", layer), {dense(slot, layer, from.order.size()), axes}, builder().type_of(slot));
  }
  Shape moves;
  for (const int64_t axis : order) moves.push_back(position_in(present, axis));
  return {present == order ? slot : transposed(slot, moves, layer), order, from.levels};
}

Stored CpuLowering::arranged(const Value& value, const Shape& order) {
  const Stored first = stored(value);
  for (const Stored& form : forms_.at(&value)) {
    if (form.order == order) return form;
  }
  const bool has_own_columns = first.levels && first.levels->scale.size() + first.levels->shift.size() > 2;
  const Stored form =
      rearranged(value, has_own_columns ? Stored{reals(value, first.order), first.order} : first, order);
  return forms_.at(&value).emplace_back(form);
}

SlotId CpuLowering::reals(const Value& value, const Shape& order) {
  const Stored form = arranged(value, order);
  for (const Stored& other : forms_.at(&value)) {
    if (other.order == order && !other.levels) return other.slot;
  }
  ChainBuilder chain(*this, value, order);
  chain.start_with(*form.levels);
  const SlotId slot = chain.emit_alone(*value.producer, form.slot);
  forms_.at(&value).push_back({slot, order});
  return slot;
}

SlotId CpuLowering::slot_of(const Value& value) {
  if (forms_.contains(&value) && !is_defined(value) && !constant_of(value)) {
    const int rank = value.shape.size();
    define(value, dense(reals(value, plain_order(rank)), *value.producer, rank));
  }
  // A Concat may have made it a view since.
  const SlotId slot = Lowering::slot_of(value);
  define(value, dense(slot, *value.producer, value.shape.size()));
  return Lowering::slot_of(value);
}

SlotId CpuLowering::dense(SlotId slot, const Node& layer, int rank) {
  return builder().is_dense(slot) ? slot : transposed(slot, plain_order(rank), layer);
}

SlotId CpuLowering::transposed(SlotId slot, const Shape& order, const Node& layer) {
  StepSpec step = tuned_step("transpose", layer, TransposeParameters{order});
  step.per_isa = false;
  return emit(std::move(step), {slot}, builder().type_of(slot));
}

SlotId CpuLowering::reshaped(SlotId slot, const Shape& shape, const Node& layer) {
  const SlotId pattern = builder().add_constant(Constant::list({shape.begin(), shape.end()}));
  return emit(portable_step("Reshape", layer, ReshapeAttributes{}), {slot, pattern}, builder().type_of(slot));
}

StepSpec CpuLowering::portable_step(const char* op, const Node& layer) const {
  const OpType* type = find_op(op);
  OVTRIM_CHECK(type, "this runtime lacks the op %s", op);
  const Node defaults(*type, OpName::kNewestOpset);
  return {.kernel = portable_kernel_name(defaults, ElementType::f32),
          .layer = &layer,
          .parameters = {defaults.attribute_bytes().begin(), defaults.attribute_bytes().end()},
          .traits = defaults.traits()};
}

SlotId CpuLowering::emit(StepSpec step, std::vector<SlotId> inputs, ElementType type) {
  const SlotId output = builder().add_slot(type);
  step.inputs = std::move(inputs);
  step.outputs = {output};
  builder().add_step(std::move(step));
  return output;
}

}  // namespace ovtrim::cpu
