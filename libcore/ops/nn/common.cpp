#include "libcore/ops/nn/common.h"

namespace ovtrim {

PartialShape expect_shape(const ShapeContext& context, int input, const PartialShape& expected) {
  if (!context.has_rank(input)) return expected;
  const PartialShape& found = context.shape(input);
  const auto can_be_equal = [](Dim a, Dim b) { return a.overlaps(b); };
  OVTRIM_CHECK(std::equal(found.begin(), found.end(), expected.begin(), expected.end(), can_be_equal),
               "input %d has shape %s, but needs %s", input, to_string(found).c_str(), to_string(expected).c_str());
  return merge(found, expected);
}

void expect_positive(const char* attribute, int64_t value) {
  OVTRIM_CHECK(value > 0 && value <= INT32_MAX, "%s is %ld, but must be positive and below 2^31", attribute, value);
}

void expect_multiple(const char* things, Dim count, int64_t divisor) {
  OVTRIM_CHECK(!count.is_static() || count.min % divisor == 0, "there are %ld %s, which is no multiple of %ld",
               count.min, things, divisor);
}

float dot_product(const float* a, const float* b, int64_t count) {
  constexpr int kLanes = 8;
  float lanes[kLanes] = {};
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    for (int lane = 0; lane < kLanes; ++lane) lanes[lane] += a[i + lane] * b[i + lane];
  }
  float sum = 0;
  for (; i < count; ++i) sum += a[i] * b[i];
  for (const float lane : lanes) sum += lane;
  return sum;
}

}  // namespace ovtrim
