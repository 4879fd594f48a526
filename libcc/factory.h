#pragma once

#include <string_view>

namespace ovtrim::cc {

template <class T>
struct Entry {
  std::string_view key;
  const T* value = nullptr;
};

template <class T>
const T* find(const Entry<T>* entry, std::string_view key) {
  while (entry->value && entry->key != key) ++entry;
  return entry->value;
}

}  // namespace ovtrim::cc
