#include "libcore/base/memory.h"

#include <sys/mman.h>
#include <sys/sysinfo.h>

#include <cstdlib>
#include <cstring>
#include <utility>

#include "libcore/base/error.h"
#include "libcore/base/shape.h"

namespace ovtrim {
namespace {

// Linux may grant more than it has, and kill the process once the pages are touched.
bool fits_this_machine(int64_t bytes) {
  constexpr int64_t kAlwaysFits = 64 << 20;
  struct sysinfo machine{};
  if (bytes <= kAlwaysFits || sysinfo(&machine) != 0) return true;
  return static_cast<uint64_t>(bytes) / machine.mem_unit <= machine.totalram + machine.totalswap;
}

std::byte* allocate_aligned(int64_t bytes, int64_t alignment) {
  void* data = fits_this_machine(bytes)
                   ? std::aligned_alloc(alignment, round_up(std::max<int64_t>(bytes, 1), alignment))
                   : nullptr;
  OVTRIM_CHECK(data, "out of memory: %ld bytes are needed at once; use smaller inputs or a larger machine", bytes);
  return static_cast<std::byte*>(data);
}

}  // namespace

Storage::~Storage() { std::free(data_); }

std::byte* Storage::reserve(int64_t bytes) {
  if (data_ && bytes <= capacity_) return data_;
  std::free(std::exchange(data_, nullptr));
  capacity_ = 0;
  // Huge pages save most page faults of a first run, and map evenly onto the second cache.
  constexpr int64_t kHugePage = 2 << 20;
  const int64_t alignment = bytes >= kHugePage / 4 ? kHugePage : kAlignment;
  data_ = allocate_aligned(bytes, alignment);
  capacity_ = round_up(bytes, alignment);
  if (alignment == kHugePage) madvise(data_, capacity_, MADV_HUGEPAGE);
  return data_;
}

std::byte* Storage::extend(int64_t bytes) {
  if (!data_ || bytes <= capacity_) return reserve(bytes);
  Storage larger;
  std::memcpy(larger.reserve(std::max(bytes, capacity_ + capacity_ / 2)), data_, capacity_);
  swap(larger);
  return data_;
}

void Storage::swap(Storage& other) noexcept {
  std::swap(data_, other.data_);
  std::swap(capacity_, other.capacity_);
}

SharedBytes SharedBytes::allocate(int64_t size, std::byte*& writable) {
  writable = allocate_aligned(size, kAlignment);
  return {{writable, [](std::byte* data) { std::free(data); }}, size};
}

SharedBytes SharedBytes::copy_of(const void* source, int64_t size) {
  std::byte* target = nullptr;
  SharedBytes bytes = allocate(size, target);
  if (size > 0) std::memcpy(target, source, size);
  return bytes;
}

}  // namespace ovtrim
