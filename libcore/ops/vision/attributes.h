// The attributes that passes and plugins read. A default-constructed struct suits the newest version of its op.
#pragma once

#include "libcore/base/element_type.h"
#include "libcore/base/shape.h"

namespace ovtrim {

enum class InterpolateMode : uint8_t { nearest, linear, linear_onnx, cubic, bilinear_pillow, bicubic_pillow };
enum class InterpolateTarget : uint8_t { sizes, scales };
enum class CoordinateMode : uint8_t { half_pixel, pytorch_half_pixel, asymmetric, tf_half_pixel_for_nn, align_corners };
enum class NearestMode : uint8_t { round_prefer_floor, round_prefer_ceil, floor, ceil, simple };

// The inputs after the data are: sizes (version 1); sizes, scales and optional axes (4); sizes or scales, and optional
// axes (11). See interpolate.h for what they mean.
struct InterpolateAttributes {
  Shape pads_begin;
  Shape pads_end;
  Shape axes;  // version 1 only
  float cube_coeff = -0.75F;
  int32_t version = 11;
  InterpolateMode mode = InterpolateMode::nearest;
  InterpolateTarget target = InterpolateTarget::sizes;
  CoordinateMode coordinate_mode = CoordinateMode::half_pixel;
  NearestMode nearest_mode = NearestMode::round_prefer_floor;
  bool antialias = false;
  bool align_corners = true;  // version 1 only
  uint8_t unused[2]{};

  // The input that decides the output's sizes.
  int target_input() const { return version == 4 && target == InterpolateTarget::scales ? 2 : 1; }
  // If the node has that many.
  int axes_input() const { return version == 4 ? 3 : 2; }
};

}  // namespace ovtrim
