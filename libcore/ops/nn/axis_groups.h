// Ops that normalise a tensor work on groups: the elements that differ only along some axes.
#pragma once

#include "libcore/ops/operands.h"

namespace ovtrim {

// Checks an input that lists axes of input 0, as far as it is known.
void check_axes_input(const ShapeContext& context, int input);

// Its elements are source[offset], and go to target[offset], for each of the offsets.
struct AxisGroup {
  int64_t index;
  const float* source;
  float* target;
  std::span<const int64_t> offsets;
};

// Visits, in parallel, the groups of input 0 and output 0, both seen as `shape`. Uses the scratch memory.
void for_each_group(const KernelContext& context, const Shape& shape, AxisSet axes,
                    FunctionRef<void(const AxisGroup&)> visit);

}  // namespace ovtrim
