#include "apps/ovtrim/optimize/precision_loss.h"

#include <cmath>

#include "apps/library/pipeline.h"

namespace ovtrim::cli {

std::string PrecisionLoss::summary() const {
  std::string lines = text("%s differs from f32, on %s:\n", precision,
                           is_seeded ? "seeded inputs (give --input to measure on your own)" : "the given inputs");
  for (const OutputDifference& each : outputs) {
    lines += text("  %-22s ", each.output.c_str());
    lines += std::isinf(each.largest)
                 ? "in its shape, or in where it is finite\n"
                 : text("by at most %.3g, or %.2g%% of its largest value\n", each.largest, 100 * each.relative);
  }
  return lines;
}

std::optional<PrecisionLoss> difference_from_f32(const std::string& model_path, const PipelineOptions& pipeline,
                                                 const Program& program, const Trial& trial) {
  if (pipeline.cpu.precision == cpu::InferPrecision::f32 || !trial.succeeded()) return std::nullopt;
  PipelineOptions exact = pipeline;
  exact.cpu.precision = cpu::InferPrecision::f32;
  exact.kernels = Kernels::native;
  const Executable in_f32(compile_model(model_path, exact), find_kernel);
  const Executable as_asked(program, find_kernel);
  Request reference(in_f32, 0);
  Request other(as_asked, 0);
  for (Request* request : {&reference, &other}) {
    set_inputs(*request, trial.inputs);
    request->infer();
  }
  return PrecisionLoss{pipeline.cpu.precision == cpu::InferPrecision::i16 ? "i16" : "bf16", !trial.seeded.empty(),
                       differences_of(reference, other)};
}

}  // namespace ovtrim::cli
