#pragma once

#include <cmath>

#include "libcore/ops/vision/candidates.h"

namespace ovtrim {

// How the R-CNN family predicts a box from another: shifts as fractions of its size, and logarithms of size ratios.
struct BoxDeltas {
  float x;
  float y;
  float log_width;
  float log_height;

  // `pixel` is 1 where the box includes its last column and row. The result does not: see Box::grown().
  Box applied_to(const Box& box, float pixel, float largest_log = INFINITY) const {
    const float width = box.right - box.left + pixel;
    const float height = box.bottom - box.top + pixel;
    const float center_x = x * width + (box.left + width / 2);
    const float center_y = y * height + (box.top + height / 2);
    const float half_width = std::exp(std::min(log_width, largest_log)) * width / 2;
    const float half_height = std::exp(std::min(log_height, largest_log)) * height / 2;
    return {center_x - half_width, center_y - half_height, center_x + half_width, center_y + half_height};
  }
};

}  // namespace ovtrim
