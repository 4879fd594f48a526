#pragma once

#include <string_view>

namespace ovtrim::cc {

// Whether `word` is among the words of `list`, which is a macro's value: "a, b, c".
consteval bool lists(std::string_view list, std::string_view word) {
  for (size_t comma = 0; (comma = list.find(", ")) != std::string_view::npos; list.remove_prefix(comma + 2)) {
    if (list.substr(0, comma) == word) return true;
  }
  return list == word;
}

// Throws std::runtime_error.
[[noreturn, gnu::cold]] void fail_as_trimmed(const char* region);

}  // namespace ovtrim::cc
