#pragma once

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

// For the results of the C API.
inline void check(bool succeeded) {
  if (!succeeded) throw Exception(ovtrim_last_error());
}
inline void check(ovtrim_status status) { check(status == OVTRIM_OK); }

}  // namespace detail
}  // namespace over_ovtrim
}  // namespace ov
