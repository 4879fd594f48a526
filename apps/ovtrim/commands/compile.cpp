#include <cstdio>

#include "apps/library/pipeline.h"
#include "apps/ovtrim/cli/log.h"
#include "apps/ovtrim/cli/shared_options.h"
#include "apps/ovtrim/optimize/precision_loss.h"
#include "libcore/base/file.h"

namespace ovtrim::cli {
namespace {

class CompileCommand final : public Command {
 public:
  void declare(Options& options) override {
    declare_model(options, model_);
    options.value("-o,--output", "FILE", output_, "Where to write it (default: NAME.ovt)");
    declare_inputs(options, inputs_);
    declare_pipeline(options, pipeline_);
    options.examples = {"ovtrim compile -m model.xml",
                        "ovtrim compile -m model.xml --shape '[1,3,?,?]' -o any-size.ovt"};
  }

  void run() override {
    if (output_.empty()) output_ = model_.name + ".ovt";
    refuse_to_replace(model_.path, output_);
    const auto executable = make_executable(compile_model(model_.path, pipeline_), model_.path);
    try_out(*executable);
    const SharedBytes& image = executable->program().image();
    write_file(output_, {reinterpret_cast<const char*>(image.data.get()), static_cast<size_t>(image.size)});
    std::printf("Wrote %s: %ld bytes, for the %s\n", output_.c_str(), image.size, executable->program().device());
  }

 private:
  void try_out(const Executable& executable) const try {
    Request request(executable, 0);
    const Trial trial = trial_run(request, inputs_);
    if (!trial.succeeded()) log::warning(model_.path + " is unverified: " + trial.failure);
    if (const auto loss = difference_from_f32(model_.path, pipeline_, executable.program(), trial))
      std::fputs(loss->summary().c_str(), stdout);
  } catch (const Error& error) {
    fail_in_file(model_.path, error);
  }

  ModelArgument model_;
  std::string output_;
  InputOptions inputs_;
  PipelineOptions pipeline_;
};

}  // namespace

std::unique_ptr<Command> make_compile_command() { return std::make_unique<CompileCommand>(); }

}  // namespace ovtrim::cli
