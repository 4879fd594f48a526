#include "libcc/usage/usage.h"

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>
#include <limits>
#include <optional>

namespace ovtrim::cc {
namespace {

using Uses = std::vector<std::pair<RegionId, Timing>>;

int64_t saturating_sum(int64_t a, int64_t b) { return a + std::min(b, std::numeric_limits<int64_t>::max() - a); }

// Leaves one use of each region, in the order of their ids.
template <class Combine>
void coalesce(Uses& uses, Combine combine) {
  std::ranges::sort(uses);
  size_t kept = 0;
  for (const auto& use : uses) {
    if (kept > 0 && uses[kept - 1].first == use.first) {
      combine(uses[kept - 1].second, use.second);
    } else {
      uses[kept++] = use;
    }
  }
  uses.resize(kept);
}

// FNV-1a. It must never change: merged files hold these hashes.
class Hash {
 public:
  Hash& operator<<(std::string_view text) {
    for (const char c : text) add(static_cast<uint8_t>(c));
    add(0);
    return *this;
  }
  Hash& operator<<(int64_t number) {
    for (int shift = 0; shift < 64; shift += 8) add(static_cast<uint8_t>(number >> shift));
    return *this;
  }
  uint64_t value() const { return value_; }

 private:
  void add(uint8_t byte) { value_ = (value_ ^ byte) * 0x100000001b3; }

  uint64_t value_ = 0xcbf29ce484222325;
};

}  // namespace

Timing& Timing::operator+=(const Timing& other) {
  if ((count == 0) != (other.count == 0)) return *this = count == 0 ? other : *this;
  return *this = {saturating_sum(count, other.count), saturating_sum(total, other.total), std::max(max, other.max),
                  std::min(min, other.min)};
}

RegionId Usage::intern(std::string_view domain, std::string_view name, std::string_view file, int64_t line) {
  std::string key(domain);
  key.append(1, '\0').append(name);
  const auto [entry, is_new] = ids_.try_emplace(std::move(key), regions_.size());
  if (is_new) {
    regions_.push_back(
        {std::string(domain), std::string(name), std::string(file) + (line > 0 ? ":" + std::to_string(line) : "")});
  }
  return entry->second;
}

void Usage::add_use(Run& run, std::string_view domain, std::string_view name, const Timing& timing) {
  const std::string key(name);
  if (domain.starts_with("FACTORY_")) {
    run.uses.emplace_back(intern(domain, "REG$table$" + key + "$" + key, run.origin.model), Timing{});
    run.uses.emplace_back(intern(domain, "CREATE$table$" + key, run.origin.model), timing);
  } else {
    run.uses.emplace_back(intern(domain, key, run.origin.model), timing);
  }
}

void Usage::add_run(Run run, std::string id) {
  if (run.uses.empty()) return;
  coalesce(run.uses, [](Timing& sum, const Timing& more) { sum += more; });
  if (id.empty()) id = hash_of(run);
  const auto known = runs_.find(id);
  if (known == runs_.end()) {
    runs_.emplace(std::move(id), std::move(run));
    return;
  }
  // Copies of a run differ only if one was edited. Taking the larger of each pair ignores the order of files.
  Run& kept = known->second;
  kept.origin = std::max(kept.origin, run.origin);
  kept.uses.insert(kept.uses.end(), run.uses.begin(), run.uses.end());
  coalesce(kept.uses, [](Timing& one, const Timing& other) { one = std::max(one, other); });
}

void Usage::add_run_of(const Usage& other, Run run, std::string id) {
  for (auto& [region_id, timing] : run.uses) {
    const Region& region = other.region(region_id);
    region_id = intern(region.domain, region.name, region.place);
  }
  add_run(std::move(run), std::move(id));
}

void Usage::merge(const Usage& other) {
  for (const auto& [id, run] : other.runs_) add_run_of(other, run, id);
}

Uses Usage::totals() const {
  std::vector<std::optional<Timing>> sums(regions_.size());
  for (const auto& [id, run] : runs_) {
    for (const auto& [region, timing] : run.uses) sums[region] = sums[region] ? *sums[region] += timing : timing;
  }
  Uses totals;
  for (RegionId id = 0; id < sums.size(); ++id) {
    if (sums[id]) totals.emplace_back(id, *sums[id]);
  }
  std::ranges::sort(totals, {},
                    [&](const auto& use) { return std::tie(region(use.first).domain, region(use.first).name); });
  return totals;
}

std::string Usage::hash_of(const Run& run) const {
  // A sum, so that the order of rows does not matter.
  uint64_t sum = (Hash() << run.origin.model << run.origin.device << run.origin.isa).value();
  for (const auto& [id, time] : run.uses) {
    sum += (Hash() << time.count << time.total << time.max << time.min << region(id).domain << region(id).name).value();
  }
  std::array<char, 17> digits;
  std::snprintf(digits.data(), digits.size(), "%016" PRIx64, sum);
  return digits.data();
}

}  // namespace ovtrim::cc
