#include "libcore/ops/tensor/slicing.h"

#include <bit>

#include "libcore/ops/operands.h"

namespace ovtrim {
namespace {

// Converters write "to the end" as the largest i32 or i64, which must not pass for a bound on a dynamic dimension.
constexpr int64_t kAsGoodAsEndless = int64_t{1} << 30;

uint64_t magnitude(int64_t value) { return value < 0 ? 0 - static_cast<uint64_t>(value) : value; }

int64_t nearest_in(Dim range, int64_t value) { return std::clamp(value, range.min, range.max); }

// The count is monotonic in either end while that keeps its sign, and in the size between the places where an end
// starts to be clamped. So its extremes lie on a small grid.
Dim sliced_size(Dim size, const AxisSlice& slice) {
  OVTRIM_CHECK(slice.step != 0, "a step is 0");
  if (!slice.step.is_static()) return {0, size.max};
  const int64_t step = slice.step.min;
  if (size.is_static() && slice.start.is_static() && slice.stop.is_static()) {
    return slice_positions(size.min, slice.start.min, slice.stop.min, step).count;
  }
  constexpr int64_t kFar = Dim::kInfinity - 1;
  constexpr int64_t kEnds[] = {-kFar, -1, 0, kFar};
  Dim result(Dim::kInfinity, 0);
  for (const int64_t wanted_start : kEnds) {
    for (const int64_t wanted_stop : kEnds) {
      const int64_t start = nearest_in(slice.start, wanted_start);
      const int64_t stop = nearest_in(slice.stop, wanted_stop);
      for (const uint64_t corner : {uint64_t{0}, magnitude(start), magnitude(stop), uint64_t{kFar}}) {
        for (int offset = -1; offset <= 1; ++offset) {
          const int64_t at = nearest_in(size, static_cast<int64_t>(std::min<uint64_t>(corner, kFar)) + offset);
          result = hull(result, slice_positions(at, start, stop, step).count);
        }
      }
    }
  }
  if (!size.is_bounded() && magnitude(result.max) > kAsGoodAsEndless / magnitude(step)) result.max = Dim::kInfinity;
  return result;
}

void check_lengths(const PartialShape& starts, const PartialShape& stops, const PartialShape& steps) {
  OVTRIM_CHECK(starts.size() == stops.size() && starts.size() == steps.size(),
               "it has %d starts, %d stops and %d steps, but needs as many of each", starts.size(), stops.size(),
               steps.size());
}

}  // namespace

SlicePositions slice_positions(int64_t size, int64_t start, int64_t stop, int64_t step) {
  if (size == 0) return {};
  const int64_t backwards = step < 0;
  const int64_t first = nearest_in({0, size - backwards}, start < 0 ? start + size : start);
  const int64_t end = nearest_in({-backwards, size}, stop < 0 ? stop + size : stop);
  if (backwards ? first <= end : end <= first) return {};
  return {first, static_cast<int64_t>((magnitude(end - first) - 1) / magnitude(step)) + 1};
}

SlicePlan plan_slice(const PartialShape& input, const PartialShape& starts, const PartialShape& stops,
                     const PartialShape& steps, const Shape& axes) {
  check_lengths(starts, stops, steps);
  OVTRIM_CHECK(axes.size() == starts.size(), "it has %d axes for %d starts", axes.size(), starts.size());
  SlicePlan plan{.output = input};
  AxisSet seen = 0;
  for (int i = 0; i < axes.size(); ++i) {
    const int axis = normalize_axis(axes[i], input.size());
    OVTRIM_CHECK(!has_axis(seen, axis), "an axis is listed twice");
    seen |= 1U << axis;
    plan.axes[axis] = {starts[i], stops[i], steps[i]};
    plan.output[axis] = sliced_size(input[axis], plan.axes[axis]);
  }
  return plan;
}

SlicePlan plan_strided_slice(const StridedSliceAttributes& masks, const PartialShape& input, const PartialShape& starts,
                             const PartialShape& stops, const PartialShape& steps) {
  check_lengths(starts, stops, steps);
  const uint32_t items = (1U << starts.size()) - 1;
  const uint32_t ellipsis = masks.ellipsis_mask & items;
  const int unnamed_axes = input.size() - std::popcount(items & ~ellipsis & ~masks.new_axis_mask);
  OVTRIM_CHECK((ellipsis & (ellipsis - 1)) == 0, "it has more than one ellipsis");
  OVTRIM_CHECK(unnamed_axes >= 0, "it slices more axes than the shape %s has", to_string(input).c_str());
  SlicePlan plan;
  int axis = 0;
  for (int i = 0; i < starts.size(); ++i) {
    if (has_axis(ellipsis, i)) {
      append(plan.output, input, axis, axis + unnamed_axes);
      axis += unnamed_axes;
      continue;
    }
    if (has_axis(masks.new_axis_mask, i)) {
      plan.output.push_back(1);
      continue;
    }
    AxisSlice& slice = plan.axes[axis];
    const Dim size = input[axis++];
    const bool from_the_edge = has_axis(masks.begin_mask, i);
    if (has_axis(masks.shrink_axis_mask, i)) {
      slice.start = from_the_edge ? 0 : starts[i];
      if (!slice.start.is_static()) continue;
      const int64_t index = normalize_index(slice.start.min, size.max);
      slice = {index, index + 1, 1};
      continue;
    }
    const bool backwards = steps[i].max < 0;
    slice = {starts[i], stops[i], steps[i]};
    if (from_the_edge) slice.start = backwards ? -1 : 0;
    if (has_axis(masks.end_mask, i)) slice.stop = backwards ? INT64_MIN : INT64_MAX;
    plan.output.push_back(sliced_size(size, slice));
  }
  append(plan.output, input, axis);
  return plan;
}

}  // namespace ovtrim
