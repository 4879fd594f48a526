#include <cstdio>
#include <filesystem>

#include "apps/library/pipeline.h"
#include "apps/ovtrim/cli/log.h"
#include "apps/ovtrim/cli/shared_options.h"
#include "apps/ovtrim/optimize/outcome.h"
#include "libcore/ir/reader.h"
#include "libcore/ir/writer.h"
#include "libcore/passes/pipeline.h"
#include "libplugins/vpu/compiler.h"
#include "libplugins/vpu/plan.h"

namespace ovtrim::cli {
namespace {

namespace fs = std::filesystem;

int64_t size_or_zero(const std::string& path) {
  std::error_code missing;
  const uintmax_t size = fs::file_size(path, missing);
  return missing ? 0 : static_cast<int64_t>(size);
}

bool is_same_file(const std::string& a, const std::string& b) {
  std::error_code missing;
  return fs::equivalent(a, b, missing);
}

class OptimizeCommand final : public Command {
 public:
  void declare(Options& options) override {
    declare_model(options, model_).is_required = false;
    options.value("-o,--output", "FILE", output_, "The xml to write, with its bin beside it (default: NAME.opt.xml)");
    options.flag("--json", as_json_, "Print the report as JSON");
    options.flag("--verify", verifies_, "Run both models, and print the largest difference");
    declare_inputs(options, inputs_);
    options.flag("--list-passes", lists_passes_, "Print the passes in their order, and do nothing else");
    options.add("--dump-after", "NAME", "Write the model beside the output each time that this pass has run; or `all`",
                Option::kRepeatable, [&](const std::string& name) {
                  dumps_.push_back(name == "all" ? name : checked_pass_of_any_device(name));
                });
    declare_pipeline(options, pipeline_, PipelineOption::kGraph);
    options.examples = {
        "ovtrim optimize -m model.xml --verify", "ovtrim optimize -m model.xml --precision f16 -o half.xml",
        "ovtrim optimize -m model.xml --input-type u8 --input-layout NHWC --reverse-channels --scale 255"};
  }

  void run() override {
    if (lists_passes_) {
      for (const std::vector<PassInfo>& passes : {list_passes(), vpu::list_passes()}) {
        for (const PassInfo& pass : passes) std::printf("%-26s %s\n", pass.name.c_str(), pass.summary.data());
      }
      return;
    }
    if (model_.path.empty()) throw UsageError("--model is required");
    if (!verifies_ && !(inputs_.files.empty() && inputs_.data_shape.empty())) {
      throw UsageError("--input and --data-shape are for --verify");
    }
    if (output_.empty()) output_ = model_.name + ".opt.xml";
    refuse_to_break_model();
    if (!dumps_.empty())
      pipeline_.passes.after_pass = [&](std::string_view pass, const Graph& graph) { dump(pass, graph); };
    const Outcome outcome = optimize_model();
    if (!dumps_.empty() && dump_count_ == 0) log::warning("nothing was dumped: the model gave that pass no work");
    std::fputs((as_json_ ? json_of(outcome) : text_of(outcome)).c_str(), stdout);
  }

 private:
  // Replacing both of the model's files is fine; replacing one leaves a pair that does not match.
  void refuse_to_break_model() const {
    const std::string weights = weights_path_of(model_.path);
    const bool replaces_weights = is_same_file(weights, output_) || is_same_file(weights, weights_path_of(output_));
    if (replaces_weights && !is_same_file(model_.path, output_)) {
      throw UsageError("'" + output_ + "' would replace the model's weights, '" + weights +
                       "'; choose another output with -o");
    }
  }

  Outcome optimize_model() const try {
    Graph graph = read_model(model_.path);
    Outcome outcome{model_.path, output_, figures_of(graph), {}, {}, {}};
    outcome.before.xml_bytes = size_or_zero(model_.path);
    outcome.before.bin_bytes = size_or_zero(weights_path_of(model_.path));
    Graph original = verifies_ ? graph.clone() : Graph();
    outcome.report = prepare(graph, pipeline_);
    outcome.after = figures_of(graph);
    if (pipeline_.device == "VPU") warn_of_problems(graph);
    if (verifies_) outcome.verification = compare_models(std::move(original), graph, pipeline_, inputs_);
    const IrSize size = write_ir(graph, output_);
    outcome.after.xml_bytes = size.xml_bytes;
    outcome.after.bin_bytes = size.bin_bytes;
    return outcome;
  } catch (const Error& error) {
    fail_in_file(model_.path, error);
  }

  // The IR is right all the same, and may be cut or given other shapes later.
  void warn_of_problems(const Graph& graph) const {
    const std::vector<vpu::Problem> problems = vpu::make_plan(graph, pipeline_.vpu).problems;
    if (!problems.empty()) log::warning(model_.path + ": " + describe(problems));
  }

  void dump(std::string_view pass, const Graph& graph) {
    if (!std::ranges::contains(dumps_, pass) && !std::ranges::contains(dumps_, "all")) return;
    const std::string path =
        fs::path(output_).replace_extension(text("%02d-%s.xml", ++dump_count_, std::string(pass).c_str()));
    write_ir(graph, path);
    log::info("dumped " + path);
  }

  ModelArgument model_;
  std::string output_;
  bool as_json_ = false;
  bool verifies_ = false;
  bool lists_passes_ = false;
  std::vector<std::string> dumps_;
  int dump_count_ = 0;
  InputOptions inputs_;
  PipelineOptions pipeline_;
};

}  // namespace

std::unique_ptr<Command> make_optimize_command() { return std::make_unique<OptimizeCommand>(); }

}  // namespace ovtrim::cli
