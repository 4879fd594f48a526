#pragma once

#include <stdexcept>
#include <string>

namespace ovtrim {

// Every failure that a user can cause. Callers add what they know (layer, file) as it travels up.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// printf-style, because a call costs the trimmed runtime a few bytes.
[[nodiscard, gnu::format(printf, 1, 2)]] std::string text(const char* format, ...);
[[noreturn, gnu::cold, gnu::format(printf, 1, 2)]] void fail(const char* format, ...);

}  // namespace ovtrim

#define OVTRIM_CHECK(condition, ...) ((condition) ? void() : ::ovtrim::fail(__VA_ARGS__))
