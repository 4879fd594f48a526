#include "libcore/ir/bin_output.h"

#include <algorithm>

#include "libcore/base/shape.h"
#include "libcore/ir/weights.h"

namespace ovtrim::ir {
namespace {

constexpr int64_t kStartBytes = 256;
constexpr int64_t kChunkBytes = 2 << 20;

std::string_view view_of(const SharedBytes& bytes) {
  return {reinterpret_cast<const char*>(bytes.data.get()), static_cast<size_t>(bytes.size)};
}

// Reads mapped weights without ever holding much of them in memory.
template <class Visit>
void for_each_chunk(const SharedBytes& bytes, Visit visit) {
  for (int64_t offset = 0; offset < bytes.size; offset += kChunkBytes) {
    const SharedBytes chunk = bytes.slice(offset, std::min(kChunkBytes, bytes.size - offset));
    visit(view_of(chunk));
    release_pages(chunk);
  }
}

size_t hash_of(const SharedBytes& bytes) {
  size_t hash = 0;
  for_each_chunk(bytes, [&](std::string_view chunk) { hash = hash * 31 + std::hash<std::string_view>()(chunk); });
  return hash;
}

bool are_equal(const SharedBytes& a, const SharedBytes& b) {
  if (a.size != b.size) return false;
  const bool equal = a.data == b.data || view_of(a) == view_of(b);
  release_pages(a);
  release_pages(b);
  return equal;
}

}  // namespace

int64_t BinOutput::add(const SharedBytes& bytes) {
  if (bytes.size == 0) return 0;
  const size_t start = hash_of(bytes.slice(0, std::min(bytes.size, kStartBytes))) + bytes.size;
  const auto [entry, is_new] = by_start_.try_emplace(start, Stored{bytes});
  Stored& first = entry->second;
  if (is_new) return first.offset = append(bytes);
  if (are_equal(first.bytes, bytes)) return first.offset;
  if (first.bytes.size > 0) {
    by_contents_.emplace(hash_of(first.bytes), first);
    first = {};
  }
  const size_t hash = hash_of(bytes);
  for (auto [other, end] = by_contents_.equal_range(hash); other != end; ++other) {
    if (are_equal(other->second.bytes, bytes)) return other->second.offset;
  }
  return by_contents_.emplace(hash, Stored{bytes, append(bytes)})->second.offset;
}

int64_t BinOutput::append(const SharedBytes& bytes) {
  constexpr char kZeros[8] = {};
  const int64_t offset = round_up(size_, std::min<int64_t>(bytes.size & -bytes.size, sizeof kZeros));
  if (file_) {
    file_->write(kZeros, offset - size_);
    for_each_chunk(bytes, [&](std::string_view chunk) { file_->write(chunk); });
  }
  size_ = offset + bytes.size;
  return offset;
}

}  // namespace ovtrim::ir
