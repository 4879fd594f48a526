// Reorders f32 or levels. It is bound by memory, so one kernel serves all instruction sets.
#include <cstring>

#include "libplugins/cpu/drivers/drivers.h"

namespace ovtrim::cpu {
namespace {

using Four [[gnu::vector_size(16), gnu::aligned(4), gnu::may_alias]] = float;

[[gnu::always_inline]] inline void transpose_four(Rows source, Rows target, int last_row = 3) {
  const auto row = [&](int i) { return *reinterpret_cast<const Four*>(source.at(std::min(i, last_row))); };
  const Four low[] = {__builtin_shufflevector(row(0), row(1), 0, 4, 1, 5),
                      __builtin_shufflevector(row(2), row(3), 0, 4, 1, 5)};
  const Four high[] = {__builtin_shufflevector(row(0), row(1), 2, 6, 3, 7),
                       __builtin_shufflevector(row(2), row(3), 2, 6, 3, 7)};
  *reinterpret_cast<Four*>(target.at(0)) = __builtin_shufflevector(low[0], low[1], 0, 1, 4, 5);
  *reinterpret_cast<Four*>(target.at(1)) = __builtin_shufflevector(low[0], low[1], 2, 3, 6, 7);
  *reinterpret_cast<Four*>(target.at(2)) = __builtin_shufflevector(high[0], high[1], 0, 1, 4, 5);
  *reinterpret_cast<Four*>(target.at(3)) = __builtin_shufflevector(high[0], high[1], 2, 3, 6, 7);
}

template <class T>
void transpose_items(Rows source, Rows target, int64_t rows, int64_t columns) {
  // The longer side is the inner loop.
  const bool down = rows > columns;
  const int64_t length = down ? rows : columns;
  const int64_t source_step = down ? source.stride : static_cast<int64_t>(sizeof(T));
  const int64_t target_step = down ? static_cast<int64_t>(sizeof(T)) : target.stride;
  for (int64_t i = 0; i < std::min(rows, columns); ++i) {
    const std::byte* from = down ? source.at(0, i) : source.at(i);
    std::byte* to = down ? target.at(i) : target.at(0, i);
#pragma GCC unroll 4
    for (int64_t j = 0; j < length; ++j) std::memcpy(to + j * target_step, from + j * source_step, sizeof(T));
  }
}

struct Axis {
  int64_t size = 1, source = 0, target = 0;  // the strides are in bytes
};

Shape byte_strides(const Tensor& tensor) {
  Shape shape = tensor.shape;
  if (tensor.row_stride) shape.back() = tensor.row_stride;
  Shape strides = strides_of(shape);
  for (int64_t& stride : strides) stride = bytes_of(tensor.type, stride);
  return strides;
}

void infer(const TransposeParameters& parameters, ShapeContext& context) {
  PartialShape shape;
  for (const int64_t axis : parameters.order) shape.push_back(context.shape(0)[axis]);
  context.set_shape(0, shape);
}

void run(const TransposeParameters& parameters, const KernelContext& context) {
  const Tensor& input = context.input(0);
  const Tensor& output = context.output(0);
  const Shape source_strides = byte_strides(input);
  const Shape target_strides = byte_strides(output);
  const int64_t item = bytes_of(input.type, 1);
  InlineVector<Axis, kMaxRank> axes;
  for (int i = 0; i < output.rank(); ++i) {
    const Axis axis{output.shape[i], source_strides[parameters.order[i]], target_strides[i]};
    if (axis.size == 1) continue;
    const bool merges =
        !axes.empty() && axes.back().source == axis.source * axis.size && axes.back().target == axis.target * axis.size;
    merges ? void(axes.back() = {axes.back().size * axis.size, axis.source, axis.target}) : axes.push_back(axis);
  }
  const auto take = [&](auto is_wanted) {
    for (int i = axes.size() - 1; i >= 0; --i) {
      const Axis axis = axes[i];
      if (is_wanted(axis)) return axes.erase(i), axis;
    }
    return Axis{};
  };
  // What is contiguous in the source gives a block's columns. Its rows are what is contiguous in the target or, if
  // that is the same, the next axis out.
  const Axis columns = take([&](const Axis& axis) { return axis.source == item; });
  const bool copies_runs = columns.target == item;
  const Axis rows = take([&](const Axis& axis) { return copies_runs || axis.target == item; });

  const int64_t block_columns = copies_runs ? 4096 : std::max<int64_t>(32, 1024 / rows.size);
  const int64_t block_rows = std::max<int64_t>(32, 1024 / columns.size);
  const int64_t across = ceil_div(columns.size, block_columns);
  const int64_t down = ceil_div(rows.size, block_rows);
  const int64_t blocks = output.size() / columns.size / rows.size * across * down;
  const Rows::Kind kind = rows_of(input).kind;
  context.parallel_ranges(blocks, output.size() / blocks, [&](int64_t first, int64_t end) {
    for (int64_t block = first; block < end; ++block) {
      // The short side goes fastest, so that its lines are used up while they are in the cache.
      const int64_t index = block % (across * down);
      const int64_t column = (across < down ? index % across : index / down) * block_columns;
      const int64_t row = (across < down ? index / across : index % down) * block_rows;
      std::byte* source = input.raw() + row * rows.source + column * columns.source;
      std::byte* target = output.raw() + row * rows.target + column * columns.target;
      for (int64_t i = axes.size() - 1, rest = block / (across * down); i >= 0; rest /= axes[i--].size) {
        source += rest % axes[i].size * axes[i].source;
        target += rest % axes[i].size * axes[i].target;
      }
      const int64_t height = std::min(block_rows, rows.size - row);
      const int64_t width = std::min(block_columns, columns.size - column);
      if (!copies_runs) transpose_block({source, rows.source, kind}, {target, columns.target, kind}, height, width);
      for (int64_t i = 0; copies_runs && i < height; ++i)
        std::memcpy(target + i * rows.target, source + i * rows.source, width * item);
    }
  });
}

}  // namespace

void transpose_block(Rows source, Rows target, int64_t rows, int64_t columns) {
  if (source.kind == Rows::kLevels) return transpose_items<uint8_t>(source, target, rows, columns);
  source.kind = target.kind = Rows::kReals;
  if (rows == 3 && target.stride == 3 * kWordBytes) {
    // Colour planes to pixels: each pixel is stored as four, of which the next overwrites the last.
    for (; columns > 4; columns -= 4, source = source.from(0, 4), target = target.from(4))
      transpose_four(source, target, 2);
  }
  const int64_t whole_rows = rows / 4 * 4;
  const int64_t whole_columns = columns / 4 * 4;
  for (int64_t column = 0; column < whole_columns; column += 4) {
    for (int64_t row = 0; row < whole_rows; row += 4)
      transpose_four(source.from(row, column), target.from(column, row));
  }
  transpose_items<float>(source.from(whole_rows), target.from(0, whole_rows), rows - whole_rows, columns);
  transpose_items<float>(source.from(0, whole_columns), target.from(whole_columns), whole_rows,
                         columns - whole_columns);
}

extern const Kernel kernel_cpu_transpose;
constinit const Kernel kernel_cpu_transpose = make_kernel<TransposeParameters, infer, run>();

}  // namespace ovtrim::cpu
