#include "libcore/runtime/arena_planner.h"

#include "libcore/base/memory.h"
#include "libcore/base/shape.h"

namespace ovtrim {

int64_t ArenaPlanner::allocate(int64_t bytes) {
  bytes = round_up(bytes, kAlignment);
  auto best = holes_.end();
  for (auto hole = holes_.begin(); hole != holes_.end(); ++hole) {
    const int64_t room = hole->end - hole->begin;
    if (room >= bytes && (best == holes_.end() || room < best->end - best->begin)) best = hole;
  }
  if (best == holes_.end()) {
    OVTRIM_CHECK(!__builtin_add_overflow(top_, bytes, &top_), "the tensors are too large for any memory");
    peak_ = std::max(peak_, top_);
    return top_ - bytes;
  }
  const int64_t offset = best->begin;
  best->begin += bytes;
  if (best->begin == best->end) holes_.erase(best);
  return offset;
}

void ArenaPlanner::release(int64_t offset, int64_t bytes) {
  if (bytes == 0) return;
  Hole freed{offset, offset + round_up(bytes, kAlignment)};
  auto next = holes_.begin();
  while (next != holes_.end() && next->end < freed.begin) ++next;
  while (next != holes_.end() && next->begin <= freed.end) {
    freed = {std::min(freed.begin, next->begin), std::max(freed.end, next->end)};
    next = holes_.erase(next);
  }
  if (freed.end == top_) {
    top_ = freed.begin;
  } else {
    holes_.insert(next, freed);
  }
}

}  // namespace ovtrim
