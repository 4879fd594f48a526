#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

#include "ovtrim/ovtrim.h"

// The inline namespace keeps these symbols apart from those of a real OpenVINO in the same process.
namespace ov {
inline namespace over_ovtrim {

class Exception : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class Busy : public Exception {
 public:
  using Exception::Exception;
};

namespace detail {

inline void require(bool condition, const char* message) {
  if (!condition) throw Exception(message);
}

template <class... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  std::ostringstream message;
  (message << ... << parts);
  throw Exception(message.str());
}

template <class Condition, class... Parts>
void assert_that(const char* source, const Condition& condition, const Parts&... parts) {
  if (!condition) fail("Check failed: ", source, "\n", parts...);
}

// For the results of the C API.
inline void check(bool succeeded) {
  if (!succeeded) throw Exception(ovtrim_last_error());
}
inline void check(ovtrim_status status) { check(status == OVTRIM_OK); }

}  // namespace detail
}  // namespace over_ovtrim
}  // namespace ov

#define OPENVINO_THROW(...) ::ov::detail::fail(__VA_ARGS__)
#define OPENVINO_ASSERT(...) ::ov::detail::assert_that(#__VA_ARGS__, __VA_ARGS__)
