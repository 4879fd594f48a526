#pragma once

#include "libcore/graph/graph.h"
#include "libcore/passes/options.h"

namespace ovtrim {

struct PrecisionOptions {
  std::vector<PrecisionConversion> conversions;
  // Puts Converts after Parameters and before Results, so that the model's inputs and outputs keep their types.
  bool keep_interface = true;
  // Leaves in f32 what f16 would harm: guarded divisions, sums of exponentials, constants out of range, shape maths.
  bool keep_sensitive_parts = true;
};

// Retypes a graph and its bodies, in standard ops. Constants saturate. Returns how many nodes changed, and appends the
// names of the layers that stay in f32 to `kept`.
int64_t convert_precision(Graph& graph, const PrecisionOptions& options, std::vector<std::string>* kept = nullptr);

}  // namespace ovtrim
