// What the portable convolutions and poolings share. Their tensors are [batch, channels, 1 to 3 spatial axes].
#pragma once

#include <array>

#include "libcore/ops/attribute_visitor.h"
#include "libcore/ops/kernel.h"
#include "libcore/ops/nn/window.h"

namespace ovtrim {

constexpr int kMaxSpatialRank = 3;

void bind_auto_pad(AutoPad& auto_pad, AttributeVisitor& visit);
// All but the rounding.
void bind_window(WindowAttributes& window, AttributeVisitor& visit, bool has_dilations = true);

// Fails unless each list is empty or has an item for each spatial axis.
void check_window(const WindowAttributes& window, int spatial_rank);
// `data` with the output's spatial sizes. The last items of `kernel` are the window's sizes.
PartialShape windowed_shape(const WindowAttributes& window, PartialShape data, const PartialShape& kernel);

// The window stands at `positions` places in a plane of `size` elements. The plane is the input of a convolution and
// the output of a transposed one.
struct WindowAxis {
  int64_t size = 1;
  int64_t positions = 1;
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  Padding pads;

  // Where a tap reads the plane.
  int64_t place(int64_t position, int64_t tap) const { return position * stride + tap * dilation - pads.begin; }
  IndexRange positions_inside(int64_t tap) const { return indices_within(place(0, tap), stride, positions, size); }
  // The other taps read only padding.
  IndexRange useful_taps() const {
    return indices_within(place(positions - 1, 0), dilation, kernel, size + (positions - 1) * stride);
  }
};

// Depth, height and width; axes that a tensor lacks come first and have size 1.
struct SlidingWindow {
  // One tap at `count` consecutive positions, which lie axes[2].stride apart in the plane.
  struct Run {
    int64_t tap;
    int64_t position;
    int64_t place;
    int64_t count;
  };

  SlidingWindow(const WindowAttributes& window, const Shape& planes, const Shape& positions, const Shape& kernel);

  int64_t product(int64_t WindowAxis::* size) const { return axes[0].*size * axes[1].*size * axes[2].*size; }
  // Visits every pair of position and tap that lies inside the plane, in the order of the taps.
  void for_each_run(FunctionRef<void(const Run&)> visit) const;

  std::array<WindowAxis, kMaxSpatialRank> axes;
};

}  // namespace ovtrim
