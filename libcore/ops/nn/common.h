// Small helpers that the nn, vision and sequence ops share.
#pragma once

#include "libcore/ops/kernel.h"

namespace ovtrim {

// Fails unless the input can have this shape. Returns what is known of it from both.
PartialShape expect_shape(const ShapeContext& context, int input, const PartialShape& expected);
// Fails unless the input holds one element.
void expect_scalar(const ShapeContext& context, int input);
void expect_positive(const char* attribute, int64_t value);

// Gives an output the type of its indices, which must be i32 or i64.
void set_index_type(ShapeContext& context, int output, ElementType type);
// Writes one element of such an output.
void store_index(const Tensor& tensor, int64_t position, int64_t value);

// Sums in eight lanes, which is both faster and more exact than one running sum.
float dot_product(const float* a, const float* b, int64_t count);

}  // namespace ovtrim
