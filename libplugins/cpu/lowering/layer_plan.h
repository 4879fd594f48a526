// Decides how one convolution, or one MatMul with constant weights, is computed.
#pragma once

#include "libplugins/cpu/lowering/chain_builder.h"
#include "libplugins/cpu/lowering/weights.h"

namespace ovtrim::cpu {

// Nothing if a size does not fit.
std::optional<Window> window_of(const WindowAttributes& attributes, const Shape& kernel);

// Whether no position of the window can lie wholly in the padding.
bool always_meets_input(const Window& window);

// The sizes of a node that the layer kernels can take; nothing for any other.
std::optional<LayerParameters> describe_layer(const CpuLowering& lowering, const Node& node);
bool has_integer_weights(const CpuLowering& lowering, const Node& node);

struct LayerPlan {
  LayerParameters parameters;
  PackedWeights weights;
  Affine epilogue;  // what makes reals of the sums
  bool is_winograd = false;
  bool skips_zeros = false;

  std::string family() const;
  // Puts the epilogue, if there is one, at the front of the chain.
  void scale_sums(ChainBuilder& chain) const;
  // Appends the weights and what the chain needs to a step's inputs.
  LayerParameters bind(CpuLowering& lowering, ChainBuilder& chain, std::vector<SlotId>& inputs) const;
};

// What is known of a layer's surroundings.
struct LayerContext {
  PartialShape output;
  std::optional<Affine> levels;  // if the input can be had as levels
  bool has_many_zeros = false;   // the input comes from a ReLU
  bool is_depth_major = false;   // the weights are a MatMul's [in, out], and not [groups * out, in, taps...]
};

LayerPlan plan_layer(const LayerParameters& parameters, const Weights& weights, const LayerContext& context,
                     const Options& options);

// Adds a step for a layer that feeds another kernel and not a value of the graph.
SlotId emit_inner_layer(CpuLowering& lowering, const Node& node, const LayerParameters& parameters,
                        const std::vector<float>& weights, ChainBuilder& chain, SlotId input);

// For a convolution whose chain has been gathered; false if it is best computed as planned.
bool lower_regrouped(CpuLowering& lowering, const Node& node, const LayerPlan& plan, ChainBuilder& chain);

}  // namespace ovtrim::cpu
