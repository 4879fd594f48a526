#include "libcore/base/partial_shape.h"

#include <charconv>

namespace ovtrim {
namespace {

constexpr int64_t kInfinity = Dim::kInfinity;

bool is_infinite(int64_t bound) { return bound == kInfinity || bound <= -kInfinity; }

int64_t add_bounds(int64_t a, int64_t b) {
  if (is_infinite(a)) return a;
  if (is_infinite(b)) return b;
  int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) return a < 0 ? -kInfinity : kInfinity;
  return sum;
}

int64_t negate_bound(int64_t bound) { return -std::max(bound, -kInfinity); }

int64_t multiply_bounds(int64_t a, int64_t b) {
  int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) return (a < 0) != (b < 0) ? -kInfinity : kInfinity;
  return product;
}

int64_t divide_bound(int64_t bound, int64_t divisor) {
  return is_infinite(bound) ? bound : bound / divisor - (bound % divisor < 0);
}

Dim intersection(Dim a, Dim b) { return {std::max(a.min, b.min), std::min(a.max, b.max)}; }

[[noreturn]] void fail_to_combine(const char* verb, const PartialShape& a, const PartialShape& b) {
  fail("the shapes %s and %s do not %s", to_string(a).c_str(), to_string(b).c_str(), verb);
}

std::string_view trim(std::string_view spelling, const char* characters) {
  spelling.remove_prefix(std::min(spelling.find_first_not_of(characters), spelling.size()));
  return spelling.substr(0, spelling.find_last_not_of(characters) + 1);
}

// Negative for anything but a size.
int64_t parse_bound(std::string_view digits, int64_t if_empty) {
  digits = trim(digits, " ");
  if (digits.empty()) return if_empty;
  int64_t value = -1;
  const char* end = digits.data() + digits.size();
  return std::from_chars(digits.data(), end, value).ptr == end ? value : -1;
}

Dim parse_dim(std::string_view item) {
  if (item == "?" || item == "-1") return Dim::dynamic();
  const size_t dots = item.find("..");
  const Dim dim = dots == std::string_view::npos
                      ? Dim(parse_bound(item, -1))
                      : Dim(parse_bound(item.substr(0, dots), 0), parse_bound(item.substr(dots + 2), kInfinity));
  OVTRIM_CHECK(0 <= dim.min && dim.min <= dim.max, "'%s' is no dimension: write a size, ? or a range such as 1..8",
               std::string(item).c_str());
  return dim;
}

}  // namespace

Dim operator+(Dim a, Dim b) { return {add_bounds(a.min, b.min), add_bounds(a.max, b.max)}; }
Dim operator-(Dim a, Dim b) { return a + Dim(negate_bound(b.max), negate_bound(b.min)); }

Dim operator*(Dim a, Dim b) {
  return hull(hull(multiply_bounds(a.min, b.min), multiply_bounds(a.min, b.max)),
              hull(multiply_bounds(a.max, b.min), multiply_bounds(a.max, b.max)));
}

Dim floor_div(Dim value, int64_t positive_divisor) {
  OVTRIM_CHECK(positive_divisor > 0, "a stride or divisor is %ld, but must be positive", positive_divisor);
  return {divide_bound(value.min, positive_divisor), divide_bound(value.max, positive_divisor)};
}

Dim ceil_div(Dim value, int64_t positive_divisor) { return floor_div(value + positive_divisor - 1, positive_divisor); }

Dim hull(Dim a, Dim b) { return {std::min(a.min, b.min), std::max(a.max, b.max)}; }

Dim merge(Dim a, Dim b) {
  OVTRIM_CHECK(a.overlaps(b), "the dimensions %s and %s must be equal", to_string(a).c_str(), to_string(b).c_str());
  return intersection(a, b);
}

std::string to_string(Dim dim) {
  if (dim.is_static()) return text("%ld", dim.min);
  if (dim.is_bounded()) return dim.min > 0 ? text("%ld..%ld", dim.min, dim.max) : text("..%ld", dim.max);
  return dim.min > 0 ? text("%ld..", dim.min) : "?";
}

PartialShape::PartialShape(const Shape& shape) : InlineVector(shape.begin(), shape.end()) {}

PartialShape PartialShape::unknown_rank() {
  PartialShape shape;
  shape.unknown_rank_ = 1;
  return shape;
}

bool PartialShape::is_static() const {
  for (const Dim dim : *this) {
    if (!dim.is_static()) return false;
  }
  return has_rank();
}

bool PartialShape::contains(const Shape& shape) const {
  if (!has_rank()) return true;
  return std::equal(begin(), end(), shape.begin(), shape.end(),
                    [](Dim dim, int64_t size) { return dim.contains(size); });
}

Shape PartialShape::to_shape() const {
  OVTRIM_CHECK(is_static(), "the shape %s must be static here", to_string(*this).c_str());
  Shape shape;
  for (const Dim dim : *this) shape.push_back(dim.min);
  return shape;
}

Dim element_count(const PartialShape& shape, int first, int last) {
  if (!shape.has_rank()) return Dim::dynamic();
  Dim count = 1;
  for (int axis = first; axis < std::min(last, shape.size()); ++axis) count = count * shape[axis];
  return count;
}

PartialShape broadcast(const PartialShape& a, const PartialShape& b) {
  if (!a.has_rank() || !b.has_rank()) return PartialShape::unknown_rank();
  PartialShape result = a.size() >= b.size() ? a : b;
  const PartialShape& shorter = a.size() >= b.size() ? b : a;
  Dim* dim = result.end() - shorter.size();
  for (const Dim other : shorter) {
    if (*dim == 1 || other == 1) {
      *dim = *dim * other;
    } else if (dim->contains(1)) {
      *dim = other.contains(1) ? hull(*dim, other) : other;
    } else if (!other.contains(1)) {
      if (!dim->overlaps(other)) fail_to_combine("broadcast", a, b);
      *dim = intersection(*dim, other);
    }
    ++dim;
  }
  return result;
}

PartialShape merge(const PartialShape& a, const PartialShape& b) {
  if (!a.has_rank() || !b.has_rank()) return a.has_rank() ? a : b;
  if (a.size() != b.size()) fail_to_combine("match", a, b);
  PartialShape result;
  for (int axis = 0; axis < a.size(); ++axis) {
    if (!a[axis].overlaps(b[axis])) fail_to_combine("match", a, b);
    result.push_back(intersection(a[axis], b[axis]));
  }
  return result;
}

PartialShape hull(const PartialShape& a, const PartialShape& b) {
  if (!a.has_rank() || !b.has_rank() || a.size() != b.size()) return PartialShape::unknown_rank();
  PartialShape result;
  for (int axis = 0; axis < a.size(); ++axis) result.push_back(hull(a[axis], b[axis]));
  return result;
}

std::string to_string(const PartialShape& shape) {
  std::string result = shape.has_rank() ? "[" : "[...";
  for (int axis = 0; axis < shape.size(); ++axis) (result += axis ? "," : "") += to_string(shape[axis]);
  return result += ']';
}

PartialShape parse_partial_shape(std::string_view spelling) {
  spelling = trim(spelling, "[] \t");
  if (spelling == "...") return PartialShape::unknown_rank();
  PartialShape shape;
  for (size_t start = 0; !spelling.empty() && start <= spelling.size();) {
    const size_t end = std::min(spelling.find(',', start), spelling.size());
    shape.push_back(parse_dim(trim(spelling.substr(start, end - start), " ")));
    start = end + 1;
  }
  return shape;
}

}  // namespace ovtrim
