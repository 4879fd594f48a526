#include <bit>

#include "libcore/ops/op.h"
#include "libcore/ops/operands.h"
#include "libcore/ops/strided.h"
#include "libcore/ops/tensor/slicing.h"

namespace ovtrim {
namespace {

StridedView selected(const Tensor& tensor, const SlicePlan& plan) {
  StridedView view = tensor;
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    const auto& [start, stop, step] = plan.axes[axis];
    const SlicePositions positions = slice_positions(tensor.shape[axis], start.min, stop.min, step.min);
    view = view.sliced(axis, positions.first, positions.count, step.min);
  }
  return view;
}

void copy_selection(const KernelContext& context, const SlicePlan& plan) {
  const StridedView source = selected(context.input(0), plan);
  copy_view(context, {context.output(0), source.shape}, source);
}

Shape leading_axes(int count) {
  Shape axes;
  while (axes.size() < count) axes.push_back(axes.size());
  return axes;
}

// From input `first` on come the starts, stops, steps and, optionally, axes.
PartialShape sliced_shape(const ShapeContext& context, int first) {
  PartialShape input = context.shape(0, 1, kMaxRank);
  const bool has_axes = context.input_count() > first + 3;
  bool is_known = !has_axes || context.value(first + 3);
  for (int i = first; i < first + 3; ++i) is_known &= context.has_rank(i) && context.shape(i).is_static();
  if (!is_known) {
    for (Dim& dim : input) dim.min = 0;
    return input;
  }
  const PartialShape starts = list_of(context, first);
  const Shape axes = has_axes ? list_of(*context.value(first + 3)) : leading_axes(starts.size());
  return plan_slice(input, starts, list_of(context, first + 1), list_of(context, first + 2), axes).output;
}

SlicePlan slice_plan(const KernelContext& context, int first) {
  const Shape starts = list_of(context.input(first));
  const Shape axes =
      context.input_count() > first + 3 ? list_of(context.input(first + 3)) : leading_axes(starts.size());
  return plan_slice(context.input(0).shape, starts, list_of(context.input(first + 1)),
                    list_of(context.input(first + 2)), axes);
}

struct Slice : Op {
  static constexpr OpTraits kTraits{.shape_inputs = bit_set(1, 2, 3, 4)};

  static void infer(const Attributes& /*attributes*/, ShapeContext& context) {
    context.set_shape(0, sliced_shape(context, 1));
  }

  static void run(const Attributes& /*attributes*/, const KernelContext& context) {
    copy_selection(context, slice_plan(context, 1));
  }
};

struct SliceScatter : Op {
  static constexpr OpTraits kTraits{.shape_inputs = bit_set(2, 3, 4, 5)};

  static void infer(const Attributes& /*attributes*/, ShapeContext& context) {
    check_same_type(context, 0, 1);
    context.set_shape(0, context.shape(0));
    merge(sliced_shape(context, 2), context.shape(1));
  }

  static void run(const Attributes& /*attributes*/, const KernelContext& context) {
    copy_input(context);
    copy_view(context, selected(context.output(0), slice_plan(context, 2)), context.input(1));
  }
};

struct StridedSlice : Op {
  using Attributes = StridedSliceAttributes;
  static constexpr OpTraits kTraits{.shape_inputs = bit_set(1, 2, 3)};

  static void bind_mask(AttributeVisitor& visit, const char* name, uint32_t& mask, int length) {
    std::vector<int64_t> flags(length);
    for (int i = 0; i < length; ++i) flags[i] = mask >> i & 1U;
    visit(name, flags);
    mask = 0;
    for (size_t i = 0; i < std::min<size_t>(flags.size(), kMaxRank); ++i) mask |= (flags[i] ? 1U : 0U) << i;
  }

  static void bind(Attributes& masks, AttributeVisitor& visit) {
    // OpenVINO wants the lists equally long.
    const auto length = static_cast<int>(std::bit_width(masks.begin_mask | masks.end_mask | masks.new_axis_mask |
                                                        masks.shrink_axis_mask | masks.ellipsis_mask | 1U));
    bind_mask(visit, "begin_mask", masks.begin_mask, length);
    bind_mask(visit, "end_mask", masks.end_mask, length);
    // It also takes an empty list for zeros here, which keeps files short.
    bind_mask(visit, "new_axis_mask", masks.new_axis_mask, masks.new_axis_mask ? length : 0);
    bind_mask(visit, "shrink_axis_mask", masks.shrink_axis_mask, masks.shrink_axis_mask ? length : 0);
    bind_mask(visit, "ellipsis_mask", masks.ellipsis_mask, masks.ellipsis_mask ? length : 0);
  }

  static void infer(const Attributes& masks, ShapeContext& context) {
    const PartialShape starts = list_of(context, 1);
    const PartialShape steps = context.input_count() > 3 ? list_of(context, 3) : PartialShape(starts.size(), 1);
    context.set_shape(0, plan_strided_slice(masks, context.shape(0), starts, list_of(context, 2), steps).output);
  }

  static void run(const Attributes& masks, const KernelContext& context) {
    const Shape starts = list_of(context.input(1));
    const Shape steps = context.input_count() > 3 ? list_of(context.input(3)) : Shape(starts.size(), 1);
    copy_selection(context,
                   plan_strided_slice(masks, context.input(0).shape, starts, list_of(context.input(2)), steps));
  }
};

}  // namespace

OVTRIM_DEFINE_OP(Slice, ANY, Slice);
OVTRIM_DEFINE_OP(SliceScatter, ANY, SliceScatter);
OVTRIM_DEFINE_OP(StridedSlice, ANY, StridedSlice);

}  // namespace ovtrim
