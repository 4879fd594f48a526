#pragma once

#include "libcore/base/partial_shape.h"
#include "libplugins/cpu/parameters.h"

namespace ovtrim::cpu {

// A Window on a channels-last tensor of known size. Index 0 is the height and 1 the width.
struct Geometry {
  // Fails where the window does not fit.
  Geometry(const Window& window, const Shape& input_shape, int64_t output_channels);

  Shape output_shape;
  int64_t batch = 1;
  int64_t input[2] = {1, 1};
  int64_t output[2] = {1, 1};
  int64_t pads_begin[2] = {};
  int64_t pads_end[2] = {};
};

// The input that `outputs` positions of the window span.
inline int64_t span_of(const Window& window, int axis, int64_t outputs) {
  return (outputs - 1) * window.strides[axis] + int64_t{window.kernel[axis] - 1} * window.dilations[axis] + 1;
}

}  // namespace ovtrim::cpu
