// The parts of a Request that only its own sources see.
#pragma once

#include <utility>

#include "libcore/runtime/request.h"

namespace ovtrim {

struct Request::CallerMemory {
  std::byte* data = nullptr;
  int64_t capacity = 0;
};

struct Request::BufferState {
  std::byte* data = nullptr;  // for every kind but kArena
  int64_t offset = 0;         // into the block's arena
  int64_t bytes = 0;          // for the present shapes
  bool is_planned = false;
  const CallerMemory* stand_in = nullptr;
  Storage own;
};

struct Request::BlockState {
  Storage arena;
  size_t first_operand = 0;
  bool is_shaped = false;  // the last run got through, so all shapes and plans agree with its inputs
  bool is_running = false;
};

}  // namespace ovtrim
