// Runs requests side by side, and times them.
#pragma once

#include <chrono>
#include <optional>
#include <random>

#include "apps/ovtrim/benchmark/profiler.h"
#include "apps/ovtrim/benchmark/workload.h"

namespace ovtrim::benchmark {

class Stopwatch {
 public:
  double milliseconds() const { return std::chrono::duration<double, std::milli>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

struct Latency {
  double percentile = 0, average = 0, min = 0, max = 0;
};

// Memory stays bounded however long the run: past a million values, percentiles come from a uniform sample.
class LatencySample {
 public:
  void add(double milliseconds);
  int64_t count() const { return count_; }
  static Latency summarize(const std::vector<const LatencySample*>& samples, int percentile);

 private:
  std::vector<float> kept_;
  std::minstd_rand random_;  // NOLINT(cert-msc51-cpp): sampling needs no seed
  int64_t count_ = 0;
  double sum_ = 0, min_ = HUGE_VAL, max_ = 0;
};

// A request, with what was measured on it.
struct Lane {
  Lane(const Executable& executable, int threads) : request(executable, threads) {}

  Request request;
  std::optional<Profiler> profiler;
  std::vector<LatencySample> latencies;  // for each input set

  int64_t iterations() const;
};

// Runs each lane on a thread of its own until both limits are reached, and gives the milliseconds that it took.
double run_lanes(const std::vector<std::unique_ptr<Lane>>& lanes, const std::vector<InputSet>& sets, int64_t iterations,
                 double milliseconds);

}  // namespace ovtrim::benchmark
