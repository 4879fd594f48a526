#include <algorithm>
#include <array>
#include <charconv>

#include "libcc/usage/csv.h"
#include "libcc/usage/usage_file.h"

namespace ovtrim::cc {
namespace {

void append_names(std::string& csv, std::string_view domain, std::string_view name) {
  append_cell(csv, domain);
  csv += ',';
  append_cell(csv, name);
}

// The shortest text that reads back exactly, with a point, as OpenVINO's collector writes it.
std::string average_of(const Timing& timing) {
  std::array<char, 64> digits;
  const double average = timing.count > 0 ? static_cast<double>(timing.total) / static_cast<double>(timing.count) : 0;
  const std::string text(digits.data(),
                         std::to_chars(digits.begin(), digits.end(), average, std::chars_format::fixed).ptr);
  return text.contains('.') ? text : text + ".0";
}

void append_row(std::string& csv, std::string_view domain, std::string_view name, const Timing& timing) {
  append_names(csv, domain, name);
  for (const std::string& number : {std::to_string(timing.min), std::to_string(timing.max), average_of(timing),
                                    std::to_string(timing.total), std::to_string(timing.count)}) {
    csv.append(",").append(number);
  }
  csv += '\n';
}

}  // namespace

std::string csv_of(const Usage& usage) {
  std::string csv = "domain,name,min,max,avg,total,count\nOVTRIM_FORMAT,1,,,,,\n";
  for (const auto& [id, run] : usage.runs()) {
    append_names(csv, "OVTRIM_RUN", id + '$' + run.origin.device + '$' + run.origin.isa + '$' + run.origin.model);
    csv += ",,,,,\n";
  }
  std::vector<size_t> rank;
  size_t next_rank = 0;
  for (const auto& [id, timing] : usage.totals()) {
    append_row(csv, usage.region(id).domain, usage.region(id).name, timing);
    rank.resize(std::max<size_t>(rank.size(), id + 1));
    rank[id] = next_rank++;
  }
  if (usage.runs().size() == 1) return csv;
  for (auto [run_id, run] : usage.runs()) {
    std::ranges::sort(run.uses, {}, [&](const auto& use) { return rank[use.first]; });
    for (const auto& [id, timing] : run.uses) {
      append_row(csv, "OVTRIM_USE", run_id + '$' + usage.region(id).domain + '$' + usage.region(id).name, timing);
    }
  }
  return csv;
}

}  // namespace ovtrim::cc
