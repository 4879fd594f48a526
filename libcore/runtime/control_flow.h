// What the steps of control flow and state are given. Lists of any length come as a constant, which is input 0.
#pragma once

#include <algorithm>

#include "libcore/ops/kernel.h"

namespace ovtrim {

// The parts of an axis that a loop visits: `count` of them, the first from index `first` on.
struct Walk {
  int64_t first, count;
};

// `start` and `end` are both included, and count from the back if negative. A part is as long as the stride.
inline Walk walk_along(int64_t size, int64_t start, int64_t end, int64_t stride) {
  if (size == 0) return {0, 0};
  const auto index = [size](int64_t given) {
    return std::clamp<int64_t>(given < 0 ? given + size : given, 0, size - 1);
  };
  const int64_t low = std::min(index(start), index(end));
  const int64_t high = std::max(index(start), index(end));
  return {stride > 0 ? low : high + 1 + stride, std::abs((high - low + 1) / stride)};
}

// A Loop or TensorIterator has a row for each of its body's Parameters, and then one for each output.
struct LoopPort {
  int64_t axis = 0, start = 0, end = 0;
  int64_t stride = 0;        // 0 unless the input is sliced, or the output joins all iterations
  int64_t result = -1;       // that an output shows, or that a back edge brings
  int64_t first_value = -1;  // the Parameter whose first value an output has after no iteration
  Shape empty_shape;         // and failing that, its shape then
};

struct LoopParameters {
  enum Input { kPorts, kTripCount, kCondition, kFirstOperand };  // then an operand for each Parameter

  uint32_t block = 0;
  int32_t counter_parameter = -1;
  int32_t condition_result = -1;  // -1 if the body never stops the loop
};

struct IfParameters {
  // kResults has the result that each output shows, for one branch after the other; likewise the operands.
  enum Input { kResults, kCondition, kFirstOperand };

  uint32_t blocks[2] = {};  // then, else
  uint32_t then_operands = 0;
};

// ReadValue's input is its first value; without one that is zeros of the smallest shape.
struct StateParameters {
  PartialShape shape;
  int64_t variable = 0;
};

// The shape rule of a step that sizes all its outputs as it runs.
template <class Parameters>
void infer_nothing(const Parameters& /*parameters*/, ShapeContext& /*context*/) {}

Shape smallest_shape(const PartialShape& shape);
// Gives an output the shape and the elements of `source`, or zeros if that has no data.
void deliver(const KernelContext& context, int output, const Tensor& source);
// A copy of `source` that lies in `storage`.
Tensor keep(const Tensor& source, Storage& storage);

}  // namespace ovtrim
