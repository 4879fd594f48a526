#include "libcore/ops/op.h"
#include "libcore/ops/operands.h"
#include "libcore/ops/tensor/attributes.h"

namespace ovtrim {
namespace {

struct ShapeOf : Op {
  using Attributes = ShapeOfAttributes;
  static constexpr OpTraits kTraits{.reads_only_shapes = true};

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    if (visit.version() >= 3) visit("output_type", attributes.output_type);
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    set_index_type(context, 0, attributes.output_type);
    context.set_shape(0, {context.has_rank(0) ? Dim(context.shape(0).size()) : Dim::dynamic()});
  }

  static void run(const Attributes& /*attributes*/, const KernelContext& context) {
    const Shape& shape = context.input(0).shape;
    for (int axis = 0; axis < shape.size(); ++axis) store_index(context.output(0), axis, shape[axis]);
  }
};

}  // namespace

OVTRIM_DEFINE_OP(ShapeOf, ANY, ShapeOf);

}  // namespace ovtrim
