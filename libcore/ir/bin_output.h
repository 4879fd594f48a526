#pragma once

#include <unordered_map>

#include "libcore/base/file.h"

namespace ovtrim::ir {

// Streams constants to a bin, equal bytes once; without a file it only lays them out.
class BinOutput {
 public:
  explicit BinOutput(OutputFile* file) : file_(file) {}

  // The offset of `bytes`, aligned for any element type that they could have.
  int64_t add(const SharedBytes& bytes);
  int64_t size() const { return size_; }

 private:
  struct Stored {
    SharedBytes bytes;
    int64_t offset;
  };

  int64_t append(const SharedBytes& bytes);

  OutputFile* file_;
  int64_t size_ = 0;
  // Most weights differ from all others in their first bytes, and are never hashed whole. The entry is that one
  // constant until a second has the same start; then both go to `by_contents_`, and it is emptied.
  std::unordered_map<size_t, Stored> by_start_;
  std::unordered_multimap<size_t, Stored> by_contents_;
};

}  // namespace ovtrim::ir
