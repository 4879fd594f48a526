#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

namespace ovtrim {

// An integer that sorts as the value does, so that one sort serves every type. NaN is the largest, and -0 equals 0.
template <class T>
auto order_key(T value) {
  if constexpr (std::is_integral_v<T>) {
    return value;
  } else {
    constexpr int32_t kInfinity = 0x7F800000;
    const int32_t sign = std::bit_cast<int32_t>(value) >> 31;
    const int32_t magnitude = std::bit_cast<int32_t>(value) & INT32_MAX;
    return magnitude > kInfinity ? INT32_MAX : (magnitude ^ sign) - sign;
  }
}

}  // namespace ovtrim
