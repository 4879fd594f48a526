#include "libplugins/cpu/drivers/geometry.h"

#include "libcore/ops/nn/window.h"

namespace ovtrim::cpu {

Geometry::Geometry(const Window& window, const Shape& input_shape, int64_t output_channels)
    : output_shape(input_shape) {
  output_shape.back() = output_channels;
  if (window.rank == 0) {
    input[0] = output[0] = element_count(input_shape, 0, input_shape.size() - 1);
    return;
  }
  const auto list = [](const int32_t (&values)[2]) { return Shape(values, values + 2); };
  const WindowAttributes attributes{list(window.strides),  list(window.dilations), list(window.pads_begin),
                                    list(window.pads_end), window.auto_pad,        window.rounding};
  batch = input_shape[0];
  for (int axis = 0; axis < window.rank; ++axis) {
    input[axis] = input_shape[axis + 1];
    output[axis] = output_shape[axis + 1] = window_output_size(attributes, axis, input[axis], window.kernel[axis]).min;
    const Padding padding = window_padding(attributes, axis, input[axis], window.kernel[axis]);
    pads_begin[axis] = padding.begin;
    pads_end[axis] = padding.end;
  }
}

}  // namespace ovtrim::cpu
