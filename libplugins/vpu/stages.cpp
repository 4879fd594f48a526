#include "libplugins/vpu/stages.h"

#include "libcore/graph/interface.h"
#include "libcore/ops/nn/window.h"
#include "libplugins/vpu/nce.h"
#include "libplugins/vpu/op_families.h"

namespace ovtrim::vpu {
namespace {

bool has_window(const Node& node, const WindowAttributes& window, const Shape& kernel, int64_t size, int64_t stride,
                int64_t pad) {
  for (const int axis : {0, 1}) {
    const Padding padding = window_padding(window, axis, node.input(0).shape[2 + axis].min, size);
    if (kernel[kernel.size() - 2 + axis] != size || window.stride(axis) != stride || padding.begin != pad ||
        padding.end != pad) {
      return false;
    }
  }
  return true;
}

class StageFormer {
 public:
  StageFormer(const Graph& graph, const Options& resources, int depth)
      : graph_(graph), phases_(graph), resources_(resources), depth_(depth), is_fused_(graph.id_limit()) {}

  void append_to(std::vector<Stage>& stages) {
    // A stage waits for its last layer's turn, when the constants of all its layers are there.
    std::vector<Stage> by_last_layer(graph_.id_limit());
    for (const Node* node : graph_.ordered_nodes()) {
      if (phases_.of(*node) != Phase::data || node->is("Result")) continue;
      if (!is_fused_[node->id()]) {
        Stage stage = stage_from(*node);
        const int last = stage.layers.back()->id();
        by_last_layer[last] = std::move(stage);
      }
      if (!by_last_layer[node->id()].layers.empty()) stages.push_back(std::move(by_last_layer[node->id()]));
      for (const Body& body : node->bodies) StageFormer(*body.graph, resources_, depth_ + 1).append_to(stages);
    }
    for (const Node* result : graph_.results)
      stages.push_back({{result}, depth_, depth_ ? Engine::none : Engine::shave});
  }

 private:
  Stage stage_from(const Node& node) {
    Stage stage{{&node}, depth_};
    const bool converts_input =
        node.is("Parameter") && depth_ == 0 && input_type(graph_, node) != stored_type(node.output().type);
    if ((node.is("Parameter") && !converts_input) || is_view(node) || !node.bodies.empty()) stage.engine = Engine::none;
    try_nce(stage, phases_, resources_.cmx_slices);
    if (is_convolution(node) || node.is("MatMul")) absorb(stage, &StageFormer::is_bias);
    if (stage.engine == Engine::nce || has_binary_attributes(node)) absorb(stage, &StageFormer::is_activation);
    if (stage.engine == Engine::nce && node.is("Convolution") &&
        has_window(node, node.attributes<ConvolutionAttributes>(), node.input(1).shape.to_shape(), 3, 1, 1)) {
      absorb(stage, &StageFormer::is_halving_pool);
    }
    return stage;
  }

  void absorb(Stage& stage, bool (StageFormer::*fits)(const Node& next, const Value& from) const) {
    const Value& from = stage.layers.back()->output();
    const Node* next = from.sole_consumer();
    if (!next || !is_real(from.type) || !(this->*fits)(*next, from)) return;
    stage.layers.push_back(next);
    is_fused_[next->id()] = true;
  }

  // One number for each channel, or for all.
  bool is_bias(const Node& next, const Value& from) const {
    if (!next.is("Add") || next.output().shape != from.shape || from.shape.size() < 2) return false;
    const Value& bias = next.input(&next.input(0) == &from ? 1 : 0);
    const int from_the_back = from.producer->is("MatMul") ? 1 : from.shape.size() - 1;
    const Dim channels = bias.shape.size() < from_the_back ? 1 : bias.shape[bias.shape.size() - from_the_back];
    return phases_.is_constant(bias) && element_count(bias.shape) == channels;
  }

  bool is_activation(const Node& next, const Value& /*from*/) const {
    const bool is_leaky =
        next.is("PRelu") && phases_.is_constant(next.input(1)) && element_count(next.input(1).shape) == 1;
    return is_leaky || next.is_any_of({"Relu", "Clamp"});
  }

  bool is_halving_pool(const Node& next, const Value& /*from*/) const {
    if (!next.is_any_of({"MaxPool", "AvgPool"})) return false;
    Stage alone{{&next}};
    try_nce(alone, phases_, resources_.cmx_slices);
    const auto& pool = next.attributes<PoolAttributes>();
    return alone.engine == Engine::nce && has_window(next, pool.window, pool.kernel, 2, 2, 0);
  }

  const Graph& graph_;
  Phases phases_;
  const Options& resources_;
  int depth_;
  std::vector<bool> is_fused_;
};

}  // namespace

bool is_view(const Node& node) {
  return node.traits().is_view || (node.is_any_of({"Convert", "ConvertLike"}) &&
                                   stored_type(node.input(0).type) == stored_type(node.output().type));
}

std::vector<Stage> form_stages(const Graph& graph, const Options& resources) {
  std::vector<Stage> stages;
  StageFormer(graph, resources, 0).append_to(stages);
  return stages;
}

}  // namespace ovtrim::vpu
