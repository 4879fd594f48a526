#include "apps/runner/run.h"

#include "apps/ovtrim/cli/shared_options.h"
#include "apps/ovtrim/vpu/compare.h"

namespace ovtrim::cli {
namespace {

class RunCommand final : public Command {
 public:
  void declare(Options& options) override {
    declare_model(options, model_);
    declare_inputs(options, run_.inputs);
    options.value("--output-dir", "DIR", run_.output_folder, "Write output0.npy, output1.npy, ... there");
    options.number("--threads", run_.threads, 0, ThreadPool::kMaxThreads,
                   "Threads to use (default: all that the process may use)");
    options.number("--repeat", run_.repeat, 1, INT32_MAX,
                   "Run N inferences, with state carried over, and keep the last outputs");
    options.flag("--compare-cpu", compares_, "With -d VPU: find the first layer where f16 overflows or drifts");
    declare_pipeline(options, pipeline_);
    options.examples = {"ovtrim run -m model.xml --input image.npy --output-dir results",
                        "ovtrim run -m model.ovt --data-shape 'ids[1,128],mask[1,128]' --repeat 100"};
  }

  void run() override {
    if (!compares_) return run_model(model_.path, pipeline_.given, run_);
    if (pipeline_.device != "VPU") throw UsageError("--compare-cpu needs -d VPU");
    compare_with_cpu(model_.path, pipeline_, run_);
  }

 private:
  ModelArgument model_;
  PipelineOptions pipeline_;
  RunOptions run_;
  bool compares_ = false;
};

}  // namespace

std::unique_ptr<Command> make_run_command() { return std::make_unique<RunCommand>(); }

}  // namespace ovtrim::cli
