#include "libcore/graph/inference.h"
#include "libcore/ops/tensor/attributes.h"
#include "libcore/passes/inputs.h"
#include "libcore/passes/options.h"
#include "libcore/passes/passes.h"

namespace ovtrim::passes {
namespace {

// What --shape has done to the first dimension of an input.
struct BatchChange {
  Dim before, after;

  bool operator==(const BatchChange&) const = default;
};

bool is_affected_reshape(const Node& node, const PartialShape& old_input) {
  return node.is("Reshape") && node.input(1).constant() && old_input.has_rank() && node.input(0).shape.has_rank() &&
         node.input(0).shape != old_input;
}

// Whether a Reshape's constant pattern fits only the number of elements that its input used to have.
bool is_hard_coded(const Node& node) {
  const PartialShape& input = node.input(0).shape;
  PartialShape output;
  for (const int64_t size : node.input(1).constant()->integers()) {
    const bool copies = size == 0 && node.attributes<ReshapeAttributes>().special_zero;
    if (size < 0 || (copies && output.size() >= input.size())) return false;
    output.push_back(copies ? input[output.size()] : Dim(size));
  }
  return element_count(output) != element_count(input);
}

// The first axis is provably the batch if it changed just as an input's did, and the Reshape used to keep it. The
// pattern then copies it, provided that it can take what else has changed.
bool follow_batch(Graph& graph, Node& reshape, const PartialShape& old_input, const std::vector<BatchChange>& batches) {
  const PartialShape& input = reshape.input(0).shape;
  std::vector<int64_t> pattern = reshape.input(1).constant()->integers();
  const bool has_rest = std::ranges::count(pattern, -1) > 0;
  if (input.empty() || input.size() != old_input.size() || pattern.empty() || Dim(pattern[0]) != old_input[0] ||
      input[0] == old_input[0] || !(has_rest || std::equal(input.begin() + 1, input.end(), old_input.begin() + 1)) ||
      std::ranges::find(batches, BatchChange{old_input[0], input[0]}) == batches.end()) {
    return false;
  }
  pattern[0] = 0;
  reshape.attributes<ReshapeAttributes>().special_zero = true;
  reshape.set_input(1, graph.add_constant(Constant::list(pattern)));
  return true;
}

std::vector<BatchChange> change_parameters(Graph& graph, const std::vector<InputShape>& shapes) {
  std::vector<BatchChange> batches;
  size_t next = 0;
  for (const auto& [name, shape] : shapes) {
    OVTRIM_CHECK(!name.empty() || next < graph.parameters.size(),
                 "--shape gives more shapes than the model has inputs (%s)", list_inputs(graph).c_str());
    Node& parameter = name.empty() ? *graph.parameters[next++] : find_input(graph, name);
    PartialShape& current = parameter.attributes<ParameterAttributes>().shape;
    const std::string layout = layout_of(parameter.output());
    if (!current.empty() && !shape.empty() && (layout.empty() || layout[0] == 'N'))
      batches.push_back({current[0], shape[0]});
    current = shape;
  }
  return batches;
}

}  // namespace

int64_t set_shapes(Graph& graph, const PassOptions& options, PassReport& /*report*/) {
  const std::vector<Node*> order = graph.ordered_nodes();
  std::vector<PartialShape> old_inputs(graph.id_limit());
  for (const Node* node : order) {
    if (node->input_count() > 0) old_inputs[node->id()] = node->input(0).shape;
  }
  const std::vector<BatchChange> batches = change_parameters(graph, options.shapes);
  constexpr const char* kRemedy = "Choose other shapes, or convert the model again with those that you need";
  for (Node* node : order) {
    const PartialShape& old_input = old_inputs[node->id()];
    if (is_affected_reshape(*node, old_input) && !follow_batch(graph, *node, old_input, batches) &&
        old_input.is_static() && is_hard_coded(*node)) {
      fail("%s has the hard-coded shape %s, but with --shape its input is %s. %s", node->describe().c_str(),
           to_string(node->output().shape).c_str(), to_string(node->input(0).shape).c_str(), kRemedy);
    }
    try {
      infer(*node);
    } catch (const Error& error) {
      fail("--shape does not fit %s. Its first input used to be %s. %s", error.what(), to_string(old_input).c_str(),
           kRemedy);
    }
  }
  return std::ssize(options.shapes);
}

}  // namespace ovtrim::passes
