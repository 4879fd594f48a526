// What `ovtrim info` tells of a model.
#pragma once

#include <map>
#include <optional>

#include "apps/library/pipeline_options.h"
#include "apps/ovtrim/usage/isa_list.h"
#include "libcore/ir/reader.h"
#include "libplugins/vpu/plan.h"

namespace ovtrim::cli {

struct PortInfo {
  std::vector<std::string> names;
  std::string type, shape;
};

// Whether a runtime that is built from some usage would load the model.
struct Coverage {
  IsaSet isas;
  std::vector<std::string> missing;  // kernels, and for an IR what reading it takes
  bool has_all_kernels = true;       // then the model runs once it is compiled
};

struct ModelInfo {
  std::string path, name, format, device;
  std::vector<PortInfo> inputs, outputs, variables;
  std::map<std::string, int> ops;  // as read from an IR; after optimising in a .ovt
  std::vector<std::pair<std::string, int64_t>> sizes;
  std::vector<std::string> kernels;  // families, without their instruction sets
  std::vector<UnsupportedLayer> unsupported;
  std::optional<Coverage> coverage;
  std::optional<Graph> graph;         // of an IR
  std::optional<vpu::Plan> vpu_plan;  // for that graph
  std::string problem;                // why it does not compile; the rest is then as much as could be learned
};

// `stats` are usage files to check it against; there may be none.
ModelInfo inspect(const std::string& path, const PipelineOptions& pipeline, const std::vector<std::string>& stats);

std::string text_of(const ModelInfo& info);
std::string json_of(const ModelInfo& info);

}  // namespace ovtrim::cli
