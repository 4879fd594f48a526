#include "apps/ovtrim/benchmark/measure.h"

#include <future>

#include "apps/runner/inputs.h"

namespace ovtrim::benchmark {

void LatencySample::add(double milliseconds) {
  constexpr size_t kMostKept = 1 << 20;
  ++count_;
  sum_ += milliseconds;
  min_ = std::min(min_, milliseconds);
  max_ = std::max(max_, milliseconds);
  if (kept_.size() < kMostKept) {
    kept_.push_back(static_cast<float>(milliseconds));
  } else if (const size_t slot = random_() % count_; slot < kMostKept) {
    kept_[slot] = static_cast<float>(milliseconds);
  }
}

Latency LatencySample::summarize(const std::vector<const LatencySample*>& samples, int percentile) {
  LatencySample all;
  for (const LatencySample* sample : samples) {
    all.kept_.insert(all.kept_.end(), sample->kept_.begin(), sample->kept_.end());
    all.count_ += sample->count_;
    all.sum_ += sample->sum_;
    all.min_ = std::min(all.min_, sample->min_);
    all.max_ = std::max(all.max_, sample->max_);
  }
  if (all.kept_.empty()) return {};
  const int64_t size = std::ssize(all.kept_);
  const auto chosen = all.kept_.begin() + std::min(size * percentile / 100, size - 1);
  std::ranges::nth_element(all.kept_, chosen);
  return {std::clamp<double>(*chosen, all.min_, all.max_), all.sum_ / static_cast<double>(all.count_), all.min_,
          all.max_};
}

int64_t Lane::iterations() const {
  int64_t count = 0;
  for (const LatencySample& sample : latencies) count += sample.count();
  return count;
}

double run_lanes(const std::vector<std::unique_ptr<Lane>>& lanes, const std::vector<InputSet>& sets, int64_t iterations,
                 double milliseconds) {
  // Each lane has one iteration for certain, so that all have counters; the rest go to whichever is free.
  std::atomic<int64_t> next = std::ssize(lanes);
  std::atomic<bool> has_failed = false;
  const Stopwatch total;
  const auto run_lane = [&](int64_t first) {
    Lane& lane = *lanes[first];
    lane.latencies.resize(sets.size());
    try {
      int64_t index = first;
      do {
        const size_t set = index % sets.size();
        const Stopwatch one;
        set_inputs(lane.request, sets[set].tensors);
        lane.request.infer();
        lane.latencies[set].add(one.milliseconds());
        index = next++;
      } while (!has_failed && (index < iterations || total.milliseconds() < milliseconds));
    } catch (...) {
      has_failed = true;
      throw;
    }
  };
  std::vector<std::future<void>> others;
  for (int64_t i = 1; i < std::ssize(lanes); ++i) others.push_back(std::async(std::launch::async, run_lane, i));
  run_lane(0);
  for (std::future<void>& other : others) other.get();
  return total.milliseconds();
}

}  // namespace ovtrim::benchmark
