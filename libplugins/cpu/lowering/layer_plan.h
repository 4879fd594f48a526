// Decides how one convolution, or one MatMul with constant weights, is computed.
#pragma once

#include "libplugins/cpu/lowering/chain_builder.h"
#include "libplugins/cpu/lowering/weights.h"

namespace ovtrim::cpu {

// Nothing if a size does not fit.
std::optional<Window> window_of(const WindowAttributes& attributes, const Shape& kernel);

// The sizes of a node that the layer kernels can take; nothing for any other.
std::optional<LayerParameters> describe_layer(const CpuLowering& lowering, const Node& node);
bool has_integer_weights(const CpuLowering& lowering, const Node& node);

struct LayerPlan {
  LayerParameters parameters;
  PackedWeights weights;
  Affine epilogue;  // what makes reals of the sums
  bool is_winograd = false;

  std::string family() const;
};

// `output` gives the size of the result where it is known. `levels` is set if the input can be had as levels.
// The weights of a convolution are [groups * out, in, taps...]; `is_depth_major` is for a MatMul's [in, out].
LayerPlan plan_layer(const LayerParameters& parameters, const Weights& weights, bool is_depth_major,
                     const PartialShape& output, const std::optional<Affine>& levels, const Options& options);

// Adds a step for a layer that feeds another kernel and not a value of the graph.
SlotId emit_inner_layer(CpuLowering& lowering, const Node& node, const LayerParameters& parameters,
                        const std::vector<float>& weights, const std::vector<float>& bias, SlotId input);

}  // namespace ovtrim::cpu
