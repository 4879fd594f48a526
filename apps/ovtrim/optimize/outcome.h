// What `ovtrim optimize` tells of its work.
#pragma once

#include <map>

#include "apps/library/pipeline_options.h"
#include "apps/runner/inputs.h"
#include "libcore/graph/graph.h"
#include "libcore/passes/report.h"

namespace ovtrim::cli {

struct ModelFigures {
  std::map<std::string, int64_t> ops;  // bodies included
  int64_t layers = 0;
  int64_t xml_bytes = 0;
  int64_t bin_bytes = 0;
  // The first needs static shapes and the second bounded ones. A body counts once.
  std::optional<double> flops;
  std::optional<int64_t> peak_activation_bytes;
};

// All but the sizes of the files.
ModelFigures figures_of(const Graph& graph);

struct OutputDifference {
  std::string output;
  double largest = 0;   // infinite where only one side is NaN, or the shapes differ
  double relative = 0;  // to the original's largest value
};

// For each output, after both have run.
std::vector<OutputDifference> differences_of(const Request& reference, const Request& other);

struct Verification {
  std::string seeded;   // describes the inputs that were made up
  std::string failure;  // if the original could not be run
  std::vector<OutputDifference> outputs;
};

// Runs both on the CPU. `original` is as it was read, and goes through no pass but those that change its inputs.
Verification compare_models(Graph original, const Graph& optimized, const PipelineOptions& pipeline,
                            const InputOptions& inputs);

struct Outcome {
  std::string model, output;
  ModelFigures before, after;
  PassReport report;
  std::optional<Verification> verification;
};

std::string text_of(const Outcome& outcome);
std::string json_of(const Outcome& outcome);

}  // namespace ovtrim::cli
