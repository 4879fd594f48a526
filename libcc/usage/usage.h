// What models were seen to need, in the terms of OpenVINO's selective build. No runtime holds this code.
#pragma once

#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace ovtrim::cc {

// In nanoseconds. A count of 0 marks code that was chosen but not timed.
struct Timing {
  int64_t count = 0;
  int64_t total = 0;
  int64_t max = 0;
  int64_t min = 0;

  static Timing once(int64_t nanoseconds) { return {1, nanoseconds, nanoseconds, nanoseconds}; }
  Timing& operator+=(const Timing& other);
  auto operator<=>(const Timing&) const = default;
};

// The first two columns of a row, and where they were first read.
struct Region {
  std::string domain;
  std::string name;
  std::string place;  // "FILE:LINE"

  [[noreturn]] void fail(const std::string& cause) const { throw std::runtime_error(place + ": " + cause); }
};

// For a file of OpenVINO's collector, `model` is the file's stem and the rest is empty.
struct Origin {
  std::string model;
  std::string device;
  std::string isa;

  auto operator<=>(const Origin&) const = default;
};

using RegionId = uint32_t;

// One collection. Usage keeps them apart, so that one which arrives twice is counted once.
struct Run {
  Origin origin;
  std::vector<std::pair<RegionId, Timing>> uses;
};

class Usage {
 public:
  RegionId intern(std::string_view domain, std::string_view name, std::string_view file = {}, int64_t line = 0);
  // Adds a marker's use to `run`. A factory's key becomes the pair of rows that ccheader.py expects.
  void add_use(Run& run, std::string_view domain, std::string_view name, const Timing& timing);
  // Without an id, the run gets a hash of its contents.
  void add_run(Run run, std::string id = {});
  // The same for a run whose regions are those of `other`.
  void add_run_of(const Usage& other, Run run, std::string id);
  void merge(const Usage& other);

  const Region& region(RegionId id) const { return regions_[id]; }
  const std::map<std::string, Run>& runs() const { return runs_; }
  // Summed over all runs, and sorted by domain and name.
  std::vector<std::pair<RegionId, Timing>> totals() const;

 private:
  std::string hash_of(const Run& run) const;

  std::vector<Region> regions_;
  std::unordered_map<std::string, RegionId> ids_;
  std::map<std::string, Run> runs_;
};

}  // namespace ovtrim::cc
