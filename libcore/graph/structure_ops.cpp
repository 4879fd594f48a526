// The ops at a graph's edges.
#include "libcore/graph/graph.h"

namespace ovtrim {
namespace {

void set_only_output(Node& node, ElementType type, const PartialShape& shape) {
  node.set_output_count(1);
  node.output().type = type;
  node.output().shape = shape;
}

struct ParameterOp : Op {
  using Attributes = ParameterAttributes;

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("shape", attributes.shape);
    visit("element_type", attributes.type);
  }

  static void infer_node(Node& node) {
    set_only_output(node, node.attributes<Attributes>().type, node.attributes<Attributes>().shape);
  }
};

struct ConstantOp : Op {
  static void infer_node(Node& node) { set_only_output(node, node.constant->type, node.constant->shape); }
};

struct ResultOp : Op {
  static void infer_node(Node& node) { set_only_output(node, node.input(0).type, node.input(0).shape); }
};

}  // namespace

OVTRIM_DEFINE_OP(Parameter, NONE, ParameterOp);
OVTRIM_DEFINE_OP(Constant, NONE, ConstantOp);
OVTRIM_DEFINE_OP(Result, NONE, ResultOp);

}  // namespace ovtrim
