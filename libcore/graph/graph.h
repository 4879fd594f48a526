#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "libcore/graph/constant.h"
#include "libcore/ops/op.h"

namespace ovtrim {

class Graph;
class Node;

// An XML element that ovtrim carries from the reader to the writer: rt_info and model metadata.
struct Annotation {
  std::string tag;
  std::vector<std::pair<std::string, std::string>> attributes;
  std::vector<Annotation> children;
};

struct Use {
  Node* node;
  int input;
};

// What inference has worked out about a tensor's elements; see known_elements().
struct KnownElements {
  std::optional<Constant> exact;
  std::vector<Dim> bounds;  // for integers that are not exact; empty if nothing is known
};

// An output of a node.
class Value {
 public:
  Value(Node& source, int position) : producer(&source), index(position) {}

  Node* const producer;
  const int index;
  ElementType type = ElementType::dynamic;
  PartialShape shape = PartialShape::unknown_rank();
  std::vector<std::string> names;
  std::vector<Annotation> rt_info;
  mutable std::unique_ptr<KnownElements> known;  // a cache, dropped when the producer is inferred again

  // In no particular order. Nodes that are dead but not yet removed still count.
  const std::vector<Use>& uses() const { return uses_; }
  // The one node that reads this value, once; otherwise null.
  Node* sole_consumer() const { return uses_.size() == 1 ? uses_[0].node : nullptr; }
  // Null unless the producer is a Constant.
  const Constant* constant() const;
  // Moves every use but those by `except` to `other`. Names stay behind: a model's output names are its Results'.
  void replace_with(Value& other, const Node* except = nullptr);

 private:
  friend class Node;
  std::vector<Use> uses_;
};

// How a Loop or TensorIterator walks along an axis.
struct Slicing {
  int64_t axis = 0, start = 0, end = -1, stride = 1, part_size = 1;
};

// A subgraph and its ties to its node. Numbers are indices: into the node's ports, or the body's parameters or results.
struct Body {
  struct Input {
    int outer = 0;
    int parameter = 0;
    std::optional<Slicing> slicing;
    int back_edge = -1;  // the result that feeds the parameter after the first iteration
  };
  struct Output {
    int outer = 0;
    int result = 0;
    std::optional<Slicing> slicing;  // concatenates all iterations; otherwise the output is the last one's
  };

  std::unique_ptr<Graph> graph;
  std::vector<Input> inputs;
  std::vector<Output> outputs;
  int iteration_parameter = -1;
  int condition_result = -1;
};

// Names an op: "Add" is its newest version, {"MaxPool", 8} its definition in that opset.
struct OpName {
  static constexpr int kNewestOpset = 16;
  OpName(const char* type_name, int in_opset = kNewestOpset) : type(type_name), opset(in_opset) {}  // NOLINT
  OpName(std::string_view type_name, int in_opset) : type(type_name), opset(in_opset) {}
  std::string_view type;
  int opset;
};

// The opset that introduced the definition which `opset` holds, or 0 if it has no such op.
int version_in_opset(const OpType& op, int opset);

class Node {
 public:
  Node(const OpType& op, int version);
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;

  std::string name;
  std::vector<Annotation> rt_info;
  std::optional<Constant> constant;  // of a Constant
  std::string variable;              // of a ReadValue or an Assign
  std::vector<Body> bodies;          // one for a Loop or TensorIterator; then and else for an If

  const OpType& op() const { return *op_; }
  const OpTraits& traits() const { return op_->definition->traits; }
  std::string_view type() const { return op_->name; }
  int version() const { return version_; }
  bool is(std::string_view type) const { return op_->name == type; }
  bool is_any_of(std::initializer_list<std::string_view> types) const;
  // "layer 'conv1' (Convolution)", for messages.
  std::string describe() const;

  // The op's Attributes struct. Call infer() after a change.
  template <class Attributes>
  Attributes& attributes() {
    return *static_cast<Attributes*>(attributes_of_size(sizeof(Attributes)));
  }
  template <class Attributes>
  const Attributes& attributes() const {
    return *static_cast<const Attributes*>(attributes_of_size(sizeof(Attributes)));
  }
  std::span<std::byte> attribute_bytes() const { return {attributes_.get(), op_->definition->attribute_bytes}; }

  const std::vector<Value*>& inputs() const { return inputs_; }
  int input_count() const { return static_cast<int>(inputs_.size()); }
  Value& input(int index) const;
  void set_input(int index, Value& value);
  void set_inputs(const std::vector<Value*>& values);

  // A Result has one output too, which nothing reads: it carries the names and layout of the model's output.
  int output_count() const { return static_cast<int>(outputs_.size()); }
  Value& output(int index = 0) const;
  void set_output_count(int count);

  // Unique in its graph and below Graph::id_limit(), so that a vector can serve as a map from nodes.
  int id() const { return id_; }

 private:
  friend class Graph;
  void* attributes_of_size(size_t bytes) const;
  void attach(int index, Value& value);
  void detach(int index);

  const OpType* op_;
  int version_;
  int id_ = 0;
  std::unique_ptr<std::byte[]> attributes_;
  std::vector<Value*> inputs_;
  std::vector<int> use_positions_;  // where each input's Use lies in its value's list, for removal in constant time
  std::vector<std::unique_ptr<Value>> outputs_;
};

struct ParameterAttributes {
  ElementType type = ElementType::dynamic;
  PartialShape shape;
};

// Owns its nodes. A node is alive while a result or a sink depends on it; parameters always are.
class Graph {
 public:
  std::string name;
  int ir_version = 11;
  bool lists_dims = true;  // whether its xml repeats the inferred shapes on the ports, as viewers like
  std::vector<Annotation> metadata;
  std::vector<Node*> parameters;
  std::vector<Node*> results;
  std::vector<Node*> sinks;  // Assigns

  // Adds a node with default attributes and no outputs yet: set its attributes, then infer() it.
  Node& create(OpName op, const std::vector<Value*>& inputs);
  Node& create(const OpType& op, int version, const std::vector<Value*>& inputs);
  // As create(), with everything but the inputs copied from `original`, which may belong to another graph.
  Node& copy(const Node& original, const std::vector<Value*>& inputs);

  // These add an inferred node and give its first output.
  Value& add(OpName op, const std::vector<Value*>& inputs) { return finish(create(op, inputs)); }
  template <class Attributes>
  Value& add(OpName op, const std::vector<Value*>& inputs, const Attributes& attributes) {
    Node& node = create(op, inputs);
    node.attributes<Attributes>() = attributes;
    return finish(node);
  }
  Value& add_constant(Constant constant);
  Value& add_parameter(ElementType type, const PartialShape& shape);
  Value& add_result(Value& value);

  // The live nodes, parameters first and each after its producers. The order depends on the structure alone.
  // Fails on a cycle.
  std::vector<Node*> ordered_nodes() const;
  void remove_dead_nodes();
  int id_limit() const { return static_cast<int>(nodes_.size()); }

  Graph clone() const;

 private:
  static Value& finish(Node& node);

  std::vector<std::unique_ptr<Node>> nodes_;
};

}  // namespace ovtrim
