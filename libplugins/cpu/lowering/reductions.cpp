// Pooling, resizing, normalisation, means and softmax.
#include <bit>

#include "libcore/ops/math/attributes.h"
#include "libcore/ops/nn/window.h"
#include "libcore/ops/vision/interpolate.h"
#include "libplugins/cpu/lowering/layer_plan.h"

namespace ovtrim::cpu {
namespace {

// As a bit_set; nothing unless the axes are constant.
std::optional<uint32_t> axes_of(const CpuLowering& lowering, const Value& axes, int rank) {
  const auto list = lowering.constant_integers(axes);
  if (!list) return std::nullopt;
  uint32_t set = 0;
  for (const int64_t axis : *list) set |= bit_set(normalize_axis(axis, rank));
  return set;
}

uint32_t axes_from(int first, int rank) { return bit_set(rank) - bit_set(std::min(first, rank)); }

}  // namespace

bool lower_pool(CpuLowering& lowering, const Node& node) {
  const auto& attributes = node.attributes<PoolAttributes>();
  const std::optional<Window> window = window_of(attributes.window, attributes.kernel);
  if (!window || !is_real_tensor(node.input(0)) || (node.output_count() > 1 && !node.output(1).uses().empty()))
    return false;
  const Shape order = channels_last(window->rank + 2);
  Stored form = lowering.arranged(node.input(0), order);
  // A maximum can be taken of levels if they rise with the reals.
  if (form.levels && (node.is("AvgPool") || !always_meets_input(*window) || std::ranges::min(form.levels->scale) < 0))
    form = {lowering.reals(node.input(0), order), order};
  form.slot = lowering.emit(
      lowering.tuned_step("pool", node, PoolParameters{*window, node.is("AvgPool"), !divides_by_kernel(attributes)}),
      {form.slot}, lowering.builder().type_of(form.slot));
  lowering.store(node.output(), form);
  return true;
}

bool lower_interpolate(CpuLowering& lowering, const Node& node) {
  const Value& data = node.input(0);
  if (!is_real_tensor(data) || data.shape.size() != 4) return false;
  const InterpolateAttributes attributes = with_resolved_modes(node.attributes<InterpolateAttributes>(), 4);
  const auto is_zero = [](int64_t pad) { return pad == 0; };
  if ((attributes.mode != InterpolateMode::nearest && attributes.mode != InterpolateMode::linear_onnx) ||
      !std::ranges::all_of(attributes.pads_begin, is_zero) || !std::ranges::all_of(attributes.pads_end, is_zero)) {
    return false;
  }
  // The batch and the channels must stay as they are: they are not listed, or their sizes and scales show it.
  const std::optional<uint32_t> axes = attributes.version > 1 && node.input_count() > attributes.axes_input()
                                           ? axes_of(lowering, node.input(attributes.axes_input()), 4)
                                           : std::nullopt;
  for (const int axis : {0, 1}) {
    if (axes && !(*axes & bit_set(axis))) continue;
    if (!data.shape[axis].is_static() || node.output().shape[axis] != data.shape[axis]) return false;
    if (attributes.target == InterpolateTarget::scales) {
      const Constant* scales = lowering.constant_of(node.input(attributes.target_input()));
      if (!scales || scales->size() != 4 || scales->floats()[axis] != 1) return false;
    }
  }
  StepSpec step = lowering.tuned_step("resize", node, attributes);
  step.traits.shape_inputs = node.traits().shape_inputs;
  std::vector<SlotId> inputs{lowering.reals(data, channels_last(4))};
  for (int i = 1; i < node.input_count(); ++i)
    inputs.push_back(lowering.slot_as(node.input(i), arithmetic_type(node.input(i).type)));
  lowering.store(node.output(), {lowering.emit(std::move(step), std::move(inputs)), channels_last(4)});
  return true;
}

bool lower_normalization(CpuLowering& lowering, const Node& node) {
  const Value& data = node.input(0);
  const int rank = data.shape.size();
  if (!is_real_tensor(data) || rank == 0) return false;
  const bool has_channels =
      rank > 2 && data.shape[1].is_static() && data.shape[1].min > 0 && data.shape[1].min <= INT32_MAX;
  NormalizeParameters parameters;
  Shape order = lowering.stored(data).order;
  std::optional<Affine> affine;
  if (node.is("GroupNormalization")) {
    if (!has_channels || !lowering.is_constant(node.input(1)) || !lowering.is_constant(node.input(2))) return false;
    const auto [groups, epsilon] = node.attributes<GroupNormalizationAttributes>();
    parameters = {.groups = static_cast<int32_t>(groups), .eps = static_cast<float>(epsilon)};
    affine = {lowering.evaluated(node.input(1)).floats(), lowering.evaluated(node.input(2)).floats()};
  } else {
    const auto& attributes = node.attributes<MvnAttributes>();
    parameters = {
        .eps = attributes.eps, .eps_mode = attributes.eps_mode, .normalize_variance = attributes.normalize_variance};
    const std::optional<uint32_t> axes = attributes.has_axes_input
                                             ? axes_of(lowering, node.input(1), rank)
                                             : axes_from(attributes.across_channels ? 1 : 2, rank);
    if (axes == bit_set(order.back())) {
      // Rows, as they lie.
    } else if (has_channels && (axes == axes_from(1, rank) || axes == axes_from(2, rank))) {
      parameters.groups = axes == axes_from(1, rank) ? 1 : static_cast<int32_t>(data.shape[1].min);
    } else if (axes == bit_set(rank - 1)) {
      order = plain_order(rank);
    } else {
      return false;
    }
  }
  if (parameters.groups > 0) order = channels_last(rank);
  const SlotId input = lowering.reals(data, order);
  ChainBuilder chain(lowering, node.output(), order);
  if (affine) chain.start_with(*affine);
  chain.extend();
  chain.emit(parameters.groups > 0 ? "normalize_groups" : "normalize_rows", node, parameters, {input});
  return true;
}

bool lower_mean(CpuLowering& lowering, const Node& node) {
  const Value& data = node.input(0);
  if (!is_real_tensor(data) || data.shape.size() < 2) return false;
  const std::optional<uint32_t> axes = axes_of(lowering, node.input(1), data.shape.size());
  if (!axes || *axes == 0) return false;
  // The axes must lie side by side in memory, right before the last.
  const Stored form = lowering.stored(data);
  const bool keep_dims = node.attributes<ReduceAttributes>().keep_dims;
  const int first_axis = form.order.size() - 1 - std::popcount(*axes);
  Shape order;
  for (int i = 0; i < form.order.size(); ++i) {
    const int64_t axis = form.order[i];
    const bool is_reduced = *axes & bit_set(axis);
    if (is_reduced != (i >= first_axis && i + 1 < form.order.size())) return false;
    if (keep_dims || !is_reduced) order.push_back(keep_dims ? axis : axis - std::popcount(*axes & (bit_set(axis) - 1)));
  }
  ChainBuilder chain(lowering, node.output(), order);
  if (form.levels) chain.start_with(*form.levels);
  chain.extend();
  chain.emit("mean", node, MeanParameters{first_axis, keep_dims}, {form.slot});
  return true;
}

bool lower_softmax(CpuLowering& lowering, const Node& node) {
  const Value& data = node.input(0);
  if (!is_real_tensor(data) || data.shape.empty()) return false;
  const int rank = data.shape.size();
  // A result that leaves the model is reordered anyway, and a few classes are faster once it has been.
  const Node* consumer = node.output().sole_consumer();
  const Shape order = consumer && consumer->is("Result") ? plain_order(rank) : lowering.stored(data).order;
  const int axis = position_in(order, normalize_axis(node.attributes<SoftmaxAttributes>().axis, rank));
  StepSpec step = lowering.tuned_step("softmax", node, SoftmaxAttributes{axis});
  step.accepts_strides = false;
  lowering.store(node.output(),
                 {lowering.emit(std::move(step), {lowering.dense(lowering.reals(data, order), node, rank)}), order});
  return true;
}

}  // namespace ovtrim::cpu
