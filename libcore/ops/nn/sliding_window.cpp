#include "libcore/ops/nn/sliding_window.h"

namespace ovtrim {

void bind_auto_pad(AutoPad& auto_pad, AttributeVisitor& visit) {
  visit("auto_pad", auto_pad, {"explicit", "same_upper", "same_lower", "valid", "notset"});
  if (auto_pad > AutoPad::valid) auto_pad = AutoPad::explicit_pads;
}

void bind_window(WindowAttributes& window, AttributeVisitor& visit, bool has_dilations) {
  visit("strides", window.strides);
  if (has_dilations) visit("dilations", window.dilations);
  visit("pads_begin", window.pads_begin);
  visit("pads_end", window.pads_end);
  bind_auto_pad(window.auto_pad, visit);
}

void check_window(const WindowAttributes& window, int spatial_rank) {
  const auto fits = [&](const Shape& list) { return list.empty() || list.size() == spatial_rank; };
  const bool pads_fit = window.auto_pad != AutoPad::explicit_pads || (fits(window.pads_begin) && fits(window.pads_end));
  OVTRIM_CHECK(fits(window.strides) && fits(window.dilations) && pads_fit,
               "strides, dilations and pads need %d items each", spatial_rank);
}

PartialShape windowed_shape(const WindowAttributes& window, PartialShape data, const PartialShape& kernel) {
  const int spatial_rank = data.size() - 2;
  check_window(window, spatial_rank);
  for (int axis = 0; axis < spatial_rank; ++axis) {
    const Dim taps = kernel[kernel.size() - spatial_rank + axis];
    data[2 + axis] = taps.is_static() ? window_output_size(window, axis, data[2 + axis], taps.min) : Dim::dynamic();
  }
  return data;
}

SlidingWindow::SlidingWindow(const WindowAttributes& window, const Shape& planes, const Shape& positions,
                             const Shape& kernel) {
  const int spatial_rank = planes.size() - 2;
  for (int axis = 0; axis < spatial_rank; ++axis) {
    const int64_t size = planes[2 + axis];
    const int64_t taps = kernel[kernel.size() - spatial_rank + axis];
    axes[kMaxSpatialRank - spatial_rank + axis] = {size,
                                                   positions[2 + axis],
                                                   taps,
                                                   window.stride(axis),
                                                   window.dilation(axis),
                                                   window_padding(window, axis, size, taps)};
  }
}

void SlidingWindow::for_each_run(FunctionRef<void(const Run&)> visit) const {
  const auto& [depth, height, width] = axes;
  const IndexRange deep = depth.useful_taps(), down = height.useful_taps(), across = width.useful_taps();
  for (int64_t i = 0; i < deep.size() * down.size() * across.size(); ++i) {
    const int64_t tap_x = across.begin + i % across.size();
    const int64_t tap_y = down.begin + i / across.size() % down.size();
    const int64_t tap_z = deep.begin + i / across.size() / down.size();
    const int64_t tap = (tap_z * height.kernel + tap_y) * width.kernel + tap_x;
    const IndexRange slices = depth.positions_inside(tap_z);
    const IndexRange rows = height.positions_inside(tap_y);
    const IndexRange columns = width.positions_inside(tap_x);
    if (columns.size() == 0) continue;
    for (int64_t z = slices.begin; z < slices.end; ++z) {
      for (int64_t y = rows.begin; y < rows.end; ++y) {
        const int64_t row = depth.place(z, tap_z) * height.size + height.place(y, tap_y);
        visit({tap, (z * height.positions + y) * width.positions + columns.begin,
               row * width.size + width.place(columns.begin, tap_x), columns.size()});
      }
    }
  }
}

}  // namespace ovtrim
