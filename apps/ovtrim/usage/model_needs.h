#pragma once

#include <map>
#include <string>
#include <vector>

#include "apps/ovtrim/cli/shared_options.h"
#include "apps/ovtrim/usage/isa_list.h"
#include "libcc/recorder.h"
#include "libcc/usage/usage.h"

namespace ovtrim::cli {

struct LayerTime {
  std::string name, type, kernel;
  int64_t nanoseconds = 0;  // without the layers nested in it
};

// The options that must be given again to compile an IR that `pipeline` has optimised.
Settings settings_after_optimizing(const PipelineOptions& pipeline);

// All that a runtime must hold for one model. That follows from compiling it; running it only adds times.
class ModelNeeds {
 public:
  // The kernels of its Program.
  static ModelNeeds of_kernels(const ModelArgument& model, const PipelineOptions& pipeline);
  // Also what it takes to read the IR, both as it is and as optimised. The latter is left at `optimized_path`.
  static ModelNeeds of_ir(const ModelArgument& model, const PipelineOptions& pipeline,
                          const std::string& optimized_path);

  const Program& program() const { return programs_.back(); }

  // Runs the model on each of `isas` that this CPU has, or else on its best. Warns if no made-up data fits.
  Trial try_out(const InputOptions& inputs, const IsaSet& isas);
  // On the best instruction set that was tried.
  const std::vector<LayerTime>& layer_times() const { return layer_times_; }

  void add_to(cc::Usage& usage, const IsaSet& isas) const;

 private:
  void time(const Executable& executable, Request& request, Isa isa);

  ModelArgument model_;
  std::vector<Program> programs_;
  std::vector<cc::Use> reading_;
  std::map<Isa, std::map<std::string, cc::Timing>> kernel_times_;
  std::vector<LayerTime> layer_times_;
};

}  // namespace ovtrim::cli
