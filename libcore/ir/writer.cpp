#include "libcore/ir/writer.h"

#include "libcore/ir/bin_output.h"
#include "libcore/ir/file_pair.h"
#include "libcore/ir/naming.h"
#include "libcore/ir/reader.h"
#include "libcore/ir/spelling.h"
#include "libcore/ir/xml_output.h"

namespace ovtrim {
namespace ir {
namespace {

std::string_view xml_type_of(const Node& node) {
  const auto* spelling = std::ranges::find(kTypeSpellings, node.type(), &TypeSpelling::op);
  return spelling == std::end(kTypeSpellings) ? node.type() : spelling->xml;
}

std::string precision_of(ElementType type) {
  if (type == ElementType::dynamic) return "UNSPECIFIED";
  if (type == ElementType::boolean) return "BOOL";
  if (type == ElementType::u1) return "BIN";
  std::string name = ovtrim::name_of(type);
  if (type == ElementType::f16 || type == ElementType::f32 || type == ElementType::f64) name.insert(1, "p");
  for (char& c : name) c = c >= 'a' ? static_cast<char>(c - 'a' + 'A') : c;
  return name;
}

std::string spell_names(std::vector<std::string> names) {
  // A name that ends in a backslash would escape the comma after it.
  std::ranges::sort(names, {},
                    [](const std::string& name) { return std::pair(name.ends_with('\\'), std::string_view(name)); });
  std::string list;
  for (const std::string& name : names) {
    if (!list.empty()) list += ',';
    for (const char c : name) (list += c == ',' ? "\\" : "") += c;
  }
  return list;
}

// Readers take the order of inputs and outputs from the document's.
std::vector<Node*> document_order(const Graph& graph) {
  std::vector<Node*> nodes = graph.ordered_nodes();
  std::erase_if(nodes, [](const Node* node) { return node->is("Result"); });
  nodes.insert(nodes.end(), graph.results.begin(), graph.results.end());
  return nodes;
}

// The id of each layer, by Node::id().
std::vector<int> layer_ids(const Graph& graph, const std::vector<Node*>& order) {
  std::vector<int> ids(graph.id_limit());
  for (int id = 0; const Node* node : order) ids[node->id()] = id++;
  return ids;
}

// Writes a layer or an edge to a line, and none of what readers ignore, such as the dims of input ports.
class GraphWriter {
 public:
  // Without a bin, constants get a typical offset and their bytes are not touched.
  GraphWriter(XmlOutput& xml, BinOutput* bin, bool has_rt_info, bool lists_dims)
      : xml_(xml), bin_(bin), has_rt_info_(has_rt_info), lists_dims_(lists_dims) {}

  void write_contents(const Graph& graph, Naming naming) {
    const std::vector<Node*> order = document_order(graph);
    const std::vector<int> ids = layer_ids(graph, order);
    xml_.new_line();
    xml_.begin("layers").new_line();
    for (const Node* node : order) write_layer(*node, ids[node->id()], naming);
    end_line();
    xml_.begin("edges").new_line();
    for (const Node* node : order) {
      for (int i = 0; i < node->input_count(); ++i) {
        write_edge(node->input(i), ids[node->input(i).producer->id()], ids[node->id()], i);
      }
    }
    end_line();
    for (const Annotation& section : graph.metadata) {
      xml_.write(section);
      xml_.new_line();
    }
  }

  void write_layer(const Node& node, int id, Naming& naming) {
    xml_.begin("layer").attribute("id", id).attribute("name", naming.layer_name(node));
    xml_.attribute("type", xml_type_of(node)).attribute("version", "opset" + std::to_string(node.version()));
    if (node.is("Result")) write_names("output_names", naming.output_names(node));
    write_data(node);
    write_rt_info(node.rt_info);
    if (node.input_count() > 0) {
      xml_.begin("input");
      for (int i = 0; i < node.input_count(); ++i) xml_.begin("port").attribute("id", i).end();
      xml_.end();
    }
    if (!node.is("Result") && !(node.is("Assign") && node.output().uses().empty())) {
      xml_.begin("output");
      for (int i = 0; i < node.output_count(); ++i) write_output_port(node.output(i), naming);
      xml_.end();
    }
    for (size_t i = 0; i < node.bodies.size(); ++i) write_body(node, node.bodies[i], body_tags_of(node.type())[i]);
    end_line();
  }

  void write_edge(const Value& source, int from_layer, int to_layer, int to_port) {
    xml_.begin("edge").attribute("from-layer", from_layer).attribute("from-port", port_id(source));
    xml_.attribute("to-layer", to_layer).attribute("to-port", to_port);
    end_line();
  }

 private:
  static int port_id(const Value& value) { return value.producer->input_count() + value.index; }

  void end_line() {
    xml_.end();
    xml_.new_line();
  }

  void write_names(const char* attribute, const std::vector<std::string>& names) {
    if (!names.empty()) xml_.attribute(attribute, spell_names(names));
  }

  void write_data(const Node& node) {
    constexpr int64_t kTypicalOffset = 1'000'000;
    AttributeWriter data(xml_, node.version());
    if (node.is_any_of({"ReadValue", "Assign"})) data.write("variable_id", node.variable);
    // Binding may store what it visits, so it gets a copy.
    std::vector<std::byte> attributes(node.attribute_bytes().begin(), node.attribute_bytes().end());
    node.op().definition->bind(attributes.data(), data);
    if (const auto& constant = node.constant) {
      const int64_t size = constant->type == ElementType::string ? constant->bytes.size : constant->view().bytes();
      PartialShape shape = constant->shape;
      data.write("element_type", ovtrim::name_of(constant->type));
      data("shape", shape);
      xml_.attribute("offset", bin_ ? bin_->add(constant->bytes.slice(0, size)) : kTypicalOffset)
          .attribute("size", size);
    }
    data.finish();
  }

