#include "libcore/passes/passes.h"
#include "libcore/passes/rewriting/matching.h"
#include "libcore/passes/rewriting/rewriter.h"

namespace ovtrim::passes {
namespace {

bool holds_state(const Graph& graph) {
  return std::ranges::any_of(graph.ordered_nodes(), [](const Node* node) {
    return !node->variable.empty() ||
           std::ranges::any_of(node->bodies, [](const Body& body) { return holds_state(*body.graph); });
  });
}

// Whether the body can do without this input: it is the same in every iteration, and constant or unused.
bool is_dispensable(const Node& node, const Body& body, const Body::Input& input) {
  if (input.slicing || input.back_edge >= 0) return false;
  const Value& parameter = body.graph->parameters[input.parameter]->output();
  const Value& outer = node.input(input.outer);
  return parameter.uses().empty() || (outer.constant() && outer.type == parameter.type);
}

void drop_dispensable_inputs(const Node& node, Body& body) {
  Graph& graph = *body.graph;
  std::vector<Body::Input> kept;
  std::vector<bool> is_dropped(graph.parameters.size());
  for (const Body::Input& input : body.inputs) {
    if (!is_dispensable(node, body, input)) {
      kept.push_back(input);
      continue;
    }
    is_dropped[input.parameter] = true;
    if (const Constant* constant = node.input(input.outer).constant()) {
      graph.parameters[input.parameter]->output().replace_with(graph.add_constant(*constant));
    }
  }
  std::vector<int> new_index;
  std::vector<Node*> parameters;
  for (size_t i = 0; i < is_dropped.size(); ++i) {
    new_index.push_back(static_cast<int>(parameters.size()));
    if (!is_dropped[i]) parameters.push_back(graph.parameters[i]);
  }
  for (Body::Input& input : kept) input.parameter = new_index[input.parameter];
  if (body.iteration_parameter >= 0) body.iteration_parameter = new_index[body.iteration_parameter];
  body.inputs = std::move(kept);
  graph.parameters = std::move(parameters);
  graph.remove_dead_nodes();
}

void drop_unread_inputs(Node& node) {
  std::vector<bool> is_read(node.input_count());
  const int control_inputs = node.is("Loop") ? 2 : node.is("If") ? 1 : 0;
  std::fill_n(is_read.begin(), control_inputs, true);
  for (const Body& body : node.bodies) {
    for (const Body::Input& input : body.inputs) is_read[input.outer] = true;
  }
  std::vector<int> new_index;
  std::vector<Value*> inputs;
  for (int i = 0; i < node.input_count(); ++i) {
    new_index.push_back(static_cast<int>(inputs.size()));
    if (is_read[i]) inputs.push_back(&node.input(i));
  }
  for (Body& body : node.bodies) {
    for (Body::Input& input : body.inputs) input.outer = new_index[input.outer];
  }
  node.set_inputs(inputs);
}

}  // namespace

Value* unroll_if(Rewriter& rewriter, Node& node) {
  const auto condition = uniform_value(node.input(0));
  if (!condition || holds_state(*node.bodies[0].graph) || holds_state(*node.bodies[1].graph)) return nullptr;
  const Body& body = node.bodies[*condition != 0 ? 0 : 1];
  std::unordered_map<const Value*, Value*> outer;
  for (const Body::Input& input : body.inputs) {
    outer[&body.graph->parameters[input.parameter]->output()] = &node.input(input.outer);
  }
  for (const Node* inner : body.graph->ordered_nodes()) {
    if (inner->is_any_of({"Parameter", "Result"})) continue;
    std::vector<Value*> inputs;
    for (const Value* input : inner->inputs()) inputs.push_back(outer.at(input));
    const Node& copy = *rewriter.add_like(*inner, inputs).producer;
    for (int i = 0; i < inner->output_count(); ++i) outer[&inner->output(i)] = &copy.output(i);
  }
  std::vector<Replacement> replacements;
  for (const Body::Output& output : body.outputs) {
    replacements.push_back({&node.output(output.outer), outer.at(&body.graph->results[output.result]->input(0))});
  }
  rewriter.replace(replacements);
  return nullptr;
}

Value* push_constants(Rewriter& rewriter, Node& node) {
  const auto can_lose_input = [&](const Body& body) {
    return std::ranges::any_of(body.inputs,
                               [&](const Body::Input& input) { return is_dispensable(node, body, input); });
  };
  if (std::ranges::none_of(node.bodies, can_lose_input)) return nullptr;
  Node& copy = rewriter.copy(node, node.inputs());
  for (Body& body : copy.bodies) drop_dispensable_inputs(copy, body);
  drop_unread_inputs(copy);
  rewriter.replace(node, *rewriter.adopt(copy).producer);
  return nullptr;
}

}  // namespace ovtrim::passes
