#pragma once

#include "apps/library/pipeline_options.h"
#include "apps/runner/run.h"

namespace ovtrim::cli {

// Runs an IR on the CPU and as compiled for the VPU, and prints how far apart each layer's outputs are.
void compare_with_cpu(const std::string& path, const PipelineOptions& pipeline, const RunOptions& options);

}  // namespace ovtrim::cli
