#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

#include "openvino/core/except.hpp"

namespace ov {
inline namespace over_ovtrim {
namespace detail {

// Runs a request's inferences in the background, on a thread that starts with the first.
class Worker {
 public:
  using Callback = std::function<void(std::exception_ptr)>;

  explicit Worker(std::function<void()> job) : job_(std::move(job)) {}
  ~Worker() {
    std::unique_lock lock(mutex_);
    is_stopping_ = true;
    changed_.notify_all();
    lock.unlock();
    if (thread_.joinable()) thread_.join();
  }

  void set_callback(Callback callback) {
    const std::lock_guard lock(mutex_);
    callback_ = std::move(callback);
  }

  // The request is free again by the time that its callback runs, so the callback may start it anew.
  void require_free() {
    const std::lock_guard lock(mutex_);
    if (is_busy_) throw Busy("the request is busy");
  }

  void start() {
    require_free();
    const std::lock_guard lock(mutex_);
    if (!thread_.joinable()) thread_ = std::thread([this] { serve(); });
    is_busy_ = true;
    changed_.notify_all();
  }

  // True once the job and its callback have ended. Throws what either threw.
  bool wait_until(std::chrono::steady_clock::time_point deadline) {
    std::unique_lock lock(mutex_);
    const bool is_in_callback = std::this_thread::get_id() == thread_.get_id();
    if (!is_in_callback && !changed_.wait_until(lock, deadline, [this] { return !is_busy_ && !is_calling_back_; }))
      return false;
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    return true;
  }

 private:
  template <class Call>
  static std::exception_ptr failure_of(const Call& call) try {
    call();
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }

  void serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [this] { return is_busy_ || is_stopping_; });
      if (!is_busy_) return;
      lock.unlock();
      const std::exception_ptr failure = failure_of(job_);
      lock.lock();
      failure_ = failure;
      is_busy_ = false;
      if (const Callback callback = is_stopping_ ? nullptr : callback_) {
        is_calling_back_ = true;
        lock.unlock();
        const std::exception_ptr thrown = failure_of([&] { callback(failure); });
        lock.lock();
        if (thrown) failure_ = thrown;
        is_calling_back_ = false;
      }
      changed_.notify_all();
    }
  }

  std::function<void()> job_;
  Callback callback_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::exception_ptr failure_;
  bool is_busy_ = false;
  bool is_calling_back_ = false;
  bool is_stopping_ = false;
  std::thread thread_;
};

}  // namespace detail
}  // namespace over_ovtrim
}  // namespace ov
