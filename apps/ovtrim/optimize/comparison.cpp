#include <cmath>

#include "apps/ovtrim/optimize/outcome.h"
#include "libcore/passes/pipeline.h"

namespace ovtrim::cli {
namespace {

OutputDifference difference_of(const Tensor& original, const Tensor& optimized) {
  if (original.shape != optimized.shape) return {"", INFINITY, INFINITY};
  const auto widened = [](const Tensor& tensor) {
    return Constant{tensor.type, tensor.shape, SharedBytes::copy_of(tensor.data, tensor.bytes())}.converted(
        ElementType::f64);
  };
  const Constant both[] = {widened(original), widened(optimized)};
  const auto* before = both[0].view().as<const double>();
  const auto* after = both[1].view().as<const double>();
  double largest = 0;
  double scale = 0;
  for (int64_t i = 0, count = original.size(); i < count; ++i) {
    if (std::isfinite(before[i])) scale = std::max(scale, std::abs(before[i]));
    if (before[i] == after[i] || (std::isnan(before[i]) && std::isnan(after[i]))) continue;
    const double gap = std::abs(before[i] - after[i]);
    largest = std::isnan(gap) ? INFINITY : std::max(largest, gap);
  }
  return {"", largest, largest == 0 ? 0 : largest / scale};
}

}  // namespace

std::vector<OutputDifference> differences_of(const Request& reference, const Request& other) {
  const Program& program = reference.program();
  std::vector<OutputDifference> differences;
  for (int i = 0; i < std::ssize(program.outputs()); ++i) {
    const Port& port = program.outputs()[i];
    differences.push_back(difference_of(reference.output(i), other.output(i)));
    differences.back().output = port.names.count ? program.name_of(port, 0) : text("output%d", i);
  }
  return differences;
}

Verification compare_models(Graph original, const Graph& optimized, const PipelineOptions& pipeline,
                            const InputOptions& inputs) {
  PassOptions interface_only;
  interface_only.shapes = pipeline.passes.shapes;
  interface_only.preprocessing = pipeline.passes.preprocessing;
  for (const PassInfo& pass : list_passes()) {
    const bool changes_inputs = pass.name == "set-shapes" || pass.name == "preprocess";
    if (!changes_inputs) interface_only.disabled_passes.push_back(pass.name);
  }
  optimize(original, interface_only);

  const auto before = make_executable(cpu::compile(original, pipeline.cpu), "the original");
  Request reference(*before, 0);
  const Trial trial = trial_run(reference, inputs);
  Verification result{trial.seeded, trial.failure, {}};
  if (!trial.succeeded()) return result;

  const auto after = make_executable(cpu::compile(optimized, pipeline.cpu), "the optimised model");
  Request request(*after, 0);
  set_inputs(request, trial.inputs);
  request.infer();
  result.outputs = differences_of(reference, request);
  return result;
}

}  // namespace ovtrim::cli
