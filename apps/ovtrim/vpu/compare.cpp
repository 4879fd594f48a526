#include "apps/ovtrim/vpu/compare.h"

#include <cstdio>

#include "apps/library/pipeline.h"
#include "apps/ovtrim/cli/log.h"
#include "libplugins/vpu/comparison.h"

namespace ovtrim::cli {
namespace {

using vpu::LayerComparison;

void print_table(const std::vector<LayerComparison>& layers) {
  std::printf("%12s %10s  %-9s %s\n", "largest", "error", "", "layer");
  for (const LayerComparison& layer : layers) {
    const char* finding = layer.ranks() ? "reorders" : "drifts";
    std::printf("%12.5g %9.3g%%  %-9s %s '%s'\n", layer.largest, 100 * layer.error,
                layer.overflows   ? "overflows"
                : layer.differs() ? finding
                                  : "",
                layer.type.c_str(), layer.name.c_str());
  }
}

void print_verdict(const std::vector<LayerComparison>& layers) {
  const auto overflow = std::ranges::find_if(layers, &LayerComparison::overflows);
  auto first = std::min(overflow, std::ranges::find_if(layers, &LayerComparison::differs));
  if (overflow != layers.end() && !first->drifts()) first = overflow;
  if (first == layers.end()) {
    std::printf("\nNo layer overflows or drifts: each is within %g%% of its largest value on the CPU.\n",
                100 * vpu::kDriftLimit);
  } else if (first->overflows) {
    std::printf(
        "\nf16 overflows first at '%s' (%s): it gives infinity or NaN where the CPU has values up to %g, and "
        "f16 ends at 65504. Scale its inputs down in the model.\n",
        first->name.c_str(), first->type.c_str(), first->largest);
  } else if (first->ranks()) {
    std::printf(
        "\nNo layer overflows, and none drifts before '%s' (%s). That one ranks boxes, and near ties change "
        "places: from there on, match boxes rather than elements.\n",
        first->name.c_str(), first->type.c_str());
  } else {
    std::printf(
        "\nf16 drifts first at '%s' (%s), by %.3g%% of its largest value. Look there for a difference of "
        "nearly equal numbers, or for values or weights too small or too large for f16.\n",
        first->name.c_str(), first->type.c_str(), 100 * first->error);
  }
}

}  // namespace

void compare_with_cpu(const std::string& path, const PipelineOptions& pipeline, const RunOptions& options) try {
  vpu::ComparablePrograms programs = vpu::compile_for_comparison(read_model(path), pipeline.passes, pipeline.vpu);
  const auto for_cpu = make_executable(std::move(programs.cpu), path);
  const auto for_vpu = make_executable(std::move(programs.vpu), path);
  Request on_cpu(*for_cpu, options.threads);
  Request on_vpu(*for_vpu, options.threads);
  const Trial trial = trial_run(on_cpu, options.inputs);
  OVTRIM_CHECK(trial.succeeded(), "%s", trial.failure.c_str());
  if (!trial.seeded.empty()) {
    log::warning("using seeded data for " + trial.seeded +
                 "; real inputs may overflow where it does not: give --input");
  }
  set_inputs(on_vpu, trial.inputs);
  const std::vector<LayerComparison> layers = vpu::compare_layers(on_cpu, on_vpu);
  if (!options.output_folder.empty()) write_outputs(on_vpu, options.output_folder);
  print_table(layers);
  print_verdict(layers);
} catch (const Error& error) {
  fail_in_file(path, error);
}

}  // namespace ovtrim::cli
