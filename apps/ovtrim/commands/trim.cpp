#include <cstdio>

#include "apps/ovtrim/trim/trim_job.h"

namespace ovtrim::cli {
namespace {

class TrimCommand final : public Command {
 public:
  void declare(Options& options) override {
    declare_models(options, trim_.models);
    options.list("--stat", "CSV", trim_.stats, "Usage files to cover too, or patterns for them");
    options.value("-o,--output", "DIR", output_, "Where to put the runtime (default: NAME-trimmed)");
    declare_isas(options, trim_.isas);
    options.flag("--keep-ir", trim_.keeps_ir, "Ship the models as IR, with a runtime that reads it");
    options.flag("--static", trim_.is_static, "Link ovtrim-run statically, so that it needs no library");
    options.add("--target", "ARCH", "x86_64 or aarch64 (default: this machine's)", Option::kOne,
                [this](const std::string& name) { target_ = architecture_named(name); });
    options.value("--toolchain", "FILE", toolchain_, "Build with this CMake toolchain file");
    options.flag("--json", as_json_, "Print the report as JSON");
    declare_inputs(options, trim_.inputs);
    declare_pipeline(options, trim_.pipeline);
    options.examples = {"ovtrim trim -m model.xml", "ovtrim trim -m detector.xml classifier.xml --isa avx2 -o runtime",
                        "ovtrim trim -m model.xml --target aarch64 --static", "ovtrim trim --stat merged.csv"};
  }

  void run() override {
    if (trim_.models.empty() && trim_.stats.empty()) throw UsageError("give a model with -m, or usage with --stat");
    if (output_.empty()) output_ = default_name() + "-trimmed";
    const Report report = trim(trim_, choose_kit(), output_);
    if (as_json_) {
      std::puts(report.json().c_str());
      return;
    }
    std::printf("\n%s\nWrote %s; see report.html there.\n", report.summary().c_str(), output_.c_str());
    if (trim_.models.empty()) return;
    std::string command = shell_quoted(RuntimeFolder{output_}.runner());
    for (const std::string& word : trim_.run_arguments(output_, trim_.models[0])) command += " " + shell_quoted(word);
    std::printf("Try: %s\n", command.c_str());
  }

 private:
  std::string default_name() const {
    if (!trim_.models.empty()) return trim_.models[0].name;
    return fs::exists(trim_.stats[0]) ? fs::path(trim_.stats[0]).stem() : "merged";
  }

  Kit choose_kit() const {
    if (toolchain_.empty()) return Kit::for_architecture(target_.empty() ? host_architecture() : target_);
    Kit kit = Kit::cross(toolchain_);
    if (target_.empty() || target_ == kit.architecture()) return kit;
    throw UsageError("'" + toolchain_ + "' builds for " + kit.architecture() + ", but --target is " + target_);
  }

  TrimOptions trim_;
  std::string output_, target_, toolchain_;
  bool as_json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_trim_command() { return std::make_unique<TrimCommand>(); }

}  // namespace ovtrim::cli
