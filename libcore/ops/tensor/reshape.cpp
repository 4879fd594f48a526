// Ops that give the same elements another shape.
#include "libcore/ops/op.h"
#include "libcore/ops/operands.h"
#include "libcore/ops/strided.h"
#include "libcore/ops/tensor/attributes.h"

namespace ovtrim {
namespace {

template <class OpAttributes = Op::Attributes>
struct ViewOp : Op {
  using Attributes = OpAttributes;
  static constexpr OpTraits kTraits{.shape_inputs = bit_set(1), .is_view = true};

  static void run(const Attributes& /*attributes*/, const KernelContext& context) { copy_input(context); }
};

struct Identity : ViewOp<> {
  static constexpr OpTraits kTraits{.is_view = true};

  static void infer(const Attributes& /*attributes*/, ShapeContext& context) { context.set_shape(0, context.shape(0)); }
};

// The size that, times `others`, gives `total`.
Dim missing_factor(Dim total, Dim others) {
  if (others.max == 0) return 0;
  const int64_t least = others.is_bounded() ? total.min / others.max : std::min<int64_t>(total.min, 1);
  return {least, floor_div(total, std::max<int64_t>(others.min, 1)).max};
}

struct Reshape : ViewOp<ReshapeAttributes> {
  static void bind(Attributes& attributes, AttributeVisitor& visit) { visit("special_zero", attributes.special_zero); }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    const PartialShape input = context.has_rank(0) ? context.shape(0) : PartialShape::unknown_rank();
    PartialShape shape = list_of(context, 1);
    // A scalar is made from the scalar pattern 1 as well as from an empty list.
    if (context.shape(1).empty() && shape[0] == 1) shape = {};
    // Copied dimensions are left out of both counts, so that a -1 beside dynamic or empty ones is still known.
    PartialShape uncopied = input;
    Dim named_count = 1;
    bool may_copy_zero = false;
    int inferred_axis = -1;
    for (int axis = 0; axis < shape.size(); ++axis) {
      Dim& dim = shape[axis];
      OVTRIM_CHECK(dim.max >= -1 && (dim != -1 || inferred_axis < 0), "the pattern may hold sizes, and -1 once");
      const Dim own = axis < input.size() ? input[axis] : Dim::dynamic();
      if (dim == -1) {
        inferred_axis = axis;
      } else if (attributes.special_zero && dim == 0) {
        OVTRIM_CHECK(axis < input.size() || !input.has_rank(), "the 0 at position %d has no dimension to copy", axis);
        dim = own;
        if (input.has_rank()) uncopied[axis] = 1;
      } else {
        const bool may_copy = attributes.special_zero && dim.contains(0);
        may_copy_zero |= may_copy && own.contains(0);
        dim = dim.min < 0 ? Dim::dynamic() : may_copy ? hull(dim, own) : dim;
        named_count = named_count * dim;
      }
    }
    if (inferred_axis >= 0) {
      shape[inferred_axis] = may_copy_zero ? Dim::dynamic() : missing_factor(element_count(uncopied), named_count);
    }
    OVTRIM_CHECK(element_count(shape).overlaps(element_count(input)), "the shape %s cannot be reshaped to %s",
                 to_string(input).c_str(),
                 to_string(inferred_axis < 0 ? shape : pattern_of(shape, inferred_axis)).c_str());
    context.set_shape(0, shape);
  }

  static PartialShape pattern_of(PartialShape shape, int inferred_axis) {
    shape[inferred_axis] = -1;
    return shape;
  }
};

// An axis whose size is not 1 stays, even if it is listed.
struct Squeeze : ViewOp<SqueezeAttributes> {
  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    if (visit.version() >= 15) visit("allow_axis_skip", attributes.allow_axis_skip);
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    PartialShape shape = context.shape(0);
    const Dim axis_count = context.input_count() > 1 ? element_count(context.shape(1)) : 0;
    const bool takes_all = axis_count == 0;
    if (!takes_all && !context.value(1)) return;
    const AxisSet axes = takes_all ? ~0U : axis_set_of(*context.value(1), shape.size());
    for (int axis = shape.size() - 1; axis >= 0; --axis) {
      if (!has_axis(axes, axis) || !shape[axis].contains(1)) continue;
      if (!shape[axis].is_static() && (takes_all || attributes.allow_axis_skip)) return;
      shape.erase(axis);
    }
    context.set_shape(0, shape);
  }
};

struct Unsqueeze : ViewOp<> {
  static void infer(const Attributes& /*attributes*/, ShapeContext& context) {
    PartialShape shape = context.shape(0);
    const int rank = shape.size() + list_of(context, 1).size();
    if (!context.value(1)) {
      if (rank == shape.size() + 1) context.set_shape(0, PartialShape::dynamic(rank));
      return;
    }
    const AxisSet axes = axis_set_of(*context.value(1), rank);
    for (int axis = 0; axis < rank; ++axis) {
      if (!has_axis(axes, axis)) continue;
      OVTRIM_CHECK(axis <= shape.size(), "an axis is listed twice");
      shape.insert(axis, 1);
    }
    context.set_shape(0, shape);
  }
};

}  // namespace

OVTRIM_DEFINE_OP(Identity, ANY, Identity);
OVTRIM_DEFINE_OP(Reshape, ANY, Reshape);
OVTRIM_DEFINE_OP(Squeeze, ANY, Squeeze);
OVTRIM_DEFINE_OP(Unsqueeze, ANY, Unsqueeze);

}  // namespace ovtrim
