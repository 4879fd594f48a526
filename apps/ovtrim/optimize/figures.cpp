#include "apps/ovtrim/optimize/outcome.h"
#include "libcore/graph/flops.h"

namespace ovtrim::cli {
namespace {

// Tensors live from their producer to their last consumer, in the graph's own order and with nothing fused.
class Tally {
 public:
  Tally(const Graph& graph, ModelFigures& figures) : figures_(figures), readers_left_(graph.id_limit(), kWeights) {
    for (const Node* node : graph.ordered_nodes()) visit(*node);
  }

  double flops = 0;
  double peak_bytes = 0;
  bool is_static = true;
  bool is_bounded = true;

 private:
  static constexpr int64_t kWeights = -1;

  double output_bytes(const Node& node) {
    double bytes = 0;
    for (int i = 0; i < node.output_count(); ++i) {
      const Value& output = node.output(i);
      const int64_t count = output.shape.has_rank() ? element_count(output.shape).max : Dim::kInfinity;
      is_bounded &= count != Dim::kInfinity;
      bytes += static_cast<double>(count) * bits_of(output.type) / 8;
    }
    return bytes;
  }

  void visit(const Node& node) {
    ++figures_.ops[std::string(node.type())];
    ++figures_.layers;
    double body_bytes = 0;
    for (const Body& body : node.bodies) {
      const Tally inner(*body.graph, figures_);
      flops += inner.flops;
      body_bytes = std::max(body_bytes, inner.peak_bytes);
      is_static &= inner.is_static;
      is_bounded &= inner.is_bounded;
    }
    const auto is_activation = [&](const Value* input) { return readers_left_[input->producer->id()] != kWeights; };
    if (node.is("Result") ||
        !(node.is_any_of({"Parameter", "ReadValue"}) || std::ranges::any_of(node.inputs(), is_activation)))
      return;
    if (node.is("Parameter")) is_static &= node.output().shape.is_static();
    flops += flops_of(node);
    live_bytes_ += output_bytes(node);
    peak_bytes = std::max(peak_bytes, live_bytes_ + body_bytes);
    readers_left_[node.id()] = 0;
    for (int i = 0; i < node.output_count(); ++i) readers_left_[node.id()] += std::ssize(node.output(i).uses());
    for (const Value* input : node.inputs()) {
      if (is_activation(input) && --readers_left_[input->producer->id()] == 0)
        live_bytes_ -= output_bytes(*input->producer);
    }
  }

  ModelFigures& figures_;
  std::vector<int64_t> readers_left_;
  double live_bytes_ = 0;
};

}  // namespace

ModelFigures figures_of(const Graph& graph) {
  ModelFigures figures;
  const Tally tally(graph, figures);
  if (tally.is_static) figures.flops = tally.flops;
  if (tally.is_bounded && tally.peak_bytes < 0x1p62)
    figures.peak_activation_bytes = static_cast<int64_t>(tally.peak_bytes);
  return figures;
}

}  // namespace ovtrim::cli
