#pragma once

#include <cstdint>

namespace ovtrim {

// A point between four elements of a plane, worked out once for all channels. The default one reads as zero.
class Bilinear {
 public:
  Bilinear() = default;
  // A point outside the plane moves to the nearest one inside.
  static Bilinear clamped(float y, float x, int64_t height, int64_t width);
  // The plane has zeros all around.
  static Bilinear zero_padded(float y, float x, int64_t height, int64_t width);

  float of(const float* plane) const {
    float sum = 0;
    for (int i = 0; i < count_; ++i) sum += weights_[i] * plane[offsets_[i]];
    return sum;
  }

 private:
  int count_ = 0;
  int64_t offsets_[4]{};
  float weights_[4]{};
};

}  // namespace ovtrim
