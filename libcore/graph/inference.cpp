#include "libcore/graph/inference.h"

namespace ovtrim {
namespace {

void apply_shape_rule(Node& node) {
  std::vector<TensorInfo> inputs(node.input_count());
  std::vector<Tensor> values;
  if (node.traits().shape_inputs) values.resize(node.input_count());
  for (int i = 0; i < node.input_count(); ++i) {
    inputs[i].type = node.input(i).type;
    inputs[i].shape = node.input(i).shape;
    if (i >= 32 || !(node.traits().shape_inputs & bit_set(i))) continue;
    const KnownElements& known = known_elements(node.input(i));
    if (known.exact) inputs[i].value = &(values[i] = known.exact->view());
    inputs[i].bounds = known.bounds;
  }
  std::vector<TensorInfo> outputs;
  ShapeContext context(inputs, outputs);
  try {
    node.op().definition->infer(node.attribute_bytes().data(), context);
  } catch (const UnknownRank&) {  // NOLINT(bugprone-empty-catch): the outputs stay without a rank
  }
  node.set_output_count(static_cast<int>(outputs.size()));
  for (int i = 0; i < node.output_count(); ++i) {
    node.output(i).type = outputs[i].type;
    node.output(i).shape = outputs[i].shape;
  }
}

// Lets passes and plugins add and multiply sizes without overflow. An empty axis excuses none of the others.
void check_size(const PartialShape& shape) {
  constexpr int kMaxBits = 48;
  Dim count = 1;
  for (const Dim dim : shape) count = count * std::max<int64_t>(dim.min, 1);
  OVTRIM_CHECK(count.min <= int64_t{1} << kMaxBits, "the shape %s is too large: the limit is 2^%d elements",
               to_string(shape).c_str(), kMaxBits);
}

std::string describe_inputs(const Node& node) {
  constexpr int kMostShown = 8;
  std::string list;
  for (int i = 0; i < std::min(node.input_count(), kMostShown); ++i) {
    list +=
        text("%s%s%s", i ? ", " : " with inputs ", name_of(node.input(i).type), to_string(node.input(i).shape).c_str());
  }
  return list;
}

}  // namespace

void infer(Node& node) {
  for (int i = 0; i < node.output_count(); ++i) node.output(i).known.reset();
  try {
    const auto infer_node = node.op().definition->infer_node;
    infer_node ? infer_node(node) : apply_shape_rule(node);
    for (int i = 0; i < node.output_count(); ++i) check_size(node.output(i).shape);
  } catch (const Error& error) {
    fail("%s%s: %s", node.describe().c_str(), describe_inputs(node).c_str(), error.what());
  }
}

void infer(Graph& graph) {
  for (Node* node : graph.ordered_nodes()) infer(*node);
}

}  // namespace ovtrim
