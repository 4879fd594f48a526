#include "libcc/scope.h"

#include <array>
#include <cstdio>
#include <stdexcept>

namespace ovtrim::cc {

void fail_as_trimmed(const char* region) {
  std::array<char, 256> message;
  std::snprintf(message.data(), message.size(),
                "'%s' was trimmed from this runtime; build one that has it with `ovtrim trim --keep-ir -m MODEL`",
                region);
  throw std::runtime_error(message.data());
}

}  // namespace ovtrim::cc
