// Reading and checking what many ops take beside their data: axes, sizes and indices.
#pragma once

#include "libcore/ops/kernel.h"

namespace ovtrim {

// The elements of a tensor with an item for each axis, or fewer.
Shape list_of(const Tensor& tensor);
// The same for a shape input, as intervals.
PartialShape list_of(const ShapeContext& context, int input);
// As above, for sizes: fails on one that is negative.
PartialShape sizes_of(const ShapeContext& context, int input);
// The same for a shape input that holds one size.
Dim size_in(const ShapeContext& context, int input);

// A set of axes; bit i is axis i.
using AxisSet = uint32_t;
AxisSet axis_set_of(const Tensor& axes, int rank);
constexpr bool has_axis(AxisSet axes, int axis) { return (axes >> axis & 1U) != 0; }
// The single axis that `tensor` holds, counted from the front.
int axis_of(const Tensor& tensor, int rank);

// The size of each part. Fails unless `whole` can be cut into that many equal ones.
Dim divide_evenly(Dim whole, int64_t parts);
// The dimensions of `from` in [first, last) go to the end of `shape`.
void append(PartialShape& shape, const PartialShape& from, int first = 0, int last = kMaxRank);
// Fails unless NumPy's rule stretches `from` to `to`. Gives what is then known of `to`.
PartialShape broadcast_one_way(const PartialShape& from, const PartialShape& to);

// For ops that move elements.
void check_same_type(const ShapeContext& context, int first, int second);
// For typed kernels, which get all inputs in their arithmetic_type().
void check_same_arithmetic(const ShapeContext& context, int first, int second);
void check_one_element(const ShapeContext& context, int input);
void check_integers(const ShapeContext& context, int input);
// Fails unless `type` is i32 or i64.
void set_index_type(ShapeContext& context, int output, ElementType type);

// `index` is within the tensor, which holds integers of any type.
inline int64_t index_at(const Tensor& indices, int64_t index) {
  if (indices.type == ElementType::i64) return static_cast<const int64_t*>(indices.data)[index];
  if (indices.type == ElementType::i32) return static_cast<const int32_t*>(indices.data)[index];
  return indices.integer(index);
}

// For an output that got its type from set_index_type().
void store_index(const Tensor& indices, int64_t index, int64_t value);

// Maps an index in [-size, size) to [0, size), and fails on any other.
int64_t normalize_index(int64_t index, int64_t size);

// A shape as the element counts before, along and after one axis.
struct AroundAxis {
  AroundAxis(const Shape& shape, int axis);
  int64_t outer, size, inner;
};

}  // namespace ovtrim
