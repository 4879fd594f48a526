#include "libcore/graph/graph.h"

#include <bit>
#include <cstring>

#include "libcore/graph/inference.h"

namespace ovtrim {

const Constant* Value::constant() const { return producer->constant ? &*producer->constant : nullptr; }

void Value::replace_with(Value& other, const Node* except) {
  for (const Use use : std::vector(uses_)) {
    if (use.node != except) use.node->set_input(use.input, other);
  }
}

int version_in_opset(const OpType& op, int opset) {
  if (opset < 1 || opset > OpName::kNewestOpset) return 0;
  const uint32_t earlier = op.versions & ((2U << opset) - 1);
  return earlier ? static_cast<int>(std::bit_width(earlier)) - 1 : 0;
}

Node::Node(const OpType& op, int version)
    : op_(&op), version_(version), attributes_(std::make_unique<std::byte[]>(op.definition->attribute_bytes)) {
  op.definition->construct(attributes_.get());
}

bool Node::is_any_of(std::initializer_list<std::string_view> types) const {
  return std::find(types.begin(), types.end(), type()) != types.end();
}

std::string Node::describe() const { return text("layer '%s' (%s)", name.c_str(), std::string(type()).c_str()); }

void* Node::attributes_of_size(size_t bytes) const {
  OVTRIM_CHECK(bytes == op_->definition->attribute_bytes, "internal error: wrong attributes for %s",
               describe().c_str());
  return attributes_.get();
}

Value& Node::input(int index) const {
  OVTRIM_CHECK(index >= 0 && index < input_count(), "%s has no input %d", describe().c_str(), index);
  return *inputs_[index];
}

Value& Node::output(int index) const {
  OVTRIM_CHECK(index >= 0 && index < output_count(), "%s has no output %d", describe().c_str(), index);
  return *outputs_[index];
}

void Node::attach(int index, Value& value) {
  inputs_[index] = &value;
  use_positions_[index] = static_cast<int>(value.uses_.size());
  value.uses_.push_back({this, index});
}

void Node::detach(int index) {
  std::vector<Use>& uses = inputs_[index]->uses_;
  const int position = use_positions_[index];
  const Use moved = uses[position] = uses.back();
  moved.node->use_positions_[moved.input] = position;
  uses.pop_back();
}

void Node::set_input(int index, Value& value) {
  detach(index);
  attach(index, value);
}

void Node::set_inputs(const std::vector<Value*>& values) {
  for (int i = 0; i < input_count(); ++i) detach(i);
  inputs_.resize(values.size());
  use_positions_.resize(values.size());
  for (int i = 0; i < input_count(); ++i) attach(i, *values[i]);
}

void Node::set_output_count(int count) {
  while (output_count() < count) outputs_.push_back(std::make_unique<Value>(*this, output_count()));
  for (; output_count() > count; outputs_.pop_back()) {
    OVTRIM_CHECK(outputs_.back()->uses().empty(), "it has %d outputs, but output %d is used", count,
                 output_count() - 1);
  }
}

Node& Graph::create(OpName op, const std::vector<Value*>& inputs) {
  const OpType* type = find_op(op.type);
  const int version = type ? version_in_opset(*type, op.opset) : 0;
  OVTRIM_CHECK(version, "this runtime lacks the op %s", std::string(op.type).c_str());
  return create(*type, version, inputs);
}

Node& Graph::create(const OpType& op, int version, const std::vector<Value*>& inputs) {
  Node& node = *nodes_.emplace_back(std::make_unique<Node>(op, version));
  node.id_ = id_limit() - 1;
  node.set_inputs(inputs);
  return node;
}

Node& Graph::copy(const Node& original, const std::vector<Value*>& inputs) {
  Node& node = create(original.op(), original.version(), inputs);
  std::ranges::copy(original.attribute_bytes(), node.attribute_bytes().begin());
  node.name = original.name;
  node.rt_info = original.rt_info;
  node.constant = original.constant;
  node.variable = original.variable;
  for (const Body& body : original.bodies) {
    node.bodies.push_back({std::make_unique<Graph>(body.graph->clone()), body.inputs, body.outputs,
                           body.iteration_parameter, body.condition_result});
  }
  node.set_output_count(original.output_count());
  for (int i = 0; i < node.output_count(); ++i) {
    const Value& from = original.output(i);
    Value& to = node.output(i);
    to.type = from.type;
    to.shape = from.shape;
    to.names = from.names;
    to.rt_info = from.rt_info;
  }
  return node;
}

Value& Graph::finish(Node& node) {
  infer(node);
  return node.output();
}

Value& Graph::add_constant(Constant constant) {
  Node& node = create("Constant", {});
  node.constant = std::move(constant);
  return finish(node);
}

Value& Graph::add_parameter(ElementType type, const PartialShape& shape) {
  Value& value = add("Parameter", {}, ParameterAttributes{type, shape});
  parameters.push_back(value.producer);
  return value;
}

Value& Graph::add_result(Value& value) {
  Value& output = add("Result", {&value});
  results.push_back(output.producer);
  return output;
}

std::vector<Node*> Graph::ordered_nodes() const {
  enum State : uint8_t { kUnseen, kOpen, kDone };
  std::vector<State> states(nodes_.size(), kUnseen);
  std::vector<Node*> order;
  std::vector<std::pair<Node*, int>> path;  // each open node, with the next input to follow
  const auto open = [&](Node* node) {
    OVTRIM_CHECK(states[node->id()] != kOpen, "%s depends on its own output: the edges form a cycle",
                 node->describe().c_str());
    if (states[node->id()] == kDone) return;
    states[node->id()] = kOpen;
    path.emplace_back(node, 0);
  };
  for (const auto* roots : {&parameters, &sinks, &results}) {
    for (Node* root : *roots) {
      for (open(root); !path.empty();) {
        auto& [node, next] = path.back();
        if (next < node->input_count()) {
          open(node->inputs_[next++]->producer);
          continue;
        }
        states[node->id()] = kDone;
        order.push_back(node);
        path.pop_back();
      }
    }
  }
  return order;
}

void Graph::remove_dead_nodes() {
  std::vector<bool> alive(nodes_.size());
  for (const Node* node : ordered_nodes()) alive[node->id()] = true;
  for (const auto& node : nodes_) {
    if (!alive[node->id()]) node->set_inputs({});
  }
  std::erase_if(nodes_, [&](const auto& node) { return !alive[node->id()]; });
  for (int id = 0; id < id_limit(); ++id) nodes_[id]->id_ = id;
}

Graph Graph::clone() const {
  Graph other;
  other.name = name;
  other.ir_version = ir_version;
  other.lists_dims = lists_dims;
  other.metadata = metadata;
  std::vector<Node*> copies(nodes_.size());
  for (const Node* node : ordered_nodes()) {
    std::vector<Value*> inputs;
    for (const Value* input : node->inputs()) inputs.push_back(&copies[input->producer->id()]->output(input->index));
    copies[node->id()] = &other.copy(*node, inputs);
  }
  for (const auto list : {&Graph::parameters, &Graph::results, &Graph::sinks}) {
    for (const Node* node : this->*list) (other.*list).push_back(copies[node->id()]);
  }
  return other;
}

}  // namespace ovtrim
