#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>

#include "libcore/base/error.h"

namespace ovtrim {

// A vector that is plain data, so that it can sit in attributes and in a .ovt. Unused items are kept at T{}, which
// lets equal attributes compare equal as bytes.
template <class T, int Capacity>
class InlineVector {
 public:
  using value_type = T;

  constexpr InlineVector() = default;
  InlineVector(std::initializer_list<T> items) : InlineVector(items.begin(), items.end()) {}
  explicit InlineVector(int64_t size, T value = T{}) { resize(size, value); }
  template <class Iterator>
    requires requires(Iterator it) { *it; }
  InlineVector(Iterator first, Iterator last) {
    for (; first != last; ++first) push_back(*first);
  }

  int size() const { return static_cast<int>(size_); }
  bool empty() const { return size_ == 0; }
  T* data() { return items_; }
  const T* data() const { return items_; }
  T* begin() { return items_; }
  T* end() { return items_ + size_; }
  const T* begin() const { return items_; }
  const T* end() const { return items_ + size_; }
  T& operator[](int64_t index) { return items_[index]; }
  const T& operator[](int64_t index) const { return items_[index]; }
  T& back() { return items_[size_ - 1]; }
  const T& back() const { return items_[size_ - 1]; }

  void push_back(T item) {
    OVTRIM_CHECK(size_ < Capacity, "a shape or list has more than %d items, which is the limit", Capacity);
    items_[size_++] = item;
  }
  void pop_back() { items_[--size_] = T{}; }
  void resize(int64_t size, T value = T{}) {
    while (size_ < size) push_back(value);
    while (size_ > size && size_ > 0) pop_back();
  }
  void insert(int64_t index, T item) {
    push_back(item);
    for (int64_t i = size_ - 1; i > index; --i) items_[i] = items_[i - 1];
    items_[index] = item;
  }
  void erase(int64_t index) {
    for (int64_t i = index + 1; i < size_; ++i) items_[i - 1] = items_[i];
    pop_back();
  }

  bool operator==(const InlineVector& other) const { return std::equal(begin(), end(), other.begin(), other.end()); }

 private:
  int64_t size_ = 0;
  T items_[Capacity]{};
};

}  // namespace ovtrim
