#pragma once

#include <limits>
#include <string_view>

#include "libcore/base/shape.h"

namespace ovtrim {

// An inclusive interval of integers: what is known of a dimension, or of an element of a shape tensor.
// Arithmetic saturates at the infinities.
struct Dim {
  static constexpr int64_t kInfinity = std::numeric_limits<int64_t>::max();

  int64_t min = 0;
  int64_t max = 0;

  constexpr Dim() = default;
  constexpr Dim(int64_t value) : min(value), max(value) {}  // NOLINT(google-explicit-constructor)
  constexpr Dim(int64_t lowest, int64_t highest) : min(lowest), max(highest) {}
  static constexpr Dim dynamic() { return {0, kInfinity}; }
  static constexpr Dim any_integer() { return {-kInfinity, kInfinity}; }

  constexpr bool is_static() const { return min == max; }
  constexpr bool is_bounded() const { return max != kInfinity; }
  constexpr bool contains(int64_t value) const { return min <= value && value <= max; }
  constexpr bool overlaps(Dim other) const { return min <= other.max && other.min <= max; }

  // Equal intervals. Two dynamic dimensions that compare equal may still differ at run time.
  constexpr bool operator==(const Dim&) const = default;
};

Dim operator+(Dim a, Dim b);
Dim operator-(Dim a, Dim b);
Dim operator*(Dim a, Dim b);
Dim floor_div(Dim value, int64_t positive_divisor);
Dim ceil_div(Dim value, int64_t positive_divisor);
// The smallest interval that holds both.
Dim hull(Dim a, Dim b);
// What is known of two dimensions that must be equal. Fails if they cannot be.
Dim merge(Dim a, Dim b);
std::string to_string(Dim dim);

// A range of dimensions, or no knowledge at all (then the range is empty and has_rank() is false).
class PartialShape : public InlineVector<Dim, kMaxRank> {
 public:
  using InlineVector::InlineVector;
  PartialShape(const Shape& shape);  // NOLINT(google-explicit-constructor)
  static PartialShape dynamic(int64_t rank) { return PartialShape(rank, Dim::dynamic()); }
  static PartialShape unknown_rank();

  bool has_rank() const { return unknown_rank_ == 0; }
  bool is_static() const;
  bool contains(const Shape& shape) const;
  // Fails unless is_static().
  Shape to_shape() const;

  bool operator==(const PartialShape&) const = default;

 private:
  int64_t unknown_rank_ = 0;  // a whole word, so that the class has no padding
};

Dim element_count(const PartialShape& shape, int first = 0, int last = kMaxRank);
// NumPy's rule. Fails, naming both shapes, where it does not apply.
PartialShape broadcast(const PartialShape& a, const PartialShape& b);
PartialShape merge(const PartialShape& a, const PartialShape& b);
PartialShape hull(const PartialShape& a, const PartialShape& b);

// "[1,?,2..8]", and "[...]" for an unknown rank.
std::string to_string(const PartialShape& shape);
// Reads the IR's syntax, with or without brackets.
PartialShape parse_partial_shape(std::string_view spelling);

}  // namespace ovtrim
