#include "libplugins/cpu/drivers/packing.h"

#include <cstring>

namespace ovtrim::cpu {

void PackedMatrix::pack(Rows source, bool transposed) const {
  for (int64_t column = 0; column < columns; column += kPanelColumns) {
    const Rows panel = Rows::of(data + column * depth, kPanelColumns);
    const int64_t count = std::min<int64_t>(kPanelColumns, columns - column);
    if (count < kPanelColumns) std::memset(panel.data, 0, depth * kPanelRowBytes);
    if (transposed) {
      transpose_block(source.from(column), panel, count, depth);
      continue;
    }
    for (int64_t row = 0; row < depth; ++row) {
      // A constant size makes the usual copy a few moves.
      count == kPanelColumns ? std::memcpy(panel.at(row), source.at(row, column), kPanelRowBytes)
                             : std::memcpy(panel.at(row), source.at(row, column), count * kWordBytes);
    }
  }
}

void PackedMatrix::multiply(const Routines& routines, Rows left, int64_t rows, Rows target) const {
  const std::byte* pointers[kMaxRows];
  for (int64_t row = 0; row < rows; ++row) {
    pointers[row] = left.at(row);
    if (depth == 0) std::fill_n(target.reals(row), columns, 0.0F);
  }
  const int64_t offset = 0;
  if (depth == 0) return;
  routines.multiply({pointers, rows, &offset, 1, depth, reinterpret_cast<const std::byte*>(data),
                     depth * kPanelRowBytes, padded_columns(), target});
}

int64_t broadcast_matrix_index(const Shape& shape, const Shape& batch, int64_t index) {
  int64_t result = 0;
  for (int64_t axis = shape.size() - 3, other = batch.size() - 1, stride = 1; axis >= 0; stride *= shape[axis--]) {
    if (shape[axis] != 1) result += index % batch[other] * stride;
    index /= batch[other--];
  }
  return result;
}

}  // namespace ovtrim::cpu
