#include "libcore/ir/topology.h"

#include <charconv>

#include "libcore/ir/limits.h"
#include "libcore/ir/spelling.h"
#include "libcore/ir/xml_values.h"

namespace ovtrim::ir {
namespace {

// Edges name ports by id, but a port's index is its position.
class PortIndex {
 public:
  // Gives the number of ports. Call it for the layers in order.
  int add_layer(pugi::xml_node ports) {
    int count = 0;
    for (const pugi::xml_node port : ports.children("port")) ports_.push_back({integer_of(port, "id"), count++});
    const auto own = std::span(ports_).last(count);
    std::ranges::sort(own, {}, &Port::id);
    const auto twin = std::ranges::adjacent_find(own, {}, &Port::id);
    OVTRIM_CHECK(twin == own.end(), "two of its ports have the id %ld", twin->id);
    starts_.push_back(ports_.size());
    return count;
  }

  // -1 if the layer has no such port.
  int position_of(int layer, int64_t id) const {
    const auto own = std::span(ports_).subspan(starts_[layer], starts_[layer + 1] - starts_[layer]);
    const auto port = std::ranges::lower_bound(own, id, {}, &Port::id);
    return port != own.end() && port->id == id ? port->position : -1;
  }

 private:
  struct Port {
    int64_t id;
    int position;
  };
  std::vector<Port> ports_;
  std::vector<size_t> starts_{0};
};

const OpType* find_op_in_any_case(std::string_view type) {
  for (const TypeSpelling& spelling : kTypeSpellings) {
    if (type == spelling.xml) return find_op(spelling.op);
  }
  if (const OpType* op = find_op(type)) return op;
  for (const OpType* op : all_ops()) {
    if (equal_in_any_case(op->name, type)) return find_op(op->name);
  }
  return nullptr;
}

// 0 for a label that names no standard opset.
int opset_of(std::string_view label, std::string_view op) {
  if (label == "experimental" || label == "extension") {
    return op == "GRUCell" || op == "RNNCell" || op == "Proposal" || op.starts_with("ExperimentalDetectron") ? 6 : 0;
  }
  if (label == "opset1" && (op == "MVN" || op == "ROIPooling" || op == "ReorgYolo")) return 2;
  constexpr std::string_view kPrefix = "opset";
  if (!label.starts_with(kPrefix)) return 0;
  int opset = 0;
  const char* end = label.data() + label.size();
  return std::from_chars(label.data() + kPrefix.size(), end, opset).ptr == end ? opset : 0;
}

void read_edges(Topology& topology, const PortIndex& inputs, const PortIndex& outputs) {
  for (const pugi::xml_node edge : topology.element.child("edges").children("edge")) {
    const auto end_of_edge = [&](const char* layer_key, const char* port_key, const PortIndex& ports) {
      const int layer = topology.layer_named_by(edge, layer_key);
      const int position = ports.position_of(layer, integer_of(edge, port_key));
      OVTRIM_CHECK(position >= 0, "an edge has %s=\"%s\", but %s has no such port", port_key,
                   edge.attribute(port_key).value(), topology.layers[layer].describe().c_str());
      return Layer::Source{layer, position};
    };
    const auto [layer, input] = end_of_edge("to-layer", "to-port", inputs);
    Layer& consumer = topology.layers[layer];
    OVTRIM_CHECK(consumer.inputs[input].layer < 0, "two edges lead to input %d of %s", input,
                 consumer.describe().c_str());
    consumer.inputs[input] = end_of_edge("from-layer", "from-port", outputs);
  }
}

void read_layers_and_edges(Topology& topology) {
  PortIndex inputs;
  PortIndex outputs;
  for (const pugi::xml_node element : topology.element.child("layers").children("layer")) {
    const int index = static_cast<int>(topology.layers.size());
    Layer& layer = topology.layers.emplace_back(Layer{element});
    try {
      const auto [entry, is_new] = topology.layer_by_id.emplace(integer_of(element, "id"), index);
      OVTRIM_CHECK(is_new, "its id %ld is also that of %s", entry->first,
                   topology.layers[entry->second].describe().c_str());
      layer.inputs.resize(inputs.add_layer(element.child("input")));
      outputs.add_layer(element.child("output"));
    } catch (const Error& error) {
      fail("%s: %s", layer.describe().c_str(), error.what());
    }
    const std::string_view type = element.attribute("type").value();
    if (equal_in_any_case(type, "Parameter")) topology.parameters.push_back(index);
    if (equal_in_any_case(type, "Result")) topology.results.push_back(index);
    if (equal_in_any_case(type, "Assign")) topology.sinks.push_back(index);
  }
  read_edges(topology, inputs, outputs);
}

// Depth first, on a stack of its own, since a chain may be a million layers long.
void sort_live_layers(Topology& topology) {
  constexpr int kUnseen = -1;
  constexpr int kDone = -2;
  std::vector<int> next_input(topology.layers.size(), kUnseen);
  std::vector<int> path;
  for (const auto* roots : {&topology.sinks, &topology.results, &topology.parameters}) {
    path.insert(path.begin(), roots->rbegin(), roots->rend());
  }
  while (!path.empty()) {
    const Layer& layer = topology.layers[path.back()];
    int& next = next_input[path.back()];
    if (next == kUnseen) next = 0;
    if (next == kDone || next == std::ssize(layer.inputs)) {
      if (std::exchange(next, kDone) != kDone) topology.order.push_back(path.back());
      path.pop_back();
      continue;
    }
    const int producer = layer.inputs[next].layer;
    OVTRIM_CHECK(producer >= 0, "no edge leads to input %d of %s", next, layer.describe().c_str());
    OVTRIM_CHECK(next_input[producer] < 0, "%s depends on its own output: the edges form a cycle",
                 layer.describe().c_str());
    ++next;
    path.push_back(producer);
  }
}

class TopologyReader {
 public:
  explicit TopologyReader(std::vector<UnsupportedLayer>& unsupported) : unsupported_(unsupported) {}

