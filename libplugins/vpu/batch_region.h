#pragma once

#include "libplugins/vpu/slice_configuration.h"

namespace ovtrim::vpu {

// The sliceable nodes around `target` that one Loop can hold, each after its producers. Computed values come in only
// at the first node and leave only from the last, and all that is sliced on the way in is one tensor.
std::vector<Node*> find_batch_region(Node& target, const Phases& phases);

}  // namespace ovtrim::vpu
