// What element-wise ops have in common: shape rules, and loops that take a formula.
#pragma once

#include "libcore/ops/math/attributes.h"
#include "libcore/ops/op.h"
#include "libcore/ops/strided.h"

namespace ovtrim {

// Output 0 has the shape of input 0.
void infer_same_shape(ShapeContext& context);

template <class OpAttributes = Op::Attributes>
struct UnaryOp : Op {
  using Attributes = OpAttributes;
  static void infer(const Attributes& /*attributes*/, ShapeContext& context) { infer_same_shape(context); }
};

// Covers output 0 and input 0, which are operands 0 and 1.
void for_each_unary_row(const KernelContext& context, RowFunction body);

template <class T, class Result = T>
void map_elements(const KernelContext& context, auto formula) {
  for_each_unary_row(context, [formula](const StridedRow& row) {
    const Lane<Result> output = row.lane<Result>(0);
    const Lane<T> input = row.lane<T>(1);
    for (int64_t i = 0, count = row.count; i < count; ++i) output[i] = formula(input[i]);
  });
}

void bind_broadcast(BinaryAttributes& attributes, AttributeVisitor& visit);
// Broadcasts the first `count` inputs to the shape of output 0. The pdpd rule lays them along input `base`.
void infer_broadcast(const BinaryAttributes& attributes, ShapeContext& context, int count, int base = 0);
// Covers output 0, which is operand 0, and the inputs that infer_broadcast() was given.
void for_each_broadcast_row(const BinaryAttributes& attributes, const KernelContext& context, int count,
                            RowFunction body, int base = 0);

template <class T, class Result, auto Formula>
constexpr auto kBinaryRow = [](const StridedRow& row) {
  const Lane<Result> output = row.lane<Result>(0);
  const Lane<T> a = row.lane<T>(1);
  const Lane<T> b = row.lane<T>(2);
  for (int64_t i = 0, count = row.count; i < count; ++i) output[i] = static_cast<Result>(Formula(a[i], b[i]));
};

}  // namespace ovtrim
