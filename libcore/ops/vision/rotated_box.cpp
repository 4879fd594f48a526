#include "libcore/ops/vision/rotated_box.h"

#include <cmath>
#include <utility>

#include "libcore/base/inline_vector.h"

namespace ovtrim {
namespace {

struct Point {
  double x;
  double y;
};
// Each of four cuts adds at most one corner to a convex polygon; the rest is room for rounding.
using Polygon = InlineVector<Point, 24>;

// Keeps what has x <= limit, and turns it by a right angle so that the next cut takes another side.
Polygon cut_and_turn(const Polygon& polygon, double limit) {
  Polygon kept;
  for (int i = 0; i < polygon.size(); ++i) {
    const Point from = polygon[i];
    const Point to = polygon[(i + 1) % polygon.size()];
    if (from.x <= limit) kept.push_back({from.y, -from.x});
    if ((from.x <= limit) != (to.x <= limit)) {
      kept.push_back({from.y + (to.y - from.y) * (limit - from.x) / (to.x - from.x), -limit});
    }
  }
  return kept;
}

Point turned(Point point, double angle) {
  return {point.x * std::cos(angle) - point.y * std::sin(angle), point.x * std::sin(angle) + point.y * std::cos(angle)};
}

}  // namespace

float rotated_intersection_over_union(const float* a, const float* b, bool clockwise) {
  const double area_a = a[2] * a[3];
  const double area_b = b[2] * b[3];
  const Point distance{b[0] - a[0], b[1] - a[1]};
  const double reach = (std::hypot(a[2], a[3]) + std::hypot(b[2], b[3])) / 2;
  if (!(area_a > 0 && area_b > 0 && std::hypot(distance.x, distance.y) < reach)) return 0;

  // In a frame where `a` is upright and centred, its four sides cut `b` down to the intersection.
  const double sign = clockwise ? 1 : -1;
  const Point center = turned(distance, -sign * a[4]);
  Polygon polygon;
  for (const auto& [x, y] : {std::pair{1, 1}, {-1, 1}, {-1, -1}, {1, -1}}) {
    const Point corner = turned({x * 0.5 * b[2], y * 0.5 * b[3]}, sign * (b[4] - a[4]));
    polygon.push_back({center.x + corner.x, center.y + corner.y});
  }
  for (int side = 0; side < 4; ++side) polygon = cut_and_turn(polygon, std::abs(a[2 + side % 2]) / 2);
  double twice_shared = 0;
  for (int i = 0; i < polygon.size(); ++i) {
    const Point next = polygon[(i + 1) % polygon.size()];
    twice_shared += polygon[i].x * next.y - next.x * polygon[i].y;
  }
  const double shared = std::abs(twice_shared) / 2;
  return static_cast<float>(shared / (area_a + area_b - shared));
}

}  // namespace ovtrim
