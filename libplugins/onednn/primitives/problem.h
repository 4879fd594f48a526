#pragma once

#include "libplugins/onednn/primitives/library.h"

namespace ovtrim::onednn {

// Where a tensor's elements lie, whatever their type.
struct View {
  Dims sizes, strides;

  Layout as(DataType type) const { return {sizes, type, strides}; }
};

// A step's tensors with their axes in oneDNN's order. An empty axis of an input counts as one zero, since oneDNN would
// leave the output unwritten.
struct Views {
  Views(const LayerParameters& layer, const KernelContext& context);

  // Has a size of 1 on every axis but, if `per_channel`, that of the output's channels.
  View broadcast(bool per_channel) const;

  View source, weights, target;
  size_t channel_axis = 1;
};

// The window alone; the layouts are left to the caller.
Problem problem_of(const LayerParameters& layer, const Views& views);

}  // namespace ovtrim::onednn
