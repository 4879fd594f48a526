#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <type_traits>

namespace ovtrim {

// An integer that sorts as the value does, so that one sort serves every type. NaN is the largest, and -0 equals 0.
template <class T>
int64_t order_key(T value) {
  if constexpr (std::is_integral_v<T>) {
    return value;
  } else {
    if (std::isnan(value)) return INT32_MAX;
    const auto bits = std::bit_cast<int32_t>(value);
    return bits < 0 ? INT32_MIN - bits : bits;
  }
}

}  // namespace ovtrim
