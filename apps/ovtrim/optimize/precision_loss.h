// What --infer-precision costs in accuracy, for `compile` and `trim`.
#pragma once

#include <optional>

#include "apps/ovtrim/optimize/outcome.h"

namespace ovtrim::cli {

struct PrecisionLoss {
  const char* precision;
  bool is_seeded;
  std::vector<OutputDifference> outputs;

  std::string summary() const;
};

// Runs `program` on the trial's inputs, and the same model in f32 on the native kernels. Nothing if `program` is in
// f32 itself, or the trial failed.
std::optional<PrecisionLoss> difference_from_f32(const std::string& model_path, const PipelineOptions& pipeline,
                                                 const Program& program, const Trial& trial);

}  // namespace ovtrim::cli
