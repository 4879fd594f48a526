#include "libcore/base/error.h"

#include <cstdarg>
#include <cstdio>

namespace ovtrim {
namespace {

[[gnu::format(printf, 1, 0)]] std::string format_list(const char* format, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  std::string result(std::vsnprintf(nullptr, 0, format, again), '\0');
  va_end(again);
  std::vsnprintf(result.data(), result.size() + 1, format, arguments);
  return result;
}

}  // namespace

std::string text(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  std::string result = format_list(format, arguments);
  va_end(arguments);
  return result;
}

void fail(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const std::string message = format_list(format, arguments);
  va_end(arguments);
  throw Error(message);
}

}  // namespace ovtrim
