// The one loop nest that element-wise ops, reductions and data movers share. An op describes its operands as views, and
// gives a function for one row.
#pragma once

#include "libcore/ops/kernel.h"

namespace ovtrim {

// Elements that lie a fixed number of bytes apart along each axis. The distance may be zero or negative.
struct StridedView {
  StridedView() = default;
  StridedView(const Tensor& tensor);  // NOLINT(google-explicit-constructor)
  // The tensor's elements in another shape.
  StridedView(const Tensor& tensor, const Shape& dense_shape);

  // `count` positions along `axis`, the first of them at `start`.
  StridedView sliced(int axis, int64_t start, int64_t count, int64_t step = 1) const;
  // Axis i of the result is axis order[i] of this view.
  StridedView permuted(const Shape& order) const;

  std::byte* data = nullptr;
  int64_t element_bytes = 0;
  Shape shape;
  Shape strides;
};

// One operand's part of a row.
template <class T>
struct Lane {
  std::byte* data;
  int64_t stride;

  T& operator[](int64_t index) const { return *reinterpret_cast<T*>(data + index * stride); }
  bool is_dense() const { return stride == sizeof(T); }
};

struct StridedRow {
  static constexpr int kMaxOperands = 6;

  template <class T>
  Lane<T> lane(int operand) const {
    return {data[operand], strides[operand]};
  }

  int64_t count;
  std::byte* data[kMaxOperands];
  int64_t strides[kMaxOperands];
};

using RowFunction = FunctionRef<void(const StridedRow&)>;

// Covers the NumPy broadcast of the operands' shapes, which the caller has validated, with rows that are as long as
// possible, on several threads. Operand 0 is the one that is written. Where it is broadcast, as in a reduction, one
// thread makes all visits to an element, in an order that depends on shapes alone.
void for_each_row(const KernelContext& context, std::span<const StridedView> operands, RowFunction body);

// `source` is broadcast to `target`.
void copy_view(const KernelContext& context, const StridedView& target, const StridedView& source);
// The kernel of ops that leave the bytes of input 0 as they are.
void copy_input(const KernelContext& context);
// As memcpy, but quick on single elements, and defined for empty tensors.
void copy_bytes(std::byte* target, const std::byte* source, int64_t bytes);
void fill_with_zeros(const Tensor& tensor);

}  // namespace ovtrim
