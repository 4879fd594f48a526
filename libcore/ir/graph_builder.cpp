#include "libcore/ir/graph_builder.h"

#include "libcore/graph/inference.h"
#include "libcore/ir/spelling.h"
#include "libcore/ir/xml_values.h"

namespace ovtrim::ir {
namespace {

// Gives v10 inputs and outputs the names of their layers, as their first names.
void add_implied_names(Graph& graph) {
  const auto add = [](Value& port, const Value& tensor) {
    const std::string name = implied_name(tensor.producer->name, tensor);
    std::erase(port.names, name);
    if (!name.empty()) port.names.insert(port.names.begin(), name);
  };
  for (const Node* parameter : graph.parameters) add(parameter->output(), parameter->output());
  for (const Node* result : graph.results) add(result->output(), result->input(0));
}

// A name must find one tensor, so a later one gets a suffix.
void separate_equal_names(Graph& graph) {
  struct Owner {
    const Value* tensor;
    int rivals = 0;
  };
  std::unordered_map<std::string, Owner> owners;
  const auto claim = [&](Value& port, const Value& tensor) {
    for (std::string& name : port.names) {
      while (true) {
        Owner& owner = owners.try_emplace(name, Owner{&tensor}).first->second;
        if (owner.tensor == &tensor) break;
        name += text("_%d", ++owner.rivals);
      }
    }
  };
  for (const Node* parameter : graph.parameters) claim(parameter->output(), parameter->output());
  for (const Node* result : graph.results) claim(result->output(), result->input(0));
}

class GraphBuilder {
 public:
  GraphBuilder(int ir_version, Weights& weights) : ir_version_(ir_version), weights_(weights) {}

  Graph build(const Topology& topology) {
    Graph graph;
    graph.name = topology.element.attribute("name").value();
    graph.ir_version = ir_version_;
    std::vector<Node*> nodes(topology.layers.size());
    std::vector<Value*> inputs;
    for (const int index : topology.order) {
      const Layer& layer = topology.layers[index];
      inputs.clear();
      for (const auto [producer, output] : layer.inputs) {
        OVTRIM_CHECK(!nodes[producer]->is("Result"), "%s reads a Result, which has no output",
                     layer.describe().c_str());
        inputs.push_back(&nodes[producer]->output(output));
      }
      nodes[index] = &graph.create(*layer.op, layer.version, inputs);
      build_node(layer, *nodes[index]);
    }
    for (const int index : topology.parameters) graph.parameters.push_back(nodes[index]);
    for (const int index : topology.results) graph.results.push_back(nodes[index]);
    for (const int index : topology.sinks) graph.sinks.push_back(nodes[index]);
    for (const pugi::xml_node section : topology.element) {
      const std::string_view tag = section.name();
      if (tag.empty() || tag == "layers" || tag == "edges" || tag == "pre-process") continue;
      graph.metadata.push_back(annotation_of(section));
    }
    graph.lists_dims = !omits_dims_;
    return graph;
  }

 private:
  void build_node(const Layer& layer, Node& node) {
    node.name = layer.element.attribute("name").value();
    try {
      read_data(layer.element.child("data"), node);
      node.rt_info = read_rt_info(layer.element);
      read_bodies(layer, node);
    } catch (const Error& error) {
      fail("%s: %s", node.describe().c_str(), error.what());
    }
    infer(node);
    node.is("Result") ? read_model_output(layer.element, node) : read_outputs(layer.element, node);
  }

  void read_data(pugi::xml_node data, Node& node) {
    AttributeReader reader(data, node.version());
    node.op().definition->bind(node.attribute_bytes().data(), reader);
    if (node.is_any_of({"ReadValue", "Assign"})) reader("variable_id", node.variable);
    if (!node.is_any_of({"Constant", "Parameter"})) return;
    OVTRIM_CHECK(node.input_count() == 0, "it can have no inputs");
    OVTRIM_CHECK(data.attribute("shape") && data.attribute("element_type"), "<data> needs a shape and an element_type");
    if (node.is("Parameter")) return;
    ElementType type = ElementType::dynamic;
    PartialShape shape;
    reader("element_type", type);
    reader("shape", shape);
    node.constant = weights_.constant_at(integer_of(data, "offset"), integer_of(data, "size"), type, shape.to_shape());
  }

  void read_bodies(const Layer& layer, Node& node) {
    for (size_t i = 0; i < layer.bodies.size(); ++i) {
      Body& body = node.bodies.emplace_back(Body{std::make_unique<Graph>(build(layer.bodies[i]))});
      read_port_map(layer.element.child(body_tags_of(node.type())[i].port_map), layer.bodies[i], body);
    }
  }

  void read_outputs(pugi::xml_node layer, Node& node) {
    int index = 0;
    for (const pugi::xml_node port : layer.child("output").children("port")) {
      if (index == node.output_count()) break;
      Value& value = node.output(index++);
      value.names = names_of(port.attribute("names"));
      value.rt_info = read_rt_info(port);
      omits_dims_ |= !value.shape.empty() && !port.child("dim");
    }
  }

  // The output takes its names and layout along, so that they outlive the layer before it.
  void read_model_output(pugi::xml_node layer, Node& result) const {
    Value& output = result.output();
    if (ir_version_ > 10) output.names = names_of(layer.attribute("output_names"));
    if (output.names.empty()) output.names = result.input(0).names;
    for (const auto& rt_info : {read_rt_info(layer.child("input").child("port")), result.input(0).rt_info}) {
      if (const auto layout = std::ranges::find_if(rt_info, is_layout); layout != rt_info.end()) {
        output.rt_info = {*layout};
      }
    }
  }

  std::vector<Annotation> read_rt_info(pugi::xml_node owner) const {
    std::vector<Annotation> entries;
    if (ir_version_ == 10) return entries;
    for (const pugi::xml_node entry : owner.child("rt_info")) {
      // OpenVINO drops these too when it saves: they only trace layers back to the source framework.
      const bool is_trace = entry.attribute("name").value() == std::string_view("fused_names");
      if (entry.type() == pugi::node_element && !is_trace) entries.push_back(annotation_of(entry));
    }
    return entries;
  }

  int ir_version_;
  Weights& weights_;
  bool omits_dims_ = false;
};

}  // namespace

Graph build_graph(const Topology& net, int ir_version, Weights& weights) {
  Graph graph = GraphBuilder(ir_version, weights).build(net);
  if (ir_version == 10) add_implied_names(graph);
  separate_equal_names(graph);
  if (const pugi::xml_node section = net.element.child("pre-process")) apply_pre_process(section, weights, graph);
  return graph;
}

}  // namespace ovtrim::ir
