#include <cstdio>

#include "apps/ovtrim/cli/shared_options.h"
#include "apps/ovtrim/info/model_info.h"

namespace ovtrim::cli {
namespace {

class InfoCommand final : public Command {
 public:
  void declare(Options& options) override {
    declare_model(options, model_);
    options.list("--stat", "CSV", stats_, "Say whether a runtime built from this usage would load the model");
    options.flag("--json", as_json_, "Print JSON");
    declare_pipeline(options, pipeline_);
    options.examples = {"ovtrim info -m model.xml", "ovtrim info -m model.ovt --stat 'stats/*.csv' --json"};
  }

  void run() override {
    const ModelInfo info = inspect(model_.path, pipeline_, stats_);
    std::fputs((as_json_ ? json_of(info) : text_of(info)).c_str(), stdout);
    if (!info.problem.empty()) fail_in_file(model_.path, Error(info.problem));
    OVTRIM_CHECK(!info.coverage || info.coverage->missing.empty(),
                 "the usage does not cover '%s'. Run `ovtrim collect` on it, and add that file to the others",
                 model_.path.c_str());
  }

 private:
  ModelArgument model_;
  std::vector<std::string> stats_;
  bool as_json_ = false;
  PipelineOptions pipeline_;
};

}  // namespace

std::unique_ptr<Command> make_info_command() { return std::make_unique<InfoCommand>(); }

}  // namespace ovtrim::cli
