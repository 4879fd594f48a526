#include <cstdio>

#include "apps/ovtrim/cli/log.h"
#include "apps/ovtrim/system/files.h"
#include "apps/ovtrim/usage/application.h"
#include "apps/ovtrim/usage/model_needs.h"
#include "libcc/usage/usage_file.h"
#include "libcore/base/file.h"

namespace ovtrim::cli {
namespace {

class CollectCommand final : public Command {
 public:
  void declare(Options& options) override {
    declare_models(options, models_);
    options.value("-o,--output", "CSV", output_,
                  "One file for all (default: NAME.DEVICE.csv; with --isa, NAME.DEVICE.ISA.csv)");
    declare_isas(options, isas_);
    declare_inputs(options, inputs_);
    options.list("application", "-- APP ARGS", application_,
                 "A program that uses the full libovtrim.so, in place of -m");
    declare_pipeline(options, pipeline_);
    options.examples = {"ovtrim collect -m model.xml", "ovtrim collect -m detector.xml classifier.xml --isa avx2,neon",
                        "ovtrim collect -o app.csv -- ./app --camera 0"};
  }

  void run() override {
    if (models_.empty() == application_.empty()) throw UsageError("give either -m MODEL, or -o CSV -- APP ARGS");
    const IsaSet isas = isas_.empty() ? default_isas() : isas_;
    if (!application_.empty()) {
      if (output_.empty()) throw UsageError("name the usage file: ovtrim collect -o CSV -- APP ARGS");
      if (!pipeline_.given.empty() || !inputs_.files.empty() || !inputs_.data_shape.empty()) {
        throw UsageError("a program chooses its own inputs and pipeline options; they apply to -m only");
      }
      files_[output_] = collect_application(application_, isas);
    }
    for (const ModelArgument& model : models_) refuse_to_replace(model.path, output_);
    for (const ModelArgument& model : models_) collect(model, isas);
    for (const auto& [path, usage] : files_) {
      write_file(path, cc::csv_of(usage));
      std::printf("Wrote %s\n", path.c_str());
    }
  }

 private:
  void collect(const ModelArgument& model, const IsaSet& isas) {
    log::info("Collecting " + model.path);
    ModelNeeds needs = is_compiled_model(model.path)
                           ? ModelNeeds::of_kernels(model, pipeline_)
                           : ModelNeeds::of_ir(model, pipeline_, ScratchFolder().path() / "optimized.xml");
    needs.try_out(inputs_, isas);
    const std::string stem = model.name + "." + needs.program().device();
    if (!output_.empty() || isas_.empty()) {
      needs.add_to(files_[output_.empty() ? stem + ".csv" : output_], isas);
      return;
    }
    for (const Isa isa : isas) needs.add_to(files_[stem + "." + name_of(isa) + ".csv"], {isa});
  }

  std::vector<ModelArgument> models_;
  Words application_;
  std::string output_;
  IsaSet isas_;
  InputOptions inputs_;
  PipelineOptions pipeline_;
  std::map<std::string, cc::Usage> files_;
};

}  // namespace

std::unique_ptr<Command> make_collect_command() { return std::make_unique<CollectCommand>(); }

}  // namespace ovtrim::cli