  void write_rt_info(const std::vector<Annotation>& entries) {
    if (!has_rt_info_ || entries.empty()) return;
    xml_.begin("rt_info");
    for (const Annotation& entry : entries) {
      // OpenVINO has this mark in memory, but refuses a file that holds it.
      if (name_of(entry) != "DisableConstantFolding") xml_.write(entry);
    }
    xml_.end();
  }

  void write_output_port(const Value& value, Naming& naming) {
    xml_.begin("port").attribute("id", port_id(value)).attribute("precision", precision_of(value.type));
    write_names("names", naming.port_names(value));
    for (const Dim dim : value.shape) {
      if (lists_dims_) xml_.begin("dim").content(std::to_string(dim.is_static() ? dim.min : -1)).end();
    }
    write_rt_info(naming.port_rt_info(value));
    xml_.end();
  }

  void write_body(const Node& node, const Body& body, const BodyTags& tags) {
    const Graph& graph = *body.graph;
    const std::vector<int> ids = layer_ids(graph, document_order(graph));
    const auto parameter_id = [&](int index) { return ids[graph.parameters[index]->id()]; };
    const auto result_id = [&](int index) { return ids[graph.results[index]->id()]; };
    xml_.begin(tags.port_map);
    for (const Body::Input& input : body.inputs) {
      begin_tie("input", input.outer, parameter_id(input.parameter), input.slicing).end();
    }
    if (body.iteration_parameter >= 0) {
      begin_tie("input", -1, parameter_id(body.iteration_parameter), {})
          .attribute("purpose", "current_iteration")
          .end();
    }
    for (const Body::Output& output : body.outputs) {
      begin_tie("output", node.input_count() + output.outer, result_id(output.result), output.slicing).end();
    }
    if (body.condition_result >= 0) {
      begin_tie("output", -1, result_id(body.condition_result), {}).attribute("purpose", "execution_condition").end();
    }
    xml_.end();
    const auto is_carried = [](const Body::Input& input) { return input.back_edge >= 0; };
    if (std::ranges::any_of(body.inputs, is_carried)) {
      xml_.begin("back_edges");
      for (const Body::Input& input : body.inputs) {
        if (!is_carried(input)) continue;
        xml_.begin("edge").attribute("from-layer", result_id(input.back_edge));
        xml_.attribute("to-layer", parameter_id(input.parameter)).end();
      }
      xml_.end();
    }
    xml_.begin(tags.body);
    write_contents(graph, {});
    xml_.end();
  }

  XmlOutput& begin_tie(const char* tag, int external_port, int internal_layer, const std::optional<Slicing>& slicing) {
    xml_.begin(tag).attribute("external_port_id", external_port).attribute("internal_layer_id", internal_layer);
    for (const auto& [name, member] : kSlicingAttributes) {
      if (slicing) xml_.attribute(name, (*slicing).*member);
    }
    return xml_;
  }

  XmlOutput& xml_;
  BinOutput* bin_;
  bool has_rt_info_;
  bool lists_dims_;
};

IrSize write_model(const Graph& graph, OutputFile* xml_file, OutputFile* bin_file) {
  constexpr std::string_view kDeclaration = "<?xml version=\"1.0\"?>\n";
  if (xml_file) xml_file->write(kDeclaration);
  XmlOutput xml(xml_file);
  BinOutput bin(bin_file);
  xml.begin("net").attribute("name", graph.name).attribute("version", graph.ir_version);
  GraphWriter(xml, &bin, graph.ir_version > 10, graph.lists_dims).write_contents(graph, Naming(graph));
  xml.end();
  xml.new_line();
  return {std::ssize(kDeclaration) + xml.flush(), bin.size()};
}

}  // namespace
}  // namespace ir

IrSize write_ir(const Graph& graph, const std::string& xml_path) {
  const std::string bin_path = weights_path_of(xml_path);
  OVTRIM_CHECK(bin_path != xml_path, "cannot write the xml to '%s', where its weights go: end the name in .xml",
               xml_path.c_str());
  ir::FilePair pair(xml_path, bin_path);
  OutputFile xml(pair.draft_of(xml_path));
  OutputFile bin(pair.draft_of(bin_path));
  const IrSize size = ir::write_model(graph, &xml, &bin);
  xml.commit();
  bin.commit();
  ir::FilePair::check_interruption();
  pair.commit();
  return size;
}

IrSize measure_ir(const Graph& graph) { return ir::write_model(graph, nullptr, nullptr); }

int64_t estimate_xml_bytes(const Node& node) {
  constexpr int kTypicalId = 100;
  ir::XmlOutput xml(nullptr);
  ir::Naming naming;
  ir::GraphWriter writer(xml, nullptr, true, true);
  writer.write_layer(node, kTypicalId, naming);
  for (int i = 0; i < node.input_count(); ++i) writer.write_edge(node.input(i), kTypicalId, kTypicalId, i);
  return xml.flush();
}

}  // namespace ovtrim
