#pragma once

#include <cstdint>
#include <vector>

namespace ovtrim {

// Gives offsets to buffers in the order of their lives: the smallest hole that fits, else the top of the arena.
class ArenaPlanner {
 public:
  int64_t allocate(int64_t bytes);
  void release(int64_t offset, int64_t bytes);
  // The size that the arena needs.
  int64_t peak() const { return peak_; }

 private:
  struct Hole {
    int64_t begin, end;
  };
  std::vector<Hole> holes_;  // by address; none touches another, or the top
  int64_t top_ = 0;
  int64_t peak_ = 0;
};

}  // namespace ovtrim
