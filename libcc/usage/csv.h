#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ovtrim::cc {

// Reads rows whatever their line ends. Cells come unquoted, without the spaces around them.
class CsvReader {
 public:
  CsvReader(std::string_view text, char delimiter) : rest_(text), delimiter_(delimiter) {}

  // False at the end of the text.
  bool next_row();
  size_t width() const { return width_; }
  // Empty past the row's end.
  std::string_view cell(size_t index) const;
  // Where this row starts, counting from 1.
  int64_t line() const { return line_; }
  bool has_unclosed_quote() const { return has_unclosed_quote_; }

 private:
  void read_quoted(std::string& cell);

  std::string_view rest_;
  char delimiter_;
  std::vector<std::string> cells_;
  size_t width_ = 0;
  int64_t line_ = 0;
  int64_t next_line_ = 1;
  bool has_unclosed_quote_ = false;
};

// Quotes `text` where it needs that, and keeps a spreadsheet from taking it for a formula.
void append_cell(std::string& row, std::string_view text);

// A count as a spreadsheet may have saved it: 1234, 1234.0, "1,234,567", 1,23457E+11. Empty if it is none, or if it
// has two readings, like 1.000.
std::optional<int64_t> whole_number(std::string_view cell);

std::string_view trimmed(std::string_view text);
// Splits at `separator`, into at most `limit` pieces.
std::vector<std::string_view> split(std::string_view text, char separator, size_t limit = SIZE_MAX);

}  // namespace ovtrim::cc
