// Time by layer, for benchmark's counters and for other reports.
#pragma once

#include <string>
#include <vector>

#include "libcc/usage/usage.h"
#include "libcore/runtime/request.h"

namespace ovtrim::benchmark {

enum class LayerStatus { executed, not_run, optimized_out };

// "EXECUTED", "NOT_RUN" or "OPTIMIZED_OUT".
const char* name_of(LayerStatus status);

// Figures are means for one inference. Those of an If or a Loop leave out its body, whose layers have their own.
struct LayerCounter {
  std::string name;
  std::string type;
  LayerStatus status = LayerStatus::optimized_out;
  std::string kernel = "undef";  // of its slowest step
  double real_ms = 0;
  double cpu_ms = 0;  // of the thread that called infer()
  double runs = 0;    // above 1 in a loop, and below it in a branch that is not always taken
  double flops = 0;   // left to whoever has the graph

  double gflops_per_second() const { return real_ms > 0 ? flops / real_ms / 1e6 : 0; }
};

struct TraceEvent {
  uint32_t step;
  int64_t start_ns;  // on the steady clock
  int64_t duration_ns;
};

// Give it to Request::set_observer() after a first inference, which does work that later ones do not.
class Profiler final : public StepObserver {
 public:
  struct Times {
    int64_t real_ns = 0;
    int64_t cpu_ns = 0;
  };
  struct StepTotal {
    cc::Timing whole;
    Times own;  // without the steps of its body
  };

  // Keeps the first `most_events` steps that run, for a trace.
  explicit Profiler(const Executable& executable, size_t most_events = 0);

  void before(uint32_t step) override;
  void after(uint32_t step, const KernelContext& context) override;

  // One for each of Program::layers().
  std::vector<LayerCounter> counters(int64_t inferences) const;
  const std::vector<StepTotal>& steps() const { return totals_; }
  const std::vector<TraceEvent>& events() const { return events_; }

 private:
  struct OpenStep {
    Times start, nested;
  };

  const Executable& executable_;
  std::vector<StepTotal> totals_;
  std::vector<OpenStep> open_steps_;
  std::vector<TraceEvent> events_;
  size_t most_events_;
};

}  // namespace ovtrim::benchmark
