// A transposed convolution is an ordinary one with a set of output channels for each phase of the stride. This puts
// the phases in their places, and crops.
#include "libcore/ops/nn/window.h"
#include "libplugins/cpu/drivers/chain.h"

namespace ovtrim::cpu {
namespace {

struct Axis {
  int64_t stride = 1, phased = 1, size = 1, cropped = 0;
};

Axis axis_of(const InterleaveParameters& parameters, const Shape& phased, int axis) {
  const int64_t stride = parameters.attributes.window.stride(axis);
  const int64_t kernel = parameters.window.kernel[axis];
  const int64_t input = phased[axis + 1] - parameters.added[axis];
  return {stride, phased[axis + 1], transposed_output_size(parameters.attributes, axis, input, kernel).min,
          transposed_padding(parameters.attributes, axis, input, kernel).begin};
}

Shape shape_of(const Shape& phased, const Axis& down, const Axis& across) {
  return {phased[0], down.size, across.size, phased[3] / down.stride / across.stride};
}

}  // namespace

void infer_interleave(const InterleaveParameters& parameters, ShapeContext& context) {
  const Shape phased = context.shape(0).to_shape();
  set_chained_shape(parameters.chain, shape_of(phased, axis_of(parameters, phased, 0), axis_of(parameters, phased, 1)),
                    context);
}

void run_interleave(const InterleaveParameters& parameters, const KernelContext& context, const Routines& routines) {
  const Tensor& input = context.input(0);
  const Axis down = axis_of(parameters, input.shape, 0);
  const Axis across = axis_of(parameters, input.shape, 1);
  const Shape shape = shape_of(input.shape, down, across);
  const int64_t channels = shape.back();
  compute_with_chain(parameters.chain, shape, context, routines, [&](const Epilogue& epilogue, Rows output) {
    context.parallel_ranges(shape[0] * down.size, across.size * channels / 4, [&](int64_t first, int64_t end) {
      for (int64_t row = first; row < end; ++row) {
        const int64_t y = row % down.size + down.cropped;
        const Rows source = rows_of(input).from((row / down.size * down.phased + y / down.stride) * across.phased);
        for (int64_t start = 0; start < std::min(across.stride, across.size); ++start) {
          const int64_t x = start + across.cropped;
          const auto every_stride = [&](Rows rows) {
            return Rows{rows.at(row * across.size + start), rows.stride * across.stride, rows.kind};
          };
          Epilogue strided = epilogue;
          for (int i = 0; i < parameters.chain.operand_count; ++i)
            strided.operands[i] = every_stride(epilogue.operands[i]);
          routines.finish(strided, {source.from(x / across.stride,
                                                (y % down.stride * across.stride + x % across.stride) * channels),
                                    every_stride(output), ceil_div(across.size - start, across.stride), channels});
        }
      }
    });
  });
}

}  // namespace ovtrim::cpu