  Topology read(pugi::xml_node element, int depth, int loop_depth) {
    OVTRIM_CHECK(depth <= kMaxBodyDepth, "bodies are nested more than %d deep, which is the limit", kMaxBodyDepth);
    OVTRIM_CHECK(loop_depth <= kMaxLoopDepth, "loops are nested more than %d deep, which is the limit", kMaxLoopDepth);
    const auto layers = element.child("layers").children("layer");
    const auto count = std::distance(layers.begin(), layers.end());
    layer_count_ += count;
    OVTRIM_CHECK(layer_count_ <= kMaxLayers, "it has more than %ld layers, which is the limit", kMaxLayers);

    Topology topology{element};
    topology.layers.reserve(count);
    topology.layer_by_id.reserve(count);
    read_layers_and_edges(topology);
    OVTRIM_CHECK(!topology.results.empty(), "<%s> has no Result layer, and so no output", element.name());
    sort_live_layers(topology);
    for (const int index : topology.order) {
      Layer& layer = topology.layers[index];
      resolve(layer);
      // By the file's own spelling if the op was trimmed away, so that what its bodies lack is listed too.
      const auto bodies = body_tags_of(layer.op ? layer.op->name : layer.element.attribute("type").value());
      for (const BodyTags& tags : bodies) {
        const pugi::xml_node body = layer.element.child(tags.body);
        OVTRIM_CHECK(body, "%s has no <%s>", layer.describe().c_str(), tags.body);
        layer.bodies.push_back(read(body, depth + 1, loop_depth + (bodies.size() == 1 ? 1 : 0)));
      }
    }
    return topology;
  }

 private:
  void resolve(Layer& layer) {
    const char* type = layer.element.attribute("type").value();
    const char* label = layer.element.attribute("version").value();
    const auto [known, is_new] = ops_.try_emplace(type);
    if (is_new) known->second = find_op_in_any_case(type);
    layer.op = known->second;
    layer.version = layer.op ? version_in_opset(*layer.op, opset_of(label, layer.op->name)) : 0;
    if (!layer.version) unsupported_.push_back({type, label, layer.element.attribute("name").value()});
  }

  std::vector<UnsupportedLayer>& unsupported_;
  std::unordered_map<std::string_view, const OpType*> ops_;
  int64_t layer_count_ = 0;
};

}  // namespace

std::string Layer::describe() const {
  return text("layer '%s' (%s)", element.attribute("name").value(), element.attribute("type").value());
}

int Topology::layer_named_by(pugi::xml_node reference, const char* attribute) const {
  const int64_t id = integer_of(reference, attribute);
  const auto found = layer_by_id.find(id);
  OVTRIM_CHECK(found != layer_by_id.end(), "an <%s> has %s=\"%ld\", but no layer has that id", reference.name(),
               attribute, id);
  return found->second;
}

Topology read_topology(pugi::xml_node net, std::vector<UnsupportedLayer>& unsupported) {
  return TopologyReader(unsupported).read(net, 0, 0);
}

}  // namespace ovtrim::ir
