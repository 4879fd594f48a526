#pragma once

#include <cstdint>

#include "libcore/base/element_type.h"

namespace ovtrim {

// The values of nf4's codes.
extern const float kNormalQuantiles[16];

float f16_to_f32(uint16_t bits);
// Rounds to nearest even, and overflows to infinity.
uint16_t f32_to_f16(float value);

// Converts `count` elements as the Convert op does. Packed types start at the first bit of their first byte.
void convert_elements(ElementType from, const void* source, ElementType to, void* target, int64_t count);

// The same among boolean, i32, i64 and f32, and from f16 to f32: all that most models convert, in a fraction of the
// code.
bool is_plain_conversion(ElementType from, ElementType to);
void convert_plain_elements(ElementType from, const void* source, ElementType to, void* target, int64_t count);

}  // namespace ovtrim
