// ReadValue and Assign, which Node::variable pairs.
#include "libcore/graph/control_flow.h"

namespace ovtrim {
namespace {

struct ReadValueOp : Op {
  using Attributes = ReadValueAttributes;
  static constexpr OpTraits kTraits{.sizes_outputs = true, .is_impure = true};

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    if (visit.version() < 6) return;
    visit("variable_type", attributes.type);
    visit("variable_shape", attributes.shape);
  }

  static void infer_node(Node& node) {
    auto [type, shape] = node.attributes<Attributes>();
    if (node.input_count() > 0) {
      const Value& initial = node.input(0);
      // Files from before these attributes leave it all to the first value.
      if (type == ElementType::dynamic && !shape.has_rank()) shape = initial.shape;
      if (type == ElementType::dynamic) type = initial.type;
      OVTRIM_CHECK(type == initial.type, "its variable '%s' is %s", node.variable.c_str(), name_of(type));
      merge(shape, initial.shape);
    } else {
      OVTRIM_CHECK(type != ElementType::dynamic && shape.has_rank(),
                   "without an input it needs a variable_type and a variable_shape");
    }
    node.set_output_count(1);
    node.output().type = type;
    node.output().shape = shape;
  }
};

struct AssignOp : Op {
  static constexpr OpTraits kTraits{.is_impure = true};

  static void infer(const Attributes& /*attributes*/, ShapeContext& context) { context.set_shape(0, context.shape(0)); }
};

}  // namespace

// Their kernels are in libcore/runtime.
extern const OpDefinition op_ReadValue, op_Assign;
constinit const OpDefinition op_ReadValue = define_op<ReadValueOp>(TypeSet::ANY);
constinit const OpDefinition op_Assign = define_op<AssignOp>(TypeSet::ANY);

}  // namespace ovtrim
