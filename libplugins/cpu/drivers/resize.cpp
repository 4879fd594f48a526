// Nearest and bilinear Interpolate over the height and width of a channels-last image.
#include "libcore/ops/vision/interpolate.h"
#include "libplugins/cpu/drivers/drivers.h"

namespace ovtrim::cpu {
namespace {

Shape channels_first(const Shape& shape) { return {shape[0], shape[3], shape[1], shape[2]}; }

}  // namespace

void infer_resize(const InterpolateAttributes& parameters, ShapeContext& context) {
  const Shape input = channels_first(context.shape(0).to_shape());
  const PartialShape shape = interpolated_shape(parameters, input, context);
  OVTRIM_CHECK(element_count(input) > 0 || element_count(shape) == 0, "an empty image cannot be enlarged");
  context.set_shape(0, {merge(shape[0], input[0]), shape[2], shape[3], merge(shape[1], input[1])});
}

void run_resize(const InterpolateAttributes& parameters, const KernelContext& context, const Routines& routines) {
  const Shape& from = context.input(0).shape;
  const Shape& to = context.output(0).shape;
  const auto axes = resized_axes(parameters, channels_first(from), channels_first(to), context);
  const bool is_nearest = parameters.mode == InterpolateMode::nearest;
  const auto source_of = [&](int axis, int64_t index) {
    return is_nearest ? LinearSource{nearest_source(parameters, axes[axis], index), 0, 1, 0}
                      : linear_source(parameters, axes[axis], index);
  };
  auto* across = context.scratch<LinearSource>(to[2]);
  for (int64_t x = 0; x < to[2]; ++x) across[x] = source_of(3, x);
  const Rows input = rows_of(context.input(0));
  const Rows output = rows_of(context.output(0));
  context.parallel_ranges(to[0] * to[1], to[2] * to[3], [&](int64_t first, int64_t end) {
    for (int64_t row = first; row < end; ++row) {
      const LinearSource down = source_of(2, row % to[1]);
      const auto row_at = [&](int64_t y) { return input.from((row / to[1] * from[1] + y) * from[2]); };
      routines.resample({{row_at(down.first), is_nearest ? Rows{} : row_at(down.second)},
                         {down.first_weight, down.second_weight},
                         across,
                         to[2],
                         to[3],
                         output.from(row * to[2])});
    }
  });
}

}  // namespace ovtrim::cpu
