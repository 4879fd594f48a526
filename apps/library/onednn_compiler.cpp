// Compiles with oneDNN's kernels: for every layer that they can take, or for those where they prove faster.
#include "apps/library/pipeline.h"
#include "apps/library/pipeline_table.h"
#include "apps/runner/inputs.h"
#include "libplugins/onednn/kernel_table.h"
#include "libplugins/onednn/lowering/lowering.h"
#include "libplugins/onednn/lowering/tuning.h"

namespace ovtrim {
namespace {

using Clock = std::chrono::steady_clock;
using onednn::LayerTimes;

constexpr int kFewestRounds = 3;
constexpr int kMostRounds = 30;
constexpr auto kEnoughTime = std::chrono::seconds(1);

// Keeps the least time that each step of a Program has taken. It uses one thread, which is the steadiest to time.
class Contestant final : StepObserver {
 public:
  explicit Contestant(Program program)
      : executable_(std::move(program), find_kernel),
        request_(executable_, 1),
        trial_(trial_run(request_, InputOptions{})) {
    OVTRIM_CHECK(trial_.succeeded(),
                 "--kernels tune has to run the model, and no made-up input fits it; give its sizes with --shape, or "
                 "choose --kernels native or onednn");
    request_.set_observer(this);
  }

  void run() {
    request_.reset_state();
    request_.infer();
  }

  LayerTimes layer_times() const {
    const Program& program = executable_.program();
    LayerTimes times;
    for (const auto& [step, time] : least_)
      times[program.text_of(program.layers()[program.steps()[step].layer].name)] += time;
    return times;
  }

 private:
  void before(uint32_t /*step*/) override { start_ = Clock::now(); }
  void after(uint32_t step, const KernelContext& /*context*/) override {
    const Clock::duration time = Clock::now() - start_;
    Clock::duration& least = least_.try_emplace(step, time).first->second;
    least = std::min(least, time);
  }

  Executable executable_;
  Request request_;
  Trial trial_;
  Clock::time_point start_;
  std::map<uint32_t, Clock::duration> least_;
};

Program compile_where(const Graph& graph, cpu::Options options, FunctionRef<bool(const Node&)> is_wanted,
                      std::vector<const Node*>* taken = nullptr) {
  options.provider = [&](cpu::CpuLowering& lowering, const Node& node) {
    if (!is_wanted(node) || !onednn::lower(lowering, node)) return false;
    if (taken) taken->push_back(&node);
    return true;
  };
  return cpu::compile(graph, options);
}

// Whole Programs are timed, so that each layer has its real sizes, fusions and caches.
std::set<const Node*> faster_layers(const Graph& graph, const cpu::Options& options) {
  std::vector<const Node*> candidates;
  Program all = compile_where(graph, options, [](const Node&) { return true; }, &candidates);
  if (candidates.empty()) return {};
  Contestant theirs(std::move(all));
  Contestant ours(cpu::compile(graph, options));
  const Clock::time_point end = Clock::now() + kEnoughTime;
  for (int round = 0; round < kFewestRounds || (round < kMostRounds && Clock::now() < end); ++round) {
    ours.run();
    theirs.run();
  }
  return onednn::faster_layers(candidates, ours.layer_times(), theirs.layer_times());
}

Program compile_with_onednn(const Graph& graph, const PipelineOptions& options) {
  OVTRIM_CHECK(
      onednn::is_built(),
      "this ovtrim was built without oneDNN; install it (libdnnl-dev on Debian and Ubuntu) and build again, or "
      "use --kernels native");
  if (options.kernels == Kernels::onednn) return compile_where(graph, options.cpu, [](const Node&) { return true; });
  const std::set<const Node*> faster = faster_layers(graph, options.cpu);
  return compile_where(graph, options.cpu, [&](const Node& node) { return faster.contains(&node); });
}

}  // namespace

constinit const KernelProvider onednn_provider{compile_with_onednn};

}  // namespace ovtrim
