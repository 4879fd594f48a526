#pragma once

#include "libcore/runtime/program.h"
#include "libplugins/vpu/plan.h"

namespace ovtrim::vpu {

// A Program that carries out the plan on the host: each stage reads f16 from its planned buffers, computes in f32 on
// the CPU's kernels, and rounds into its own planned buffer.
Program lower_for_host(const Graph& graph, const Plan& plan);

}  // namespace ovtrim::vpu
