#pragma once

#include <cstdint>
#include <string>

#include "libcore/base/inline_vector.h"

namespace ovtrim {

constexpr int kMaxRank = 12;

// The dimensions of a real tensor. It also serves for other lists with an item per axis: strides, pads, orders.
using Shape = InlineVector<int64_t, kMaxRank>;

// The product of the dimensions from `first` up to, not including, `last`. Fails if it overflows.
int64_t element_count(const Shape& shape, int first = 0, int last = kMaxRank);

// Row-major, in elements.
Shape strides_of(const Shape& shape);

// Maps an axis in [-rank, rank) to [0, rank), and fails on any other.
int normalize_axis(int64_t axis, int rank);

std::string to_string(const Shape& shape);

// For positive divisors and non-negative values.
constexpr int64_t ceil_div(int64_t value, int64_t divisor) { return (value + divisor - 1) / divisor; }
constexpr int64_t round_up(int64_t value, int64_t multiple) { return ceil_div(value, multiple) * multiple; }

}  // namespace ovtrim
