#include "libcore/ops/math/elementwise.h"

namespace ovtrim {
namespace {

// The pdpd rule as NumPy's: axes of size 1 are added or dropped at the end of `shape`.
PartialShape laid_along(PartialShape shape, int rank, int first_axis) {
  OVTRIM_CHECK(first_axis >= -1 && first_axis <= rank && shape.size() <= rank,
               "the shape %s cannot be laid along rank %d from axis %d", to_string(shape).c_str(), rank, first_axis);
  if (first_axis == -1) return shape;
  for (int axis = rank - first_axis; axis < shape.size(); ++axis) merge(shape[axis], 1);
  shape.resize(rank - first_axis, 1);
  return shape;
}

}  // namespace

void infer_same_shape(ShapeContext& context) { context.set_shape(0, context.shape(0)); }

void for_each_unary_row(const KernelContext& context, RowFunction body) {
  const StridedView operands[] = {context.output(0), context.input(0)};
  for_each_row(context, operands, body);
}

void bind_broadcast(BinaryAttributes& attributes, AttributeVisitor& visit) {
  visit("auto_broadcast", attributes.auto_broadcast, {"none", "numpy", "pdpd", "explicit"});
  if (attributes.auto_broadcast > AutoBroadcast::pdpd) attributes.auto_broadcast = AutoBroadcast::none;
  if (attributes.auto_broadcast != AutoBroadcast::pdpd) return;
  int64_t axis = attributes.broadcast_axis;
  visit("auto_broadcast.auto_broadcast_axis", axis);
  OVTRIM_CHECK(axis >= -1 && axis <= kMaxRank, "the broadcast axis %ld is out of range", axis);
  attributes.broadcast_axis = static_cast<int16_t>(axis);
}

void infer_broadcast(const BinaryAttributes& attributes, ShapeContext& context, int count, int base) {
  PartialShape shape = context.shape(base);
  for (int i = 0; i < count; ++i) {
    if (i == base) continue;
    const PartialShape& other = context.shape(i);
    switch (attributes.auto_broadcast) {
      case AutoBroadcast::none: shape = merge(shape, other); break;
      case AutoBroadcast::pdpd:
        shape = broadcast(shape, laid_along(other, shape.size(), attributes.broadcast_axis));
        break;
      default: shape = broadcast(shape, other);
    }
  }
  context.set_shape(0, shape);
}

void for_each_broadcast_row(const BinaryAttributes& attributes, const KernelContext& context, int count,
                            RowFunction body, int base) {
  const Tensor& output = context.output(0);
  StridedView operands[StridedRow::kMaxOperands] = {output};
  for (int i = 0; i < count; ++i) {
    Shape shape = context.input(i).shape;
    if (attributes.auto_broadcast == AutoBroadcast::pdpd && attributes.broadcast_axis >= 0 && i != base) {
      shape.resize(output.rank() - attributes.broadcast_axis, 1);
    }
    operands[i + 1] = {context.input(i), shape};
  }
  for_each_row(context, std::span(operands, count + 1), body);
}

}  // namespace ovtrim
