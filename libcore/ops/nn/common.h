// Small helpers that the nn, vision and sequence ops share.
#pragma once

#include "libcore/ops/operands.h"

namespace ovtrim {

// Fails unless the input can have this shape. Returns what is known of it from both.
PartialShape expect_shape(const ShapeContext& context, int input, const PartialShape& expected);
void expect_positive(const char* attribute, int64_t value);
// Fails if the count of `things` is known, and is no multiple of the positive `divisor`.
void expect_multiple(const char* things, Dim count, int64_t divisor);

// Sums in eight lanes, which is both faster and more exact than one running sum.
float dot_product(const float* a, const float* b, int64_t count);

}  // namespace ovtrim
