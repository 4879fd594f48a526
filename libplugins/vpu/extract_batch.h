#pragma once

#include "libcore/graph/graph.h"

namespace ovtrim::vpu {

// The NCE needs static shapes. So each region around a convolution, pooling or MatMul whose only dynamic dimension is
// the batch becomes a Loop over that batch, with a static body. Returns the number of Loops.
int64_t extract_dynamic_batch(Graph& graph);

}  // namespace ovtrim::vpu
