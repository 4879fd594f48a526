#pragma once

#include <map>
#include <optional>
#include <string>

#include "libcore/graph/constant.h"

namespace ovtrim::ir {

// A model's bin. A file is mapped when the first constant needs it.
class Weights {
 public:
  explicit Weights(std::string path) : path_(std::move(path)) {}
  explicit Weights(SharedBytes bytes) : bytes_(std::move(bytes)) {}

  // Shares the bin's bytes, unless they are misaligned. Fails unless `size` suffices and lies within the bin.
  Constant constant_at(int64_t offset, int64_t size, ElementType type, const Shape& shape);

 private:
  const SharedBytes& contents();

  std::string path_;
  std::optional<SharedBytes> bytes_;
  std::map<std::pair<int64_t, int64_t>, SharedBytes> aligned_copies_;  // by offset and size
};

// If `bytes` lie in a mapped bin, takes their pages out of this process's memory until they are read again.
void release_pages(const SharedBytes& bytes);

// Git leaves such a pointer in place of a large file that was not fetched.
void refuse_lfs_pointer(const SharedBytes& contents, const std::string& path);

}  // namespace ovtrim::ir
