#include "apps/library/pipeline.h"
#include "apps/library/pipeline_table.h"
#include "libplugins/vpu/compiler.h"

namespace ovtrim {

constinit const Device vpu_device{
    [](Graph& graph, const PipelineOptions& options) { return vpu::prepare(graph, options.passes); },
    [](const Graph& graph, const PipelineOptions& options) { return vpu::compile(graph, options.vpu); },
};

}  // namespace ovtrim
