#include "libcore/passes/inputs.h"

namespace ovtrim::passes {
namespace {

const std::string* spelled_layout(const Annotation& annotation) {
  for (const auto& [name, value] : annotation.attributes) {
    if (name == "layout") return &value;
  }
  return nullptr;
}

}  // namespace

Node& find_input(const Graph& graph, const std::string& name) {
  for (Node* parameter : graph.parameters) {
    if (std::ranges::count(parameter->output().names, name) > 0) return *parameter;
  }
  const auto found = std::ranges::find(graph.parameters, name, &Node::name);
  OVTRIM_CHECK(found != graph.parameters.end(), "the model has no input '%s'; it has %s", name.c_str(),
               list_inputs(graph).c_str());
  return **found;
}

std::string list_inputs(const Graph& graph) {
  std::string list;
  for (const Node* parameter : graph.parameters) {
    const Value& port = parameter->output();
    list += text("%s%s %s", list.empty() ? "" : ", ", (port.names.empty() ? parameter->name : port.names[0]).c_str(),
                 to_string(port.shape).c_str());
  }
  return list.empty() ? "none" : list;
}

std::string layout_of(const Value& port) {
  std::string letters;
  for (const Annotation& annotation : port.rt_info) {
    const std::string* spelled = spelled_layout(annotation);
    if (!spelled || spelled->size() < 3) continue;
    for (size_t start = 1, end = 0; start < spelled->size(); start = end + 1) {
      end = std::min(spelled->find(',', start), spelled->size() - 1);
      letters += end - start == 1 ? (*spelled)[start] : '?';
    }
  }
  return letters;
}

void set_layout(Value& port, std::string_view layout) {
  std::erase_if(port.rt_info, spelled_layout);
  std::string spelled;
  for (const char letter : layout) (spelled += spelled.empty() ? '[' : ',') += letter;
  port.rt_info.push_back({"attribute", {{"name", "layout"}, {"version", "0"}, {"layout", spelled + ']'}}, {}});
}

}  // namespace ovtrim::passes
