#pragma once

#include <string_view>

namespace ovtrim::cc {

// Notes that a factory of `module` handed out `key`.
void record_creation(std::string_view module, std::string_view key);

template <class T>
const T* record_if_found(const T* value, std::string_view module, std::string_view key) {
  if (value) record_creation(module, key);
  return value;
}

}  // namespace ovtrim::cc
