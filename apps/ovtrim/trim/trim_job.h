#pragma once

#include "apps/ovtrim/trim/report.h"

namespace ovtrim::cli {

struct TrimOptions {
  std::vector<ModelArgument> models;
  std::vector<std::string> stats;
  IsaSet isas;  // empty: the default
  bool keeps_ir = false;
  bool is_static = false;
  InputOptions inputs;
  PipelineOptions pipeline;

  // The arguments with which ovtrim-run loads a model that trim left in `folder`.
  Words run_arguments(const fs::path& folder, const ModelArgument& model) const;
};

// Optimises, compiles, collects, rebuilds and verifies. `folder` changes only if all that succeeds.
Report trim(const TrimOptions& options, const Kit& kit, const fs::path& folder);

}  // namespace ovtrim::cli
