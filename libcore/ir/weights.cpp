#include "libcore/ir/weights.h"

#include <sys/mman.h>

#include <algorithm>
#include <span>

#include "libcore/base/file.h"

namespace ovtrim::ir {
namespace {

static_assert(__cpp_rtti, "without it, std::get_deleter() finds nothing");

// As a deleter, it marks the pointers that share a mapping.
struct MappedBin {
  SharedBytes mapping;
  void operator()(const std::byte* /*data*/) { mapping = {}; }
};

// Kernels rely on 0 and 1, and a file may have any other byte for true.
SharedBytes normalized_booleans(const SharedBytes& bytes) {
  const std::span flags(bytes.data.get(), bytes.size);
  if (std::ranges::all_of(flags, [](std::byte flag) { return flag <= std::byte{1}; })) return bytes;
  std::byte* target = nullptr;
  SharedBytes result = SharedBytes::allocate(bytes.size, target);
  std::ranges::transform(flags, target, [](std::byte flag) { return std::min(flag, std::byte{1}); });
  return result;
}

}  // namespace

const SharedBytes& Weights::contents() {
  if (!bytes_) {
    const SharedBytes mapping = map_file(path_);
    refuse_lfs_pointer(mapping, path_);
    bytes_ = {{mapping.data.get(), MappedBin{mapping}}, mapping.size};
  }
  return *bytes_;
}

Constant Weights::constant_at(int64_t offset, int64_t size, ElementType type, const Shape& shape) {
  OVTRIM_CHECK(type != ElementType::dynamic, "a constant needs an element_type");
  int64_t end = 0;
  OVTRIM_CHECK(offset >= 0 && size >= 0 && !__builtin_add_overflow(offset, size, &end),
               "its offset and size lie outside any file");
  const int64_t needed = type == ElementType::string ? size : bytes_of(type, element_count(shape));
  OVTRIM_CHECK(size >= needed, "%s%s takes %ld bytes, but its size is %ld", name_of(type), to_string(shape).c_str(),
               needed, size);
  if (needed == 0) return {type, shape, SharedBytes::copy_of(nullptr, 0)};
  OVTRIM_CHECK(end <= contents().size,
               "the weights '%s' have %ld bytes, but at least %ld are needed: they are truncated, or another model's",
               path_.empty() ? "in memory" : path_.c_str(), contents().size, end);

  const SharedBytes bytes = contents().slice(offset, needed);
  if (type == ElementType::boolean) return {type, shape, normalized_booleans(bytes)};
  if (reinterpret_cast<uintptr_t>(bytes.data.get()) % std::max(bits_of(type) / 8, 1) == 0) return {type, shape, bytes};
  SharedBytes& copy = aligned_copies_[{offset, needed}];
  if (!copy.data) {
    copy = SharedBytes::copy_of(bytes.data.get(), needed);
    release_pages(bytes);
  }
  return {type, shape, copy};
}

void release_pages(const SharedBytes& bytes) {
  constexpr int64_t kWorthACall = 64 << 10;
  const MappedBin* bin = bytes.size < kWorthACall ? nullptr : std::get_deleter<MappedBin>(bytes.data);
  if (!bin) return;
  // Reading one byte may map a whole large folio, and with it neighbours that were released before.
  constexpr int64_t kLargestFolio = 2 << 20;
  const int64_t offset = bytes.data.get() - bin->mapping.data.get();
  const int64_t begin = std::max<int64_t>(offset / kLargestFolio - 1, 0) * kLargestFolio;
  const int64_t end = std::min(round_up(offset + bytes.size, kLargestFolio), bin->mapping.size);
  madvise(const_cast<std::byte*>(bin->mapping.data.get()) + begin, end - begin, MADV_DONTNEED);
}

void refuse_lfs_pointer(const SharedBytes& contents, const std::string& path) {
  const std::string_view start(reinterpret_cast<const char*>(contents.data.get()), contents.size);
  OVTRIM_CHECK(!start.starts_with("version https://git-lfs"),
               "'%s' is only a Git LFS pointer: run `git lfs pull` to fetch the real file", path.c_str());
}

}  // namespace ovtrim::ir
