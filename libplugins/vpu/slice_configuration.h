#pragma once

#include "libplugins/vpu/phases.h"

namespace ovtrim::vpu {

enum class SliceMode : uint8_t {
  slice,      // one item of the batch in each iteration
  unchanged,  // whole in each iteration
};

// How a node can run on one item of a dynamic batch at a time.
class SliceConfiguration {
 public:
  // Not sliceable.
  SliceConfiguration() = default;
  SliceConfiguration(std::vector<SliceMode> inputs, std::vector<SliceMode> outputs)
      : inputs_(std::move(inputs)), outputs_(std::move(outputs)) {}

  bool is_sliceable() const { return !outputs_.empty(); }
  // Both fail unless is_sliceable().
  const std::vector<SliceMode>& inputs() const;
  const std::vector<SliceMode>& outputs() const;

 private:
  std::vector<SliceMode> inputs_, outputs_;
};

// A node is sliceable if axis 0 is all that is dynamic about it, and the items along that axis do not mix.
SliceConfiguration slice_configuration_of(const Node& node, const Phases& phases);

}  // namespace ovtrim::vpu
