#include "libcc/recorder.h"

namespace ovtrim::cc {

void record_creation(std::string_view /*module*/, std::string_view /*key*/) {}

}  // namespace ovtrim::cc
