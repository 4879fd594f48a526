// Options that several commands have.
#pragma once

#include "apps/library/pipeline_options.h"
#include "apps/ovtrim/cli/command.h"
#include "apps/runner/inputs.h"

namespace ovtrim::cli {

// "-m PATH" or "-m NAME=PATH".
struct ModelArgument {
  std::string name;  // by default the file's stem; it is safe as a file name
  std::string path;
};

Option& declare_model(Options& options, ModelArgument& model);
// Refuses two models of one name. Add .required() unless the command can do without.
Option& declare_models(Options& options, std::vector<ModelArgument>& models);

// Fails if `output` is the model's file, or its weights.
void refuse_to_replace(const std::string& model_path, const std::string& output);

// The pipeline's group; `last` is kGraph for a command that makes no Program.
// Pass `pipeline.given` to load_program(), which takes an .xml or a .ovt.
void declare_pipeline(Options& options, PipelineOptions& pipeline,
                      PipelineOption::Stage last = PipelineOption::kProgram);

// --input and --data-shape, for trial_run().
void declare_inputs(Options& options, InputOptions& inputs);

}  // namespace ovtrim::cli
