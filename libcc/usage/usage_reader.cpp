#include <glob.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <memory>
#include <set>
#include <unordered_set>

#include "libcc/usage/csv.h"
#include "libcc/usage/marker.h"
#include "libcc/usage/usage_file.h"

namespace ovtrim::cc {
namespace {

constexpr uintmax_t kMaxFileBytes = uintmax_t{1} << 31;
constexpr size_t kMaxCellBytes = 1 << 17;

enum Column { kDomain, kName, kMin, kMax, kAverage, kTotal, kCount, kColumnCount };
constexpr std::array<const char*, kColumnCount> kTitles = {"domain", "name", "min", "max", "avg", "total", "count"};
using Columns = std::array<size_t, kColumnCount>;

// Where each column is, if this row holds their titles.
std::optional<Columns> titles_in(const CsvReader& row) {
  Columns columns;
  columns.fill(SIZE_MAX);
  for (size_t index = 0; index < row.width(); ++index) {
    const std::string cell(row.cell(index));
    for (size_t column = 0; column < kColumnCount; ++column) {
      if (strcasecmp(cell.c_str(), kTitles[column]) == 0) columns[column] = std::min(columns[column], index);
    }
  }
  if (columns[kDomain] == SIZE_MAX || columns[kName] == SIZE_MAX) return std::nullopt;
  return columns;
}

bool starts_data(const CsvReader& row) {
  const std::string_view domain = row.cell(0);
  return (is_marker_domain(domain) || domain == "OVTRIM_FORMAT") && domain.find_first_of(",;\t") == domain.npos;
}

// Stands on the row of titles or else the first row of data, past any preamble, with the delimiter that finds it first.
std::optional<CsvReader> start_of_table(std::string_view text) {
  std::optional<CsvReader> best;
  for (const char delimiter : {',', ';', '\t'}) {
    CsvReader reader(text, delimiter);
    while (reader.next_row() && (!best || reader.line() < best->line())) {
      if (titles_in(reader) || starts_data(reader)) best = reader;
    }
  }
  return best;
}

class UsageParser {
 public:
  UsageParser(const std::string& file, Numbers numbers, Usage& usage) : file_(file), numbers_(numbers), usage_(usage) {}

  void parse(std::string_view text) {
    if (text.contains('\0')) fail("this is UTF-16 or binary data; save it as a UTF-8 CSV");
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    row_ = start_of_table(text);
    if (row_) {
      columns_ = titles_in(*row_).value_or(columns_);
      do {
        parse_row();
      } while (row_->next_row());
      row_.reset();
    }
    if (!has_marker_) fail("no usable row: none has a SIMPLE_, SWITCH_, FACTORY_ or TYPE_LIST_ domain");
    add_runs();
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    throw std::runtime_error(file_ + ":" + std::to_string(row_ ? row_->line() : 1) + ": " + cause);
  }

  std::string_view cell(Column column) const { return row_->cell(columns_[column]); }

  void parse_row() {
    if (row_->has_unclosed_quote()) fail("a quote is never closed");
    const std::string_view domain = cell(kDomain), name = cell(kName);
    if (domain.size() + name.size() > kMaxCellBytes) fail("the name is longer than 128 KB");
    if (domain == "OVTRIM_FORMAT") {
      if (!whole_number(name)) fail("expected a version number after OVTRIM_FORMAT");
      if (whole_number(name) != 1)
        fail("this file's format is newer than 1, the last that this ovtrim reads; update it");
    } else if (domain == "OVTRIM_RUN") {
      const auto pieces = split(name, '$', 4);
      if (pieces.size() < 4 || pieces[0].empty()) fail("expected ID$DEVICE$ISA$MODEL after OVTRIM_RUN");
      runs_[std::string(pieces[0])].origin = {std::string(pieces[3]), std::string(pieces[1]), std::string(pieces[2])};
    } else if (domain == "OVTRIM_USE") {
      const auto pieces = split(name, '$', 3);
      if (pieces.size() < 3 || pieces[0].empty()) fail("expected ID$DOMAIN$NAME after OVTRIM_USE");
      runs_[std::string(pieces[0])].uses.emplace_back(intern(pieces[1], pieces[2]), timing());
      has_shares_ = true;
    } else if (is_marker_domain(domain)) {
      totals_.emplace_back(intern(domain, name), timing());
      has_marker_ |= marker_of(usage_.region(totals_.back().first)).has_value();
    } else if (!domain.empty() && !name.empty() && !domain.contains('$') && whole_number(cell(kCount))) {
      totals_.emplace_back(intern(domain, name), timing());  // another of OpenVINO's tracing domains
    }
  }

