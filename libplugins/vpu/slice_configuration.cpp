#include "libplugins/vpu/slice_configuration.h"

#include <functional>

#include "libcore/ops/math/attributes.h"
#include "libcore/ops/nn/attributes.h"
#include "libplugins/vpu/op_families.h"

namespace ovtrim::vpu {
namespace {

using Modes = std::vector<SliceMode>;  // empty if the node is not sliceable

bool has_only_dynamic_batch(const PartialShape& shape) {
  return !shape.empty() && !shape[0].is_static() &&
         std::all_of(shape.begin() + 1, shape.end(), std::mem_fn(&Dim::is_static));
}

// Input 0 is data, and the others are weights or sizes.
Modes modes_with_weights(const Node& node, const Phases& phases) {
  if (!has_only_dynamic_batch(node.input(0).shape)) return {};
  Modes modes{SliceMode::slice};
  for (int i = 1; i < node.input_count(); ++i) {
    if (!phases.is_constant(node.input(i))) return {};
    modes.push_back(SliceMode::unchanged);
  }
  return modes;
}

Modes modes_of_matmul(const Node& node, const Phases& phases) {
  // A matrix's own rows are no batch; and weights of rank 3 give a dynamic output only if they broadcast.
  if (node.input(0).shape.size() != 3 || node.input(1).shape.size() > 3) return {};
  return modes_with_weights(node, phases);
}

Modes modes_of_pooling(const Node& node, const Phases& phases) {
  const bool indices_span_the_batch =
      node.is("MaxPool") && node.output_count() > 1 && !node.output(1).uses().empty() &&
      normalize_axis(node.attributes<PoolAttributes>().axis, node.output().shape.size()) == 0;
  return indices_span_the_batch ? Modes{} : modes_with_weights(node, phases);
}

Modes modes_of_element_wise(const Node& node) {
  const bool broadcasts = has_binary_attributes(node);
  if (broadcasts && node.attributes<BinaryAttributes>().auto_broadcast == AutoBroadcast::pdpd) return {};
  Modes modes;
  for (const Value* input : node.inputs()) {
    const bool has_batch_axis = input->shape.size() == node.output().shape.size();
    if (has_batch_axis && has_only_dynamic_batch(input->shape)) {
      modes.push_back(SliceMode::slice);
    } else if (input->shape.is_static() && (!has_batch_axis || input->shape[0] == 1)) {
      modes.push_back(SliceMode::unchanged);
    } else {
      return {};
    }
  }
  return modes;
}

}  // namespace

const std::vector<SliceMode>& SliceConfiguration::inputs() const {
  OVTRIM_CHECK(is_sliceable(), "a layer that is not sliceable has no modes for its inputs");
  return inputs_;
}

const std::vector<SliceMode>& SliceConfiguration::outputs() const {
  OVTRIM_CHECK(is_sliceable(), "a layer that is not sliceable has no modes for its outputs");
  return outputs_;
}

SliceConfiguration slice_configuration_of(const Node& node, const Phases& phases) {
  if (node.output_count() == 0 || !has_only_dynamic_batch(node.output().shape)) return {};
  Modes inputs;
  if (node.is("MatMul")) inputs = modes_of_matmul(node, phases);
  if (is_convolution(node)) inputs = modes_with_weights(node, phases);
  if (is_pooling(node)) inputs = modes_of_pooling(node, phases);
  if (is_element_wise(node)) inputs = modes_of_element_wise(node);
  if (inputs.empty()) return {};
  return {std::move(inputs), Modes(node.output_count(), SliceMode::slice)};
}

}  // namespace ovtrim::vpu
