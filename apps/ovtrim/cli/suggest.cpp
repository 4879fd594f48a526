#include "apps/ovtrim/cli/suggest.h"

#include <algorithm>
#include <numeric>

namespace ovtrim::cli {
namespace {

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t substituted = diagonal + (letter != b[j - 1] ? 1 : 0);
      diagonal = row[j];
      row[j] = std::min({substituted, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string suggestion(std::string_view word, const std::vector<std::string>& names) {
  const std::string* best = nullptr;
  size_t least = std::clamp<size_t>(word.size(), 1, 3);
  for (const std::string& name : names) {
    const bool is_abbreviation = word.size() >= 4 && name.starts_with(word);
    const size_t distance = is_abbreviation ? 1 : edit_distance(word, name);
    if (distance >= least) continue;
    least = distance;
    best = &name;
  }
  return best ? " Did you mean '" + *best + "'?" : "";
}

}  // namespace ovtrim::cli
