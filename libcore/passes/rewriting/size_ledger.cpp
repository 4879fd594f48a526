#include "libcore/passes/rewriting/size_ledger.h"

namespace ovtrim::passes {
namespace {

// The writer's shortest spelling, without names and dimensions: what removing the layer is certain to save.
int64_t least_xml_bytes(const Node& node) {
  constexpr int64_t kLayer = 120;
  constexpr int64_t kPortAndEdge = 75;
  return node.constant ? SizeLedger::kConstantXmlBytes : kLayer + kPortAndEdge * node.input_count();
}

}  // namespace

void SizeLedger::open(const Graph& graph) {
  sharers_.clear();
  for (const Node* node : graph.ordered_nodes()) add(*node);
  growth_ = {};
}

void SizeLedger::enter(const Node& node, int sign) {
  growth_.layers += sign;
  growth_.xml += sign * least_xml_bytes(node);
  if (node.constant && node.constant->bytes.size > 0) {
    const SharedBytes& bytes = node.constant->bytes;
    const int64_t sharers = sharers_[bytes.data.get()] += sign;
    if (sharers == (sign > 0 ? 1 : 0)) growth_.weights += sign * bytes.size;
    if (sharers == 0) sharers_.erase(bytes.data.get());
  }
  for (const Body& body : node.bodies) {
    for (const Node* inner : body.graph->ordered_nodes()) enter(*inner, sign);
  }
}

}  // namespace ovtrim::passes
