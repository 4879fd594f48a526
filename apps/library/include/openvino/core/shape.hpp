#pragma once

#include <algorithm>
#include <cstdint>
#include <ostream>
#include <vector>

#include "openvino/core/except.hpp"

namespace ov {
inline namespace over_ovtrim {

class Shape : public std::vector<size_t> {
 public:
  using std::vector<size_t>::vector;
  Shape(const std::vector<size_t>& sizes) : std::vector<size_t>(sizes) {}

  std::string to_string() const;
};

inline size_t shape_size(const Shape& shape) {
  size_t count = 1;
  for (const size_t size : shape)
    detail::require(!__builtin_mul_overflow(count, size, &count), "the shape is too large");
  return count;
}

// A size or a range of sizes; -1 stands for no bound.
class Dimension {
 public:
  using value_type = int64_t;

  Dimension() = default;
  Dimension(value_type size) : Dimension(size, size) {}
  Dimension(value_type least, value_type most)
      : min_(std::max<value_type>(least, 0)), max_(most < 0 ? OVTRIM_UNBOUNDED : most) {}
  static Dimension dynamic() { return {}; }

  bool is_static() const { return min_ == max_; }
  bool is_dynamic() const { return !is_static(); }
  value_type get_length() const {
    detail::require(is_static(), "a dynamic dimension has no length");
    return min_;
  }
  value_type get_min_length() const { return min_; }
  value_type get_max_length() const { return max_ == OVTRIM_UNBOUNDED ? -1 : max_; }
  bool relaxes(const Dimension& other) const { return min_ <= other.min_ && other.max_ <= max_; }
  bool operator==(const Dimension& other) const { return min_ == other.min_ && max_ == other.max_; }
  bool operator!=(const Dimension& other) const { return !(*this == other); }

  std::string to_string() const {
    if (is_static()) return std::to_string(min_);
    if (*this == dynamic()) return "?";
    return (min_ > 0 ? std::to_string(min_) : "") + ".." + (max_ == OVTRIM_UNBOUNDED ? "" : std::to_string(max_));
  }

 private:
  value_type min_ = 0;
  value_type max_ = OVTRIM_UNBOUNDED;
};

using Rank = Dimension;

class PartialShape : public std::vector<Dimension> {
 public:
  PartialShape() = default;
  PartialShape(std::initializer_list<Dimension> dimensions) : std::vector<Dimension>(dimensions) {}
  PartialShape(std::vector<Dimension> dimensions) : std::vector<Dimension>(std::move(dimensions)) {}
  PartialShape(const std::vector<int64_t>& sizes) : std::vector<Dimension>(sizes.begin(), sizes.end()) {}
  PartialShape(const Shape& shape) {
    for (const size_t size : shape) emplace_back(static_cast<int64_t>(size));
  }
  static PartialShape dynamic(Rank rank = Rank::dynamic()) {
    PartialShape shape;
    shape.has_rank_ = rank.is_static();
    if (shape.has_rank_) shape.resize(static_cast<size_t>(rank.get_length()));
    return shape;
  }

  Rank rank() const { return has_rank_ ? Rank(static_cast<int64_t>(size())) : Rank::dynamic(); }
  bool is_static() const {
    return has_rank_ && std::all_of(begin(), end(), [](const Dimension& dimension) { return dimension.is_static(); });
  }
  bool is_dynamic() const { return !is_static(); }
  bool relaxes(const PartialShape& other) const {
    const auto covers = [](const Dimension& a, const Dimension& b) { return a.relaxes(b); };
    return !has_rank_ || (other.has_rank_ && std::equal(begin(), end(), other.begin(), other.end(), covers));
  }
  bool operator==(const PartialShape& other) const { return relaxes(other) && other.relaxes(*this); }
  bool operator!=(const PartialShape& other) const { return !(*this == other); }

  Shape get_min_shape() const {
    Shape shape;
    for (const Dimension& dimension : *this) shape.push_back(static_cast<size_t>(dimension.get_min_length()));
    return shape;
  }
  Shape to_shape() const {
    if (is_dynamic()) throw Exception("the shape " + to_string() + " is dynamic");
    return get_min_shape();
  }
  Shape get_shape() const { return to_shape(); }

  std::string to_string() const {
    std::string text = has_rank_ ? "[" : "[...";
    for (const Dimension& dimension : *this) text += (text.size() > 1 ? "," : "") + dimension.to_string();
    return text + "]";
  }

 private:
  bool has_rank_ = true;
};

inline std::string Shape::to_string() const { return PartialShape(*this).to_string(); }

inline std::ostream& operator<<(std::ostream& stream, const Shape& shape) { return stream << shape.to_string(); }
inline std::ostream& operator<<(std::ostream& stream, const Dimension& size) { return stream << size.to_string(); }
inline std::ostream& operator<<(std::ostream& stream, const PartialShape& shape) { return stream << shape.to_string(); }

}  // namespace over_ovtrim
}  // namespace ov
