#include "libcore/ops/nn/window.h"
#include "libplugins/cpu/drivers/drivers.h"
#include "libplugins/cpu/drivers/geometry.h"

namespace ovtrim::cpu {

void infer_pool(const PoolParameters& parameters, ShapeContext& context) {
  const Shape shape = context.shape(0).to_shape();
  context.set_shape(0, Geometry(parameters.window, shape, shape.back()).output_shape);
}

void run_pool(const PoolParameters& parameters, const KernelContext& context, const Routines& routines) {
  const Window& window = parameters.window;
  const int64_t channels = context.input(0).shape.back();
  const Geometry geometry(window, context.input(0).shape, channels);
  const Rows input = rows_of(context.input(0));
  const Rows output = rows_of(context.output(0));

  // The taps of one position along one axis that lie in the input, and how many an average divides by.
  struct Reach {
    int64_t first_input, taps, divisor;
  };
  const auto reach_of = [&](int axis, int64_t position) {
    const int64_t start = position * window.strides[axis] - geometry.pads_begin[axis];
    const int64_t step = window.dilations[axis];
    const IndexRange inside = indices_within(start, step, window.kernel[axis], geometry.input[axis]);
    return Reach{start + inside.begin * step, inside.size(),
                 parameters.excludes_padding ? inside.size() : window.kernel[axis]};
  };
  const int64_t height = geometry.output[0], width = geometry.output[1];
  auto* across = context.scratch<Reach>(width);
  for (int64_t x = 0; x < width; ++x) across[x] = reach_of(1, x);

  context.parallel_ranges(
      geometry.batch * height, width * window.taps() * ceil_div(channels, 8), [&](int64_t first, int64_t end) {
        for (int64_t row = first; row < end; ++row) {
          const Reach down = reach_of(0, row % height);
          const int64_t first_pixel = (row / height * geometry.input[0] + down.first_input) * geometry.input[1];
          for (int64_t x = 0, positions = 0; x < width; x += positions) {
            positions = 1;
            while (x + positions < width && across[x].taps == window.kernel[1] &&
                   across[x + positions].taps == window.kernel[1])
              ++positions;
            const int64_t divisor = down.divisor * across[x].divisor;
            routines.pool(
                {{input.at(first_pixel + across[x].first_input), window.dilations[1] * input.stride, input.kind},
                 window.dilations[0] * geometry.input[1] * input.stride,
                 down.taps,
                 across[x].taps,
                 channels,
                 positions,
                 window.strides[1] * input.stride,
                 output.from(row * width + x),
                 parameters.averages != 0,
                 parameters.averages && divisor ? 1 / static_cast<float>(divisor) : 0});
          }
        }
      });
}

}  // namespace ovtrim::cpu
