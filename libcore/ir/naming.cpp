#include "libcore/ir/naming.h"

#include "libcore/ir/spelling.h"

namespace ovtrim::ir {

Naming::Naming(const Graph& model) : layers_name_ports_(model.ir_version == 10) {
  for (const Node* parameter : model.parameters) add_port(parameter->output(), parameter->output());
  for (const Node* result : model.results) {
    taken_.insert(result->output().names.begin(), result->output().names.end());
    // An input that is also an output keeps its own names, where the format can tell the two apart.
    if (layers_name_ports_ || !result->input(0).producer->is("Parameter")) add_port(result->input(0), result->output());
  }
  if (!layers_name_ports_) return;
  for (const Node* parameter : model.parameters) name_v10_layer(*parameter);
  for (const Node* result : model.results) name_v10_layer(*result->input(0).producer);
}

void Naming::add_port(const Value& tensor, const Value& as_seen) {
  Port& port = ports_[&tensor];
  for (const std::string& name : as_seen.names) {
    if (!contains(port.names, name)) port.names.push_back(name);
    taken_.insert(name);
  }
  const auto layout = std::ranges::find_if(as_seen.rt_info, is_layout);
  if (layout != as_seen.rt_info.end()) port.layout = &*layout;
}

// A v10 reader adds the layer's name to the port's. At best that is one of them already; it must never be another
// tensor's, or OpenVINO refuses the file.
void Naming::name_v10_layer(const Node& node) {
  const auto [entry, is_new] = layer_names_.try_emplace(&node, node.name);
  if (!is_new) return;
  std::string& name = entry->second;
  std::vector<const Value*> outputs;
  for (int i = 0; i < node.output_count(); ++i) {
    if (ports_.contains(&node.output(i))) outputs.push_back(&node.output(i));
  }
  const auto adds_a_name = [&](const Value* value) {
    return !contains(ports_.at(value).names, implied_name(name, *value));
  };
  if (std::ranges::all_of(outputs, adds_a_name)) {
    const std::string suffix = implied_name("", *outputs[0]);
    const std::vector<std::string>& wanted = ports_.at(outputs[0]).names;
    const auto fitting = std::ranges::find_if(wanted, [&](const std::string& one) { return one.ends_with(suffix); });
    if (fitting != wanted.end()) name = fitting->substr(0, fitting->size() - suffix.size());
  }
  const auto clashes = [&](const Value* value) {
    return adds_a_name(value) && taken_.contains(implied_name(name, *value));
  };
  while (std::ranges::any_of(outputs, clashes)) name += '_';
  for (const Value* value : outputs) taken_.insert(implied_name(name, *value));
}

const std::string& Naming::layer_name(const Node& node) const {
  const auto found = layer_names_.find(&node);
  return found == layer_names_.end() ? node.name : found->second;
}

std::vector<std::string> Naming::port_names(const Value& value) {
  std::vector<std::string> names;
  if (const auto port = ports_.find(&value); port != ports_.end()) {
    names = port->second.names;
    if (layers_name_ports_) std::erase(names, implied_name(layer_name(*value.producer), value));
    return names;
  }
  for (const std::string& name : value.names) {
    if (taken_.insert(name).second) names.push_back(name);
  }
  return names;
}

std::vector<std::string> Naming::output_names(const Node& result) const {
  const auto port = ports_.find(&result.input(0));
  const std::vector<std::string>& names = result.output().names;
  if (layers_name_ports_ || port == ports_.end() || std::ranges::is_permutation(names, port->second.names)) return {};
  return names;
}

std::vector<Annotation> Naming::port_rt_info(const Value& value) const {
  std::vector<Annotation> entries = value.rt_info;
  if (const auto port = ports_.find(&value); port != ports_.end()) {
    std::erase_if(entries, is_layout);
    if (port->second.layout) entries.push_back(*port->second.layout);
  }
  return entries;
}

}  // namespace ovtrim::ir
