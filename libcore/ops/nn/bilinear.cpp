#include "libcore/ops/nn/bilinear.h"

#include <algorithm>
#include <cmath>

namespace ovtrim {

Bilinear Bilinear::clamped(float y, float x, int64_t height, int64_t width) {
  const auto clamp = [](float at, int64_t size) {
    return std::clamp(at, 0.0F, std::max(static_cast<float>(size - 1), 0.0F));
  };
  return zero_padded(clamp(y, height), clamp(x, width), height, width);
}

Bilinear Bilinear::zero_padded(float y, float x, int64_t height, int64_t width) {
  Bilinear point;
  if (!(y > -1 && y < static_cast<float>(height) && x > -1 && x < static_cast<float>(width))) return point;
  const float top = std::floor(y);
  const float left = std::floor(x);
  for (int corner = 0; corner < 4; ++corner) {
    const bool below = corner >= 2;
    const bool right = corner % 2 == 1;
    const int64_t row = static_cast<int64_t>(top) + below;
    const int64_t column = static_cast<int64_t>(left) + right;
    if (row < 0 || row >= height || column < 0 || column >= width) continue;
    point.offsets_[point.count_] = row * width + column;
    point.weights_[point.count_++] = (below ? y - top : 1 - (y - top)) * (right ? x - left : 1 - (x - left));
  }
  return point;
}

}  // namespace ovtrim
