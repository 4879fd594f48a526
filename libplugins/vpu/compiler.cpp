#include "libplugins/vpu/compiler.h"

#include "libcore/passes/convert_precision.h"
#include "libcore/passes/manager.h"
#include "libplugins/vpu/extract_batch.h"
#include "libplugins/vpu/host_program.h"

namespace ovtrim::vpu {

PassReport prepare(Graph& graph, const PassOptions& options) {
  PassOptions common = options;
  common.disabled_passes.emplace_back("fuse-attention");  // the device has no such layer
  PassReport report = optimize(graph, common);
  PassManager passes(graph, options, report);
  passes.run(kExtractBatchPass, [](Graph& model) { return extract_dynamic_batch(model); });
  passes.run(kPrecisionPass, [](Graph& model) { return convert_to_device_types(model); });
  return report;
}

std::vector<PassInfo> list_passes() {
  return {{kExtractBatchPass, "with -d VPU: runs convolutions on a dynamic batch item by item, in a Loop"},
          {kPrecisionPass, "with -d VPU: retypes reals to f16, and wide integers to i32"}};
}

int64_t convert_to_device_types(Graph& graph) {
  using enum ElementType;
  // The device has no f32 to keep sensitive parts in; the comparison with the CPU shows what that costs.
  return convert_precision(graph,
                           {.conversions = {{f32, f16}, {f64, f16}, {bf16, f16}, {i64, i32}, {u64, i32}, {u32, i32}},
                            .keep_sensitive_parts = false});
}

Program compile(const Graph& graph, const Options& options) {
  const Plan plan = make_plan(graph, options);
  OVTRIM_CHECK(plan.problems.empty(), "%s", describe(plan.problems).c_str());
  return lower_for_host(graph, plan);
}

}  // namespace ovtrim::vpu
