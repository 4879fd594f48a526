#include "libplugins/cpu/drivers/drivers.h"

namespace ovtrim::cpu {

void infer_softmax(const SoftmaxAttributes& /*parameters*/, ShapeContext& context) {
  context.set_shape(0, context.shape(0));
}

void run_softmax(const SoftmaxAttributes& parameters, const KernelContext& context, const Routines& routines) {
  constexpr int64_t kShortRow = 16;
  constexpr int64_t kAtOnce = 128;
  const Shape& shape = context.input(0).shape;
  const auto axis = static_cast<int>(parameters.axis);
  const int64_t outer = element_count(shape, 0, axis);
  const int64_t length = shape[axis];
  const int64_t inner = element_count(shape, axis + 1);
  const Rows input = Rows::of(context.input(0).as<float>(), inner > 1 ? inner : length);
  const Rows output = Rows::of(context.output(0).as<float>(), inner > 1 ? inner : length);
  const int64_t pieces = ceil_div(inner, kAtOnce);
  context.parallel_ranges(outer * pieces, length * std::min(inner, kAtOnce), [&](int64_t first, int64_t end) {
    for (int64_t i = first; i < end;) {
      if (inner > 1) {
        const int64_t row = i / pieces * length;
        const int64_t column = i++ % pieces * kAtOnce;
        routines.softmax_columns(input.from(row, column), output.from(row, column), length,
                                 std::min(kAtOnce, inner - column));
      } else if (length < kShortRow) {
        // A few classes would leave most lanes idle, so rows become columns for a moment.
        float block[kShortRow * kAtOnce];
        const Rows columns = Rows::of(block, kAtOnce);
        const int64_t count = std::min(kAtOnce, end - i);
        transpose_block(input.from(i), columns, count, length);
        routines.softmax_columns(columns, columns, length, count);
        transpose_block(columns, output.from(i), length, count);
        i += count;
      } else {
        routines.softmax_row({input.reals(i), output.reals(i), length});
        ++i;
      }
    }
  });
}

}  // namespace ovtrim::cpu
