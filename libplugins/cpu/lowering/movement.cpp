// Ops that only move elements. Wherever they can they follow their input's order in memory, or move nothing at all.
#include "libcore/ops/tensor/attributes.h"
#include "libplugins/cpu/lowering/chain_builder.h"

namespace ovtrim::cpu {
namespace {

bool is_plain(const Shape& order) { return std::ranges::is_sorted(order); }

bool has_uniform_levels(const Stored& form) {
  return form.levels && form.levels->scale.size() + form.levels->shift.size() == 2;
}

// Whether the pattern is constant, and can only give the shape that the input has.
bool changes_nothing(const CpuLowering& lowering, const Node& node) {
  const PartialShape& shape = node.input(0).shape;
  const auto pattern = node.is("Reshape") ? lowering.constant_integers(node.input(1)) : std::nullopt;
  if (!pattern || std::ssize(*pattern) != shape.size()) return false;
  for (int axis = 0; axis < shape.size(); ++axis) {
    const int64_t size = (*pattern)[axis];
    if (size != -1 && shape[axis] != size && !(size == 0 && node.attributes<ReshapeAttributes>().special_zero))
      return false;
  }
  return true;
}

// Axes of a Reshape's input that turn into some axes of its output. Axes of size 1 belong to no group.
struct AxisGroup {
  Shape from, to;
};

std::vector<AxisGroup> axis_groups(const Shape& from, const Shape& to) {
  std::vector<AxisGroup> groups;
  int64_t taken = 1;
  int64_t given = 1;
  for (int i = 0, j = 0; i < from.size() || j < to.size();) {
    const bool takes = j == to.size() || (i < from.size() && taken <= given);
    const int axis = takes ? i++ : j++;
    const int64_t size = (takes ? from : to)[axis];
    if (size == 1) continue;
    if (taken == given) groups.emplace_back();
    (takes ? groups.back().from : groups.back().to).push_back(axis);
    (takes ? taken : given) *= size;
  }
  return groups;
}

// Axes of size 1 first, then those of each group.
Shape order_of(const std::vector<AxisGroup>& groups, Shape AxisGroup::* side, const Shape& sizes) {
  Shape order;
  for (int axis = 0; axis < sizes.size(); ++axis) {
    if (sizes[axis] == 1) order.push_back(axis);
  }
  for (const AxisGroup& group : groups) std::ranges::copy(group.*side, std::back_inserter(order));
  return order;
}

bool leads_to_convolution(const Value& value, int depth) {
  return std::ranges::any_of(value.uses(), [&](const Use& use) {
    const Node& node = *use.node;
    if (node.is_any_of({"Convolution", "GroupConvolution"})) return true;
    return depth > 0 && node.output_count() == 1 && node.output().shape == value.shape &&
           leads_to_convolution(node.output(), depth - 1);
  });
}

StepSpec same_op(const CpuLowering& lowering, const Node& node) {
  StepSpec step = lowering.portable_step(std::string(node.type()).c_str(), node);
  step.parameters.assign(node.attribute_bytes().begin(), node.attribute_bytes().end());
  return step;
}

}  // namespace

bool lower_convert(CpuLowering& lowering, const Node& node) {
  const bool rounds = node.output().type == ElementType::bf16;
  if (rounds || !is_real_tensor(node.input(0)) || !is_real_tensor(node.output())) return false;
  lowering.store(node.output(), lowering.stored(node.input(0)));
  return true;
}

bool lower_transpose(CpuLowering& lowering, const Node& node) {
  const auto list = lowering.constant_integers(node.input(1));
  if (!is_real_tensor(node.input(0)) || !list) return false;
  Stored form = lowering.stored(node.input(0));
  const int rank = form.order.size();
  Shape moves;
  for (int i = 0; i < rank; ++i) moves.push_back(list->empty() ? rank - 1 - i : normalize_axis((*list)[i], rank));
  for (int64_t& axis : form.order) axis = position_in(moves, axis);
  lowering.store(node.output(), form);
  return true;
}

bool lower_reshape(CpuLowering& lowering, const Node& node) {
  const Value& data = node.input(0);
  if (!is_real_tensor(data)) return false;
  const Stored present = lowering.stored(data);
  if (changes_nothing(lowering, node)) return lowering.store(node.output(), present), true;
  if (!data.shape.is_static() || !node.output().shape.is_static() || element_count(data.shape).max <= 1) return false;
  if (is_plain(present.order) && !present.levels) return false;

  // Whole groups may lie in memory in any order: as they do now, or else as the next convolution wants them.
  const Shape from = data.shape.to_shape();
  const Shape to = node.output().shape.to_shape();
  std::vector<AxisGroup> groups = axis_groups(from, to);
  std::ranges::sort(groups, {}, [&](const AxisGroup& group) { return position_in(present.order, group.from[0]); });
  Shape significant;
  std::ranges::copy_if(present.order, std::back_inserter(significant), [&](int64_t axis) { return from[axis] != 1; });
  const Shape grouped = order_of(groups, &AxisGroup::from, from);
  if (!std::equal(significant.begin(), significant.end(), grouped.end() - significant.size())) {
    const Shape wanted =
        to.size() == 4 && leads_to_convolution(node.output(), 3) ? channels_last(4) : plain_order(to.size());
    std::ranges::sort(groups, {}, [&](const AxisGroup& group) { return position_in(wanted, group.to[0]); });
  }
  const Shape input_order = order_of(groups, &AxisGroup::from, from);
  Stored form =
      has_uniform_levels(present) ? lowering.arranged(data, input_order) : Stored{lowering.reals(data, input_order)};
  form.order = order_of(groups, &AxisGroup::to, to);
  Shape shape;
  for (const int64_t axis : form.order) shape.push_back(to[axis]);
  form.slot = lowering.reshaped(lowering.dense(form.slot, node, from.size()), shape, node);
  lowering.store(node.output(), form);
  return true;
}

bool lower_shape_of(CpuLowering& lowering, const Node& node) {
  if (!is_real_tensor(node.input(0))) return false;
  const Stored form = lowering.stored(node.input(0));
  SlotId sizes = lowering.emit(same_op(lowering, node), {form.slot}, node.output().type);
  if (!is_plain(form.order)) {
    std::vector<int64_t> positions;
    for (int axis = 0; axis < form.order.size(); ++axis) positions.push_back(position_in(form.order, axis));
    ProgramBuilder& builder = lowering.builder();
    sizes = lowering.emit(lowering.portable_step("Gather", node),
                          {sizes, builder.add_constant(Constant::list(positions)),
                           builder.add_constant(Constant::scalar(ElementType::i64, 0))},
                          node.output().type);
  }
  lowering.define(node.output(), sizes);
  return true;
}

bool lower_concat(CpuLowering& lowering, const Node& node) {
  if (!std::ranges::all_of(node.inputs(), [](const Value* input) { return is_real_tensor(*input); })) return false;
  const int rank = node.output().shape.size();
  const int axis = normalize_axis(node.attributes<ConcatAttributes>().axis, rank);
  // The order of the largest input that has left the plain one.
  const auto merit = [&](const Value* input) {
    return std::pair(!is_plain(lowering.stored(*input).order), element_count(input->shape).min);
  };
  const Shape order = lowering.stored(*std::ranges::max(node.inputs(), {}, merit)).order;

  ProgramBuilder& builder = lowering.builder();
  std::vector<Stored> parts;
  for (const Value* input : node.inputs()) parts.push_back(lowering.arranged(*input, order));
  const Dim columns = node.output().shape[axis];
  const bool joins_columns =
      order.back() == axis && columns.is_static() && std::ranges::all_of(node.inputs(), [&](const Value* input) {
        return input->shape[axis].is_static() && input->shape[axis] != 0;
      });
  std::optional<Affine> levels;
  if (joins_columns && std::ranges::all_of(parts, [](const Stored& part) { return part.levels.has_value(); })) {
    levels = {{}, {}};
    for (int i = 0; i < node.input_count(); ++i) {
      for (int64_t j = 0; j < node.input(i).shape[axis].min; ++j) {
        levels->scale.push_back(column(parts[i].levels->scale, j));
        levels->shift.push_back(column(parts[i].levels->shift, j));
      }
    }
    levels = {collapsed(levels->scale), collapsed(levels->shift)};
  }
  StepSpec step = lowering.portable_step("Concat", node, ConcatAttributes{position_in(order, axis)});
  for (int i = 0; i < node.input_count(); ++i)
    step.inputs.push_back(levels ? parts[i].slot : lowering.reals(node.input(i), order));
  const SlotId whole = step.outputs.emplace_back(builder.add_slot(levels ? ElementType::u8 : ElementType::f32));

  // Producers write straight into the whole, unless its rows are too short for that to pay.
  step.only_shapes = step.accepts_strides =
      joins_columns && columns.min >= kPanelColumns &&
      std::ranges::all_of(step.inputs, [&](SlotId slot) { return builder.varies_by_run(slot); }) &&
      std::ranges::any_of(step.inputs, [&](SlotId slot) { return builder.can_become_view(slot); });
  int64_t first_column = 0;
  for (int i = 0; i < node.input_count(); first_column += node.input(i++).shape[axis].min) {
    SlotId& slot = step.inputs[i];
    if (!step.only_shapes) {
      slot = lowering.dense(slot, node, rank);
      continue;
    }
    if (!builder.can_become_view(slot)) slot = lowering.transposed(slot, plain_order(rank), node);
    builder.make_view(slot, whole, first_column, columns.min);
  }
  builder.add_step(std::move(step));
  lowering.store(node.output(), {whole, order, levels});
  return true;
}

bool lower_split(CpuLowering& lowering, const Node& node) {
  const Value& data = node.input(0);
  const auto axes = lowering.constant_integers(node.input(1));
  if (!is_real_tensor(data) || !axes) return false;
  ProgramBuilder& builder = lowering.builder();
  const int rank = data.shape.size();
  const int axis = normalize_axis(axes->at(0), rank);
  const Shape order = lowering.stored(data).order;
  bool makes_views = order.back() == axis && data.shape[axis].is_static();
  for (int i = 0; i < node.output_count(); ++i) {
    makes_views &= node.output(i).shape[axis].is_static() && node.output(i).shape[axis].min >= kPanelColumns / 2;
  }
  StepSpec step = same_op(lowering, node);
  const SlotId whole = lowering.reals(data, order);
  step.only_shapes = step.accepts_strides = makes_views;
  step.inputs = {makes_views ? whole : lowering.dense(whole, node, rank),
                 builder.add_constant(Constant::scalar(ElementType::i64, position_in(order, axis)))};
  if (node.input_count() > 2) step.inputs.push_back(lowering.slot_of(node.input(2)));
  int64_t first_column = 0;
  for (int i = 0; i < node.output_count(); first_column += node.output(i++).shape[axis].min) {
    const SlotId part = step.outputs.emplace_back(builder.add_slot(ElementType::f32));
    if (makes_views) builder.make_view(part, whole, first_column, data.shape[axis].min);
    lowering.store(node.output(i), {part, order});
  }
  builder.add_step(std::move(step));
  return true;
}

// A function of each element alone need not undo its input's order.
bool lower_in_any_order(CpuLowering& lowering, const Node& node) {
  if (node.input_count() != 1 || !is_real_tensor(node.input(0)) ||
      !node.is_any_of({"Erf", "Log", "SoftPlus", "SoftSign", "Floor", "Ceiling", "Round", "Sign", "Sin", "Cos"})) {
    return false;
  }
  const Shape order = lowering.stored(node.input(0)).order;
  const SlotId input = lowering.dense(lowering.reals(node.input(0), order), node, order.size());
  lowering.store(node.output(), {lowering.emit(same_op(lowering, node), {input}), order});
  return true;
}

bool lower_pad(CpuLowering& lowering, const Node& node) {
  const Value& data = node.input(0);
  if (!is_real_tensor(data) || !lowering.constant_of(node.input(1)) || !lowering.constant_of(node.input(2)))
    return false;
  const int rank = data.shape.size();
  const Shape order = lowering.stored(data).order;
  std::vector<SlotId> inputs{lowering.dense(lowering.reals(data, order), node, rank)};
  for (const int side : {1, 2}) {
    const std::vector<int64_t> pads = lowering.constant_of(node.input(side))->integers();
    std::vector<int64_t> moved;
    for (const int64_t axis : order) moved.push_back(pads.at(axis));
    inputs.push_back(lowering.builder().add_constant(Constant::list(moved)));
  }
  if (node.input_count() > 3) inputs.push_back(lowering.slot_as(node.input(3), ElementType::f32));
  lowering.store(node.output(), {lowering.emit(same_op(lowering, node), std::move(inputs)), order});
  return true;
}

}  // namespace ovtrim::cpu
