#include "libcore/base/thread_pool.h"

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <utility>

#include "libcore/base/shape.h"

namespace ovtrim {
namespace {

// Yields now and then, in case the thread that is waited for shares this CPU.
void relax(int& spins) {
  if (++spins % 512 == 0) sched_yield();
#if defined(__x86_64__)
  __builtin_ia32_pause();
#endif
}

void futex(std::atomic<uint32_t>& word, int operation, uint32_t value) {
  syscall(SYS_futex, &word, operation, value, nullptr, nullptr, 0);
}

void read_numbers(const char* path, int64_t& first, int64_t& second) {
  if (std::FILE* file = std::fopen(path, "re")) {
    if (std::fscanf(file, "%ld %ld", &first, &second) < 1) first = 0;
    std::fclose(file);
  }
}

// Takes an index from the front or the back of a share; negative if it is empty.
int64_t take(std::atomic<uint64_t>& range, bool from_front) {
  uint64_t seen = range.load(std::memory_order_relaxed);
  while (true) {
    const auto next = static_cast<int64_t>(seen & UINT32_MAX);
    const auto end = static_cast<int64_t>(seen >> 32);
    if (next >= end) return -1;
    const uint64_t rest = from_front ? seen + 1 : seen - (uint64_t{1} << 32);
    if (range.compare_exchange_weak(seen, rest, std::memory_order_acquire)) return from_front ? next : end - 1;
  }
}

}  // namespace

int available_cpus() {
  cpu_set_t allowed;
  int64_t cpus =
      sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
  int64_t quota = 0;
  int64_t period = 0;
  int64_t unused = 0;
  read_numbers("/sys/fs/cgroup/cpu.max", quota, period);
  read_numbers("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", quota, unused);
  read_numbers("/sys/fs/cgroup/cpu/cpu.cfs_period_us", period, unused);
  if (quota > 0 && period > 0) cpus = std::min(cpus, ceil_div(quota, period));
  return static_cast<int>(std::clamp<int64_t>(cpus, 1, ThreadPool::kMaxThreads));
}

ThreadPool::ThreadPool(int threads) : size_(threads ? threads : available_cpus()) {
  OVTRIM_CHECK(size_ >= 1 && size_ <= kMaxThreads, "the thread count is %d, but must be 0 to %d", threads, kMaxThreads);
  shares_ = std::make_unique<Share[]>(size_);
}

ThreadPool::~ThreadPool() {
  stopping_ = true;
  announce();
  for (int thread = 1; thread < started_; ++thread) pthread_join(shares_[thread].thread, nullptr);
}

void ThreadPool::start_workers() {
  const auto entry = [](void* argument) -> void* {
    auto* share = static_cast<Share*>(argument);
    share->pool->serve(static_cast<int>(share - share->pool->shares_.get()));
    return nullptr;
  };
  // Where the system refuses a thread, the others take over its share.
  for (; started_ < size_; ++started_) {
    shares_[started_].pool = this;
    if (pthread_create(&shares_[started_].thread, nullptr, entry, &shares_[started_]) != 0) break;
  }
}

void ThreadPool::announce() {
  ++generation_;
  if (sleepers_ > 0) futex(generation_, FUTEX_WAKE_PRIVATE, INT_MAX);
}

void ThreadPool::serve(int thread) {
  // Long enough to bridge back-to-back inferences, since waking a thread costs more than a small layer.
  constexpr int kSpinsAtRest = 1000;
  for (uint32_t seen = 0; !stopping_;) {
    for (int spins = 0, at_rest = 0; generation_.load(std::memory_order_acquire) == seen; relax(spins)) {
      if (spinning_.load(std::memory_order_relaxed) || ++at_rest < kSpinsAtRest) continue;
      ++sleepers_;
      futex(generation_, FUTEX_WAIT_PRIVATE, seen);
      --sleepers_;
      spins = 0;
    }
    seen = generation_;
    work(thread);
  }
}

void ThreadPool::work(int thread) {
  int64_t finished = 0;
  for (int distance = 0; distance < size_; ++distance) {
    Share& share = shares_[(thread + distance) % size_];
    for (int64_t index = 0; (index = take(share.range, distance == 0)) >= 0; ++finished) {
      try {
        (*task_)(index, thread);
      } catch (...) {
        if (!failed_.exchange(true)) failure_ = std::current_exception();
      }
    }
  }
  if (finished) unfinished_.fetch_sub(finished, std::memory_order_release);
}

void ThreadPool::parallel_for(int64_t count, Task task) {
  if (size_ == 1 || count <= 1 || count > INT32_MAX) {
    for (int64_t index = 0; index < count; ++index) task(index, 0);
    return;
  }
  task_ = &task;
  unfinished_.store(count, std::memory_order_relaxed);
  for (int thread = 0; thread < size_; ++thread) {
    const uint64_t range = (count * (thread + 1) / size_) << 32 | count * thread / size_;
    shares_[thread].range.store(range, std::memory_order_release);
  }
  spinning_.store(true, std::memory_order_relaxed);
  announce();
  if (!std::exchange(tried_to_start_, true)) start_workers();
  work(0);
  for (int spins = 0; unfinished_.load(std::memory_order_acquire) > 0;) relax(spins);
  if (failed_.load(std::memory_order_relaxed)) {
    failed_ = false;
    std::rethrow_exception(std::exchange(failure_, nullptr));
  }
}

}  // namespace ovtrim
