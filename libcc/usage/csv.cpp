#include "libcc/usage/csv.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace ovtrim::cc {
namespace {

constexpr size_t kNone = std::string_view::npos;

template <class T>
std::optional<T> parsed(std::string_view text) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !(value >= 0)) return std::nullopt;
  return value;
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }

}  // namespace

bool CsvReader::next_row() {
  if (rest_.empty()) return false;
  line_ = next_line_++;
  for (width_ = 0;; rest_.remove_prefix(1)) {
    if (width_ == cells_.size()) cells_.emplace_back();
    std::string& cell = cells_[width_++];
    cell.clear();
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    if (rest_.starts_with('"')) read_quoted(cell);
    const auto end = std::ranges::find_if(rest_, [&](char c) { return c == delimiter_ || c == '\n' || c == '\r'; });
    cell.append(rest_.begin(), end);
    rest_ = {end, rest_.end()};
    if (!rest_.starts_with(delimiter_)) break;
  }
  // One line end: LF, CR, CR LF, or the CR CR LF that OpenVINO's collector writes on Windows.
  const size_t length = rest_.starts_with("\r\r\n") ? 3 : rest_.starts_with("\r\n") ? 2 : 1;
  rest_.remove_prefix(std::min(length, rest_.size()));
  return true;
}

void CsvReader::read_quoted(std::string& cell) {
  while (true) {
    const size_t quote = rest_.find('"', 1);
    if (quote == kNone) {
      has_unclosed_quote_ = true;
      rest_ = {};
      return;
    }
    cell.append(rest_.substr(1, quote - 1));
    next_line_ += std::ranges::count(rest_.substr(0, quote), '\n');
    rest_.remove_prefix(quote + 1);
    if (!rest_.starts_with('"')) return;
    cell += '"';
  }
}

std::string_view CsvReader::cell(size_t index) const { return index < width_ ? trimmed(cells_[index]) : ""; }

void append_cell(std::string& row, std::string_view text) {
  const bool needs_quotes = std::ranges::any_of(
      text, [](char c) { return c == ',' || c == ';' || c == '"' || c == '\t' || c == '\r' || c == '\n'; });
  if (needs_quotes) row += '"';
  if (text.substr(0, 1).find_first_of("=+-@") != kNone) row += '\'';
  if (!needs_quotes) {
    row += text;
    return;
  }
  for (const char c : text) row.append(c == '"' ? 2 : 1, c);
  row += '"';
}

std::optional<int64_t> whole_number(std::string_view cell) {
  if (const auto plain = parsed<int64_t>(cell)) return plain;
  std::string text(cell);
  if (text.find_first_of("eE") != kNone) {
    std::ranges::replace(text, ',', '.');
    const auto value = parsed<double>(text);
    return value && *value < 9e18 ? std::optional<int64_t>(std::llround(*value)) : std::nullopt;
  }
  const size_t point = text.find_last_of(".,");
  if (point != kNone && text.find_first_not_of('0', point + 1) == kNone) {
    if (text.size() - point != 4) {
      text.resize(point);
    } else if (text.find_first_of(".,") == point) {
      return std::nullopt;
    }
  }
  // What remains can only be groups of three digits.
  std::string digits;
  for (std::string_view rest = text; !rest.empty();) {
    const auto end = std::ranges::find_if_not(rest, is_digit);
    const auto next = std::find_if(end, rest.end(), is_digit);
    const std::string_view group(rest.begin(), end), gap(end, next);
    const bool is_separator =
        gap == "," || gap == "." || gap == " " || gap == "'" || gap == "\u00a0" || gap == "\u202f" || gap == "\u2019";
    if (group.empty() || (!digits.empty() && group.size() != 3)) return std::nullopt;
    if (next == rest.end() ? !gap.empty() : !is_separator) return std::nullopt;
    digits += group;
    rest = {next, rest.end()};
  }
  return parsed<int64_t>(digits);
}

std::string_view trimmed(std::string_view text) {
  const auto is_space = [](char c) { return c == ' ' || c == '\t'; };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::vector<std::string_view> split(std::string_view text, char separator, size_t limit) {
  std::vector<std::string_view> pieces;
  for (size_t at = 0; pieces.size() + 1 < limit && (at = text.find(separator)) != kNone; text.remove_prefix(at + 1)) {
    pieces.push_back(text.substr(0, at));
  }
  pieces.push_back(text);
  return pieces;
}

}  // namespace ovtrim::cc
