#pragma once

#include <cstdint>

namespace ovtrim {

// Of `count` elements that lie `stride` apart. The target may be the source.
void softmax(const float* source, float* target, int64_t count, int64_t stride = 1);
void log_softmax(const float* source, float* target, int64_t count, int64_t stride = 1);

}  // namespace ovtrim
