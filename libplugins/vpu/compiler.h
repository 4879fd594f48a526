// The compiler for the Myriad X. There is no device behind it: its Programs run on the host.
#pragma once

#include "libcore/passes/pipeline.h"
#include "libcore/runtime/program.h"
#include "libplugins/vpu/options.h"

namespace ovtrim::vpu {

// The common passes, then the VPU's own. The model's inputs and outputs keep their types.
PassReport prepare(Graph& graph, const PassOptions& options);

// Those that are the VPU's own.
std::vector<PassInfo> list_passes();

// The last pass of prepare().
int64_t convert_to_device_types(Graph& graph);

// Takes a prepared graph, and fails with all that the device cannot do.
Program compile(const Graph& graph, const Options& options);

}  // namespace ovtrim::vpu
