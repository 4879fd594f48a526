#include "libcore/ir/graph_builder.h"
#include "libcore/ir/limits.h"
#include "libcore/ir/spelling.h"
#include "libcore/ir/xml_values.h"

namespace ovtrim::ir {
namespace {

// The place, among the body's Parameters or Results, of the layer that `entry` names.
int position_in(const std::vector<int>& layers, const Topology& body, pugi::xml_node entry, const char* attribute) {
  const int layer = body.layer_named_by(entry, attribute);
  const auto found = std::ranges::lower_bound(layers, layer);
  OVTRIM_CHECK(found != layers.end() && *found == layer, "the %s of an <%s> must be a %s of the body, but is %s",
               attribute, entry.name(), &layers == &body.results ? "Result" : "Parameter",
               body.layers[layer].describe().c_str());
  return static_cast<int>(found - layers.begin());
}

std::optional<Slicing> slicing_of(pugi::xml_node entry) {
  if (!entry.attribute("axis")) return std::nullopt;
  Slicing slicing;
  AttributeReader reader(entry, 0);
  for (const auto& [name, member] : kSlicingAttributes) reader(name, slicing.*member);
  return slicing;
}

// Negative for an entry that is internal to a Loop.
int external_port_of(pugi::xml_node entry) {
  return static_cast<int>(std::clamp<int64_t>(integer_of(entry, "external_port_id"), -1, kMaxXmlBytes));
}

}  // namespace

void read_port_map(pugi::xml_node port_map, const Topology& topology, Body& body) {
  OVTRIM_CHECK(port_map, "its <%s> has no port map", topology.element.name());
  std::vector<int> back_edges(topology.parameters.size(), -1);
  for (const pugi::xml_node edge : port_map.parent().child("back_edges").children("edge")) {
    back_edges[position_in(topology.parameters, topology, edge, "to-layer")] =
        position_in(topology.results, topology, edge, "from-layer");
  }
  for (const pugi::xml_node entry : port_map.children("input")) {
    const int parameter = position_in(topology.parameters, topology, entry, "internal_layer_id");
    if (equal_in_any_case(entry.attribute("purpose").value(), "current_iteration"))
      body.iteration_parameter = parameter;
    if (external_port_of(entry) < 0) continue;
    const std::optional<Slicing> slicing = slicing_of(entry);
    body.inputs.push_back({external_port_of(entry), parameter, slicing, slicing ? -1 : back_edges[parameter]});
  }
  for (const pugi::xml_node entry : port_map.children("output")) {
    const int result = position_in(topology.results, topology, entry, "internal_layer_id");
    if (equal_in_any_case(entry.attribute("purpose").value(), "execution_condition")) body.condition_result = result;
    if (external_port_of(entry) >= 0) body.outputs.push_back({external_port_of(entry), result, slicing_of(entry)});
  }
  // Files give port ids or plain indices here, so only their order counts.
  std::ranges::sort(body.outputs, {}, &Body::Output::outer);
  OVTRIM_CHECK(std::ranges::adjacent_find(body.outputs, {}, &Body::Output::outer) == body.outputs.end(),
               "its <%s> has two entries for one output", port_map.name());
  for (int index = 0; Body::Output& output : body.outputs) output.outer = index++;
}

}  // namespace ovtrim::ir
