// Where the markers of a COLLECT build report. With nobody listening, a report costs two loads.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ovtrim::cc {

// If this variable names a file, each use is appended to it at once, as a line of tab-separated fields: those of
// Use, then model and device. One write a line makes that safe across threads, forks and sudden exits.
constexpr const char* kJournalVariable = "OVTRIM_USAGE_JOURNAL";

struct Use {
  std::string domain;  // SIMPLE_, SWITCH_ or FACTORY_, then the module
  std::string name;    // a region, `switch$label` or a factory's key
  int64_t nanoseconds = 0;
};

// Gathers the uses of all threads while it lives. There is one at a time.
class Recording {
 public:
  Recording();
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording();

  std::vector<Use> uses() const;

 private:
  std::vector<Use> uses_;
};

bool is_recording();
void record(std::string_view domain, std::string_view name, int64_t nanoseconds = 0);

// Tells the journal which model this thread's uses are for, from now on.
void set_subject(std::string_view model, std::string_view device);

// Records a use that lasts as long as this object.
class TimedUse {
 public:
  TimedUse(std::string_view domain, std::string_view name);
  TimedUse(const TimedUse&) = delete;
  TimedUse& operator=(const TimedUse&) = delete;
  ~TimedUse();

 private:
  std::string_view domain_;
  std::string_view name_;
  int64_t start_;
};

template <class T>
const T* record_if_found(const T* value, std::string_view domain, std::string_view key) {
  if (value) record(domain, key);
  return value;
}

}  // namespace ovtrim::cc
