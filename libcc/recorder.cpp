#include "libcc/recorder.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <mutex>

namespace ovtrim::cc {
namespace {

constinit std::mutex recording_mutex;
constinit std::atomic<std::vector<Use>*> recorded = nullptr;

// Copied, since the program may change its environment, and never freed, since it may load models while it exits.
const char* journal_path() {
  static const char* const path = [] {
    const char* value = secure_getenv(kJournalVariable);
    return value ? strdup(value) : nullptr;
  }();
  return path;
}

std::string& subject() {
  thread_local std::string fields = "\t";
  return fields;
}

std::string as_field(std::string_view text) {
  std::string field(text);
  std::ranges::replace_if(field, [](char c) { return c == '\t' || c == '\n'; }, ' ');
  return field;
}

// Opened for each line, because the program may close descriptors that it does not know. The collector makes the file,
// and learns from its absence that a line was lost.
void append_to_journal(const std::string& line) {
  const int file = open(journal_path(), O_WRONLY | O_APPEND | O_CLOEXEC);
  if (file < 0) return;
  if (write(file, line.data(), line.size()) != std::ssize(line)) unlink(journal_path());
  close(file);
}

int64_t now() { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

}  // namespace

Recording::Recording() { recorded = &uses_; }

Recording::~Recording() {
  const std::lock_guard lock(recording_mutex);
  recorded = nullptr;
}

std::vector<Use> Recording::uses() const {
  const std::lock_guard lock(recording_mutex);
  return uses_;
}

bool is_recording() { return recorded || journal_path(); }

void record(std::string_view domain, std::string_view name, int64_t nanoseconds) {
  if (recorded) {
    const std::lock_guard lock(recording_mutex);
    if (auto* uses = recorded.load()) uses->push_back({std::string(domain), std::string(name), nanoseconds});
  }
  if (journal_path()) {
    append_to_journal(as_field(domain) + '\t' + as_field(name) + '\t' + std::to_string(nanoseconds) + '\t' + subject() +
                      '\n');
  }
}

void set_subject(std::string_view model, std::string_view device) {
  if (journal_path()) subject() = as_field(model) + '\t' + as_field(device);
}

TimedUse::TimedUse(std::string_view domain, std::string_view name)
    : domain_(domain), name_(name), start_(is_recording() ? now() : 0) {}

TimedUse::~TimedUse() {
  if (start_ != 0) record(domain_, name_, now() - start_);
}

}  // namespace ovtrim::cc