  // Without the apostrophe that keeps a spreadsheet from running the cell.
  RegionId intern(std::string_view domain, std::string_view name) {
    const auto bare = [](std::string_view text) {
      return text.substr(text.starts_with('\'') && text.substr(1, 1).find_first_of("=+-@") == 0 ? 1 : 0);
    };
    return usage_.intern(bare(domain), bare(name), file_, row_->line());
  }

  Timing timing() const {
    if (numbers_ == Numbers::kIgnore) return {};
    return {number(kCount), number(kTotal), number(kMax), number(kMin)};
  }

  int64_t number(Column column) const {
    const auto value = cell(column).empty() ? 0 : whole_number(cell(column));
    if (value) return *value;
    fail("'" + std::string(cell(column).substr(0, 40)) + "' in column " + kTitles[column] +
         " is not clearly a whole number; write it in digits alone");
  }

  void add_runs() {
    if (runs_.size() == 1 && !has_shares_) runs_.begin()->second.uses = totals_;
    // What no run accounts for is all of a file from OpenVINO's collector, or was added to ours by hand.
    Origin origin{std::filesystem::path(file_).stem()};
    if (!runs_.empty() && !runs_.begin()->second.origin.device.empty()) origin = {origin.model, "any", "any"};
    std::unordered_set<RegionId> listed, shared;
    for (const auto& [region, timing] : totals_) listed.insert(region);
    for (auto& [id, run] : runs_) {
      std::erase_if(run.uses, [&](const auto& use) { return !listed.contains(use.first); });
      for (const auto& [region, timing] : run.uses) shared.insert(region);
      usage_.add_run(std::move(run), id);
    }
    std::erase_if(totals_, [&](const auto& use) { return shared.contains(use.first); });
    usage_.add_run({origin, std::move(totals_)});
  }

  const std::string& file_;
  Numbers numbers_;
  Usage& usage_;
  std::optional<CsvReader> row_;
  Columns columns_ = {0, 1, 2, 3, 4, 5, 6};
  std::map<std::string, Run> runs_;
  std::vector<std::pair<RegionId, Timing>> totals_;
  bool has_shares_ = false;
  bool has_marker_ = false;
};

std::vector<std::string> files_matching(const std::string& pattern) {
  if (std::filesystem::exists(pattern)) return {pattern};
  glob_t matches{};
  const std::unique_ptr<glob_t, decltype(&globfree)> owner(&matches, globfree);
  if (glob(pattern.c_str(), GLOB_NOESCAPE, nullptr, &matches) != 0) {
    throw std::runtime_error(pattern +
                             ": no file matches; `ovtrim collect` and `ovtrim merge-stats` write usage files");
  }
  return {matches.gl_pathv, matches.gl_pathv + matches.gl_pathc};
}

std::string contents_of(const std::string& file) {
  if (std::filesystem::is_directory(file)) {
    throw std::runtime_error(file + ": is a folder; name the files in it, as in '" + file + "/*.csv'");
  }
  if (!std::filesystem::is_regular_file(file)) throw std::runtime_error(file + ": is not a regular file");
  const uintmax_t size = std::filesystem::file_size(file);
  if (size > kMaxFileBytes) throw std::runtime_error(file + ": is larger than 2 GB, the limit for a usage file");
  std::string text(size, '\0');
  if (!std::ifstream(file, std::ios::binary).read(text.data(), std::ssize(text))) {
    throw std::runtime_error(file + ": cannot be read: " + std::strerror(errno));
  }
  return text;
}

}  // namespace

void parse_usage(std::string_view text, const std::string& file, Numbers numbers, Usage& usage) {
  UsageParser(file, numbers, usage).parse(text);
}

Usage read_usage(const std::vector<std::string>& patterns, Numbers numbers) {
  std::set<std::string> files;
  for (const std::string& pattern : patterns) {
    for (std::string& file : files_matching(pattern)) files.insert(std::move(file));
  }
  Usage usage;
  for (const std::string& file : files) parse_usage(contents_of(file), file, numbers, usage);
  return usage;
}

}  // namespace ovtrim::cc
