// What element-wise ops do to one element. Integer arithmetic wraps, and never traps.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace ovtrim::formula {

// The type in which arithmetic on T has no undefined overflow.
template <class T>
using Wrapping = typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>, std::type_identity<T>>::type;

inline constexpr auto add = []<class T>(T a, T b) { return static_cast<T>(Wrapping<T>(a) + Wrapping<T>(b)); };
inline constexpr auto subtract = []<class T>(T a, T b) { return static_cast<T>(Wrapping<T>(a) - Wrapping<T>(b)); };
inline constexpr auto multiply = []<class T>(T a, T b) { return static_cast<T>(Wrapping<T>(a) * Wrapping<T>(b)); };
inline constexpr auto negative = []<class T>(T x) { return static_cast<T>(-Wrapping<T>(x)); };
// NaN on either side gives NaN, as in the CPU plugin's tuned kernels.
inline constexpr auto maximum = []<class T>(T a, T b) { return std::isnan(a) ? a : a > b ? a : b; };
inline constexpr auto minimum = []<class T>(T a, T b) { return std::isnan(a) ? a : a < b ? a : b; };

inline constexpr auto clamp = []<class T>(T x, T low, T high) { return minimum(maximum(x, low), high); };

inline constexpr auto abs = []<class T>(T x) {
  if constexpr (std::is_integral_v<T>) {
    return x < 0 ? negative(x) : x;
  } else {
    return std::fabs(x);
  }
};

// Integers round towards zero, and give 0 for a divisor of 0.
inline constexpr auto divide = []<class T>(T a, T b) -> T {
  if (std::is_integral_v<T> && (b == 0 || b == -1)) return multiply(a, b);
  return a / b;
};

// Has the sign of `a`.
inline constexpr auto mod = []<class T>(T a, T b) -> T {
  if constexpr (std::is_integral_v<T>) {
    return b == 0 || b == -1 ? 0 : a % b;
  } else {
    return a - std::trunc(a / b) * b;
  }
};

// Integers round down; reals do not round.
inline constexpr auto python_divide = []<class T>(T a, T b) -> T {
  const bool rounded_up = std::is_integral_v<T> && mod(a, b) != 0 && (a < 0) != (b < 0);
  return rounded_up ? divide(a, b) - 1 : divide(a, b);
};

// Has the sign of `b`.
inline constexpr auto floor_mod = []<class T>(T a, T b) -> T {
  if constexpr (std::is_integral_v<T>) {
    const T rest = mod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
  } else {
    return a - std::floor(a / b) * b;
  }
};

inline constexpr auto power = []<class T>(T base, T exponent) -> T {
  if constexpr (std::is_integral_v<T>) {
    if (exponent < 0 && base != 1 && base != -1) return 0;
    T result = 1;
    for (Wrapping<T> bits = exponent; bits != 0; bits >>= 1, base = multiply(base, base)) {
      if (bits & 1) result = multiply(result, base);
    }
    return result;
  } else {
    return std::pow(base, exponent);
  }
};

// Towards zero; the ends of T's range for what lies beyond them, and 0 for NaN.
template <class T>
T saturate(double value) {
  using Limits = std::numeric_limits<T>;
  if (value >= static_cast<double>(Limits::max())) return Limits::max();
  if (value <= static_cast<double>(Limits::lowest())) return Limits::lowest();
  return std::isnan(value) ? 0 : static_cast<T>(value);
}

inline float sigmoid(float x) { return 1 / (1 + std::exp(-x)); }
inline float swish(float x, float beta) { return x * sigmoid(beta * x); }
inline float softplus(float x) { return std::max(x, 0.0F) + std::log1p(std::exp(-std::fabs(x))); }
inline float softsign(float x) { return x / (1 + std::fabs(x)); }
inline float mish(float x) { return x * std::tanh(softplus(x)); }
inline float hsigmoid(float x) { return clamp(x + 3, 0.0F, 6.0F) / 6; }
inline float hswish(float x) { return x * hsigmoid(x); }
inline float elu(float x, float alpha) { return x > 0 ? x : alpha * std::expm1(x); }
inline float gelu_erf(float x) { return 0.5F * x * (1 + std::erf(x * 0.70710678F)); }
inline float gelu_tanh(float x) { return 0.5F * x * (1 + std::tanh(0.79788456F * (x + 0.044715F * x * x * x))); }

// `steps` is one less than the number of levels. A tie goes to the level with the even index.
inline float fake_quantize(float x, float low, float high, float output_low, float output_high, float steps) {
  if (x <= std::min(low, high)) return output_low;
  if (x > std::max(low, high)) return output_high;
  return std::rint((x - low) / (high - low) * steps) / steps * (output_high - output_low) + output_low;
}

}  // namespace ovtrim::formula
