#include "apps/ovtrim/benchmark/profiler.h"

#include <ctime>

namespace ovtrim::benchmark {
namespace {

int64_t nanoseconds_on(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

}  // namespace

const char* name_of(LayerStatus status) {
  constexpr const char* kNames[] = {"EXECUTED", "NOT_RUN", "OPTIMIZED_OUT"};
  return kNames[static_cast<int>(status)];
}

Profiler::Profiler(const Executable& executable, size_t most_events)
    : executable_(executable), totals_(executable.program().steps().size()), most_events_(most_events) {
  events_.reserve(most_events);
}

// The CPU clock takes a system call, so it is read outside the real time.
void Profiler::before(uint32_t /*step*/) {
  Times& start = open_steps_.emplace_back().start;
  start.cpu_ns = nanoseconds_on(CLOCK_THREAD_CPUTIME_ID);
  start.real_ns = nanoseconds_on(CLOCK_MONOTONIC);
}

void Profiler::after(uint32_t step, const KernelContext& /*context*/) {
  const OpenStep open = open_steps_.back();
  const int64_t real = nanoseconds_on(CLOCK_MONOTONIC) - open.start.real_ns;
  const int64_t cpu = std::min(nanoseconds_on(CLOCK_THREAD_CPUTIME_ID) - open.start.cpu_ns, real);
  open_steps_.pop_back();
  if (!open_steps_.empty()) {
    open_steps_.back().nested.real_ns += real;
    open_steps_.back().nested.cpu_ns += cpu;
  }
  StepTotal& total = totals_[step];
  total.own.real_ns += real - open.nested.real_ns;
  total.own.cpu_ns += std::clamp<int64_t>(cpu - open.nested.cpu_ns, 0, real - open.nested.real_ns);
  total.whole += cc::Timing::once(real);
  if (events_.size() < most_events_) events_.push_back({step, open.start.real_ns, real});
}

std::vector<LayerCounter> Profiler::counters(int64_t inferences) const {
  const Program& program = executable_.program();
  const std::vector<std::string> kernels = required_kernels(program, executable_.isa());
  std::vector<LayerCounter> layers;
  for (const Layer& layer : program.layers())
    layers.push_back({program.text_of(layer.name), program.text_of(layer.type)});

  const double share = 1.0 / static_cast<double>(std::max<int64_t>(inferences, 1));
  const Range load_steps = program.blocks()[Program::kLoadBlock].steps;
  std::vector<int64_t> slowest(layers.size(), -1);
  for (uint32_t index = 0; index < totals_.size(); ++index) {
    const Step& step = program.steps()[index];
    const Times& times = totals_[index].own;
    const int64_t runs = totals_[index].whole.count;
    const bool is_idle =
        index - load_steps.begin < load_steps.count || step.flags & (Step::kView | Step::kRunsAtReshape);
    if (runs == 0 && is_idle) continue;
    LayerCounter& layer = layers[step.layer];
    if (layer.status != LayerStatus::executed) layer.status = runs ? LayerStatus::executed : LayerStatus::not_run;
    layer.real_ms += static_cast<double>(times.real_ns) * share / 1e6;
    layer.cpu_ms += static_cast<double>(times.cpu_ns) * share / 1e6;
    if (times.real_ns <= slowest[step.layer]) continue;
    slowest[step.layer] = times.real_ns;
    layer.kernel = kernels[step.kernel];
    layer.runs = static_cast<double>(runs) * share;
  }
  return layers;
}

}  // namespace ovtrim::benchmark
