#pragma once

#include <pthread.h>

#include <atomic>
#include <cstdint>
#include <exception>
#include <memory>

#include "libcore/base/function_ref.h"

namespace ovtrim {

// The CPUs that this process may really use: its affinity mask, capped by its container's quota.
int available_cpus();

// Workers start with the first parallel loop. They spin between loops until rest() is called, and sleep after it.
// One thread at a time may use a pool.
class ThreadPool {
 public:
  using Task = FunctionRef<void(int64_t index, int thread)>;
  static constexpr int kMaxThreads = 1024;

  // `threads` counts the caller; 0 means available_cpus().
  explicit ThreadPool(int threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  int size() const { return size_; }

  // Calls `task` for each index in [0, count), and rethrows the first exception. Each thread starts on its own
  // contiguous share, so that consecutive layers find their rows in the same cache, and then helps the others.
  void parallel_for(int64_t count, Task task);
  void rest() { spinning_.store(false, std::memory_order_relaxed); }

 private:
  struct alignas(128) Share {
    // The next index in the low half and the end in the high half: the owner takes from the front, others the back.
    std::atomic<uint64_t> range{0};
    ThreadPool* pool = nullptr;
    pthread_t thread{};
  };

  void start_workers();
  void serve(int thread);
  void work(int thread);
  void announce();

  int size_;
  int started_ = 1;
  bool tried_to_start_ = false;
  std::unique_ptr<Share[]> shares_;
  std::exception_ptr failure_;
  std::atomic<bool> failed_{false};
  alignas(128) std::atomic<uint32_t> generation_{0};
  const Task* task_ = nullptr;
  std::atomic<int> sleepers_{0};
  std::atomic<bool> spinning_{false};
  std::atomic<bool> stopping_{false};
  alignas(128) std::atomic<int64_t> unfinished_{0};
};

}  // namespace ovtrim
