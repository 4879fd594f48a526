#include "libplugins/vpu/plan.h"

#include <map>

#include "libplugins/vpu/memory_plan.h"
#include "libplugins/vpu/rules.h"
#include "libplugins/vpu/stages.h"

namespace ovtrim::vpu {
namespace {

Options share_out(Options given, std::vector<Problem>& problems) {
  constexpr Options kDefaults[kMaxStreams] = {{16, 19, 1}, {7, 9, 2}, {4, 6, 3}};
  if (!given.streams) given.streams = 2 * given.shaves <= kShaves && 2 * given.cmx_slices <= kCmxSlices ? 2 : 1;
  const Options& usual = kDefaults[given.streams - 1];
  if (!given.cmx_slices) given.cmx_slices = std::max(usual.cmx_slices, given.shaves);
  if (!given.shaves) given.shaves = std::min(usual.shaves, given.cmx_slices);

  const auto check_total = [&](int each, int total, const char* what, const char* option) {
    if (each * given.streams <= total) return;
    problems.push_back({nullptr,
                        text("%d streams of %d %s need more than the device's %d", given.streams, each, what, total),
                        text("give %s %d, or fewer --streams", option, total / given.streams)});
  };
  check_total(given.shaves, kShaves, "SHAVEs", "--shaves");
  check_total(given.cmx_slices, kCmxSlices, "CMX slices", "--cmx-slices");
  if (given.shaves > given.cmx_slices) {
    problems.push_back({nullptr, text("%d SHAVEs need a CMX slice each, but get %d", given.shaves, given.cmx_slices),
                        "give at least as many --cmx-slices as --shaves"});
  }
  return given;
}

void check_ddr(Plan& plan) {
  if (plan.ddr_bytes() <= kDdrBytes) return;
  const auto mebibytes = [](int64_t bytes) { return ceil_div(bytes, 1 << 20); };
  const StageOutput* largest = nullptr;
  for (const Stage& stage : plan.stages) {
    for (const StageOutput& output : stage.outputs) {
      if (!largest || output.location.bytes > largest->location.bytes) largest = &output;
    }
  }
  const int64_t weights = plan.bytes_in(Area::blob);
  plan.problems.push_back(
      {largest ? largest->value->producer : nullptr,
       text("the plan needs %ld MiB of DDR, and the device has %ld: %ld for weights, and %ld for each of %d streams, "
            "with the largest tensor at this layer",
            mebibytes(plan.ddr_bytes()), kDdrBytes >> 20, mebibytes(weights),
            mebibytes((plan.ddr_bytes() - weights) / plan.resources.streams), plan.resources.streams),
       weights > kDdrBytes ? "use a smaller model"
                           : "lower the sizes or their bounds with --shape, or give fewer --streams"});
}

}  // namespace

const char* name_of(Area area) {
  constexpr const char* kNames[kAreaCount] = {"input", "output", "blob", "BSS", "CMX"};
  return kNames[static_cast<int>(area)];
}

const char* name_of(Engine engine) {
  return engine == Engine::nce ? "NCE" : engine == Engine::shave ? "SHAVE" : "none";
}

Plan make_plan(const Graph& graph, const Options& options) {
  Plan plan;
  plan.resources = share_out(options, plan.problems);
  if (!check_rules(graph, plan.problems)) return plan;
  plan.stages = form_stages(graph, plan.resources);
  plan_memory(graph, plan);
  check_ddr(plan);
  return plan;
}

std::string describe(const std::vector<Problem>& problems) {
  std::vector<std::pair<const Problem*, std::string>> entries;  // each cause, with its layers
  std::map<std::string_view, size_t> entry_of_cause;
  for (const Problem& problem : problems) {
    const auto [found, is_new] = entry_of_cause.try_emplace(problem.cause, entries.size());
    if (is_new) entries.emplace_back(&problem, "");
    std::string& layers = entries[found->second].second;
    if (problem.layer) layers += text("%s'%s'", layers.empty() ? "" : ", ", problem.layer->name.c_str());
  }
  std::string message = text("the VPU cannot run it, for %zu reason%s:", entries.size(), entries.size() > 1 ? "s" : "");
  for (const auto& [problem, layers] : entries) {
    message += text("\n- %s\n  remedy: %s", problem->cause.c_str(), problem->remedy.c_str());
    if (!layers.empty()) message += "\n  layers: " + layers;
  }
  return message;
}

}  // namespace ovtrim::vpu
