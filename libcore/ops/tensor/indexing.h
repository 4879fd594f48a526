// What the Gather and Scatter families share.
#pragma once

#include "libcore/ops/operands.h"
#include "libcore/ops/strided.h"

namespace ovtrim {

// Indices that name single elements along `axis` have the data's rank, and are no larger along the other axes.
inline void check_element_indices(const PartialShape& data, const PartialShape& indices, int axis) {
  bool fits = data.size() == indices.size();
  for (int other = 0; other < data.size() && fits; ++other) {
    fits = other == axis || indices[other].min <= data[other].max;
  }
  OVTRIM_CHECK(fits, "indices of shape %s do not fit data of shape %s", to_string(indices).c_str(),
               to_string(data).c_str());
}

// For each of such indices, the element of `data` that it would name if it were 0.
inline StridedView elements_at_index_zero(const Tensor& data, const Shape& indices, int axis) {
  StridedView view = data;
  view.shape = indices;
  view.strides[axis] = 0;
  return view;
}

// Where the elements of one operand of a row lie in its view, counted in elements.
struct Offsets {
  Offsets(const StridedView& view, const StridedRow& row, int operand)
      : first((row.data[operand] - view.data) / view.element_bytes), step(row.strides[operand] / view.element_bytes) {}
  int64_t operator[](int64_t index) const { return first + index * step; }

  int64_t first, step;
};

// Row `item` of `indices` holds coordinates along the data's axes from `first_axis` on. Gives the number of the slice
// that they name within `batch`, counted over the whole data.
inline int64_t slice_named_by(const Tensor& indices, int64_t item, const Shape& data, int first_axis, int64_t batch) {
  const int64_t depth = indices.shape.back();
  int64_t slice = batch;
  for (int64_t i = 0; i < depth; ++i) {
    const int64_t size = data[first_axis + i];
    slice = slice * size + normalize_index(index_at(indices, item * depth + i), size);
  }
  return slice;
}

}  // namespace ovtrim
