// What Slice and StridedSlice select along each axis.
#pragma once

#include "libcore/base/partial_shape.h"
#include "libcore/ops/tensor/attributes.h"

namespace ovtrim {

struct SlicePositions {
  int64_t first = 0;
  int64_t count = 0;
};

// Negative ends count from `size`, and ends that lie outside are clamped. `step` is not 0.
SlicePositions slice_positions(int64_t size, int64_t start, int64_t stop, int64_t step);

struct AxisSlice {
  Dim start = 0;
  Dim stop = Dim::kInfinity;
  Dim step = 1;
};

struct SlicePlan {
  AxisSlice axes[kMaxRank];  // for each axis of the input
  PartialShape output;
};

// The lists are the op's inputs, as intervals.
SlicePlan plan_slice(const PartialShape& input, const PartialShape& starts, const PartialShape& stops,
                     const PartialShape& steps, const Shape& axes);
SlicePlan plan_strided_slice(const StridedSliceAttributes& masks, const PartialShape& input, const PartialShape& starts,
                             const PartialShape& stops, const PartialShape& steps);

}  // namespace ovtrim
