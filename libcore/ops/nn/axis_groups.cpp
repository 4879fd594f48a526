#include "libcore/ops/nn/axis_groups.h"

namespace ovtrim {
namespace {

// Of the element that is number `index` among those whose coordinates are zero outside `axes`.
int64_t offset_along(const Shape& shape, AxisSet axes, int64_t index) {
  int64_t offset = 0;
  int64_t stride = 1;
  for (int axis = shape.size() - 1; axis >= 0 && index > 0; stride *= shape[axis--]) {
    if (!has_axis(axes, axis)) continue;
    offset += index % shape[axis] * stride;
    index /= shape[axis];
  }
  return offset;
}

}  // namespace

void check_axes_input(const ShapeContext& context, int input) {
  if (const Tensor* axes = context.value(input)) axis_set_of(*axes, context.shape(0).size());
}

void for_each_group(const KernelContext& context, const Shape& shape, AxisSet axes,
                    FunctionRef<void(const AxisGroup&)> visit) {
  int64_t members = 1;
  for (int axis = 0; axis < shape.size(); ++axis) members *= has_axis(axes, axis) ? shape[axis] : 1;
  const std::span offsets(context.scratch<int64_t>(members), members);
  for (int64_t i = 0; i < members; ++i) offsets[i] = offset_along(shape, axes, i);
  const float* source = context.input(0).as<float>();
  auto* target = context.output(0).as<float>();
  context.parallel_ranges(element_count(shape) / members, 4 * members, [&](int64_t begin, int64_t end) {
    for (int64_t group = begin; group < end; ++group) {
      const int64_t first = offset_along(shape, ~axes, group);
      visit({group, source + first, target + first, offsets});
    }
  });
}

}  // namespace ovtrim
