#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace ovtrim {

constexpr int64_t kAlignment = 64;

// Aligned memory that only grows.
class Storage {
 public:
  Storage() = default;
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage();

  // Makes room for `bytes`. The contents are lost if that takes a new allocation. Fails if the machine cannot hold it.
  std::byte* reserve(int64_t bytes);
  // As reserve(), but keeps the contents, and grows geometrically so that appending is linear.
  std::byte* extend(int64_t bytes);
  void swap(Storage& other) noexcept;

  std::byte* data() const { return data_; }
  int64_t capacity() const { return capacity_; }

 private:
  std::byte* data_ = nullptr;
  int64_t capacity_ = 0;
};

// Immutable bytes, and a share in whatever holds them: a mapped file or an allocation.
struct SharedBytes {
  std::shared_ptr<const std::byte> data;
  int64_t size = 0;

  SharedBytes slice(int64_t offset, int64_t length) const { return {{data, data.get() + offset}, length}; }
  // Uninitialised and aligned. Fill it through `writable` before sharing it.
  static SharedBytes allocate(int64_t size, std::byte*& writable);
  static SharedBytes copy_of(const void* source, int64_t size);
};

}  // namespace ovtrim
