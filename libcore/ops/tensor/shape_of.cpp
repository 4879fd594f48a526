#include "libcore/ops/op.h"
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
    const ElementType type = attributes.output_type;
    OVTRIM_CHECK(type == ElementType::i32 || type == ElementType::i64, "output_type must be i32 or i64");
    context.set_type(0, type);
    context.set_shape(0, {context.has_rank(0) ? Dim(context.shape(0).size()) : Dim::dynamic()});
  }

  static void run(const Attributes& /*attributes*/, const KernelContext& context) {
    const Shape& shape = context.input(0).shape;
    const Tensor& output = context.output(0);
    if (output.type == ElementType::i32) {
      std::copy(shape.begin(), shape.end(), output.as<int32_t>());
    } else {
      std::copy(shape.begin(), shape.end(), output.as<int64_t>());
    }
  }
};

}  // namespace

OVTRIM_DEFINE_OP(ShapeOf, ANY, ShapeOf);

}  // namespace ovtrim
