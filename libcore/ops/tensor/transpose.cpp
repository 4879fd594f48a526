#include "libcore/ops/op.h"
#include "libcore/ops/operands.h"
#include "libcore/ops/strided.h"

namespace ovtrim {
namespace {

struct Transpose : Op {
  static constexpr OpTraits kTraits{.shape_inputs = bit_set(1)};

  // An empty list reverses the axes.
  static Shape order_of(const Tensor& list, int rank) {
    Shape order = list_of(list);
    if (order.empty()) {
      for (int axis = rank - 1; axis >= 0; --axis) order.push_back(axis);
    }
    AxisSet seen = 0;
    for (const int64_t axis : order) seen |= axis >= 0 && axis < rank ? 1U << axis : 0;
    OVTRIM_CHECK(order.size() == rank && seen + 1 == 1U << rank, "%s is no order for %d axes", to_string(order).c_str(),
                 rank);
    return order;
  }

  static void infer(const Attributes& /*attributes*/, ShapeContext& context) {
    const Tensor* list = context.value(1);
    const bool list_gives_rank = !context.has_rank(0) && list && list->size() > 0;
    const PartialShape input = list_gives_rank ? PartialShape::dynamic(list->size()) : context.shape(0);
    PartialShape shape = PartialShape::dynamic(input.size());
    if (list) {
      const Shape order = order_of(*list, input.size());
      for (int axis = 0; axis < order.size(); ++axis) shape[axis] = input[order[axis]];
    }
    context.set_shape(0, shape);
  }

  static void run(const Attributes& /*attributes*/, const KernelContext& context) {
    const Tensor& input = context.input(0);
    copy_view(context, context.output(0), StridedView(input).permuted(order_of(context.input(1), input.rank())));
  }
};

}  // namespace

OVTRIM_DEFINE_OP(Transpose, ANY, Transpose);

}  // namespace ovtrim
