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

void PackedMatrix::multiply(const Routines& routines, Rows left, int64_t rows, Rows target, const float* row_scales,
                            const float* column_scales) const {
  const std::byte* pointers[kMaxRows];
  for (int64_t row = 0; row < rows; ++row) {
    pointers[row] = left.at(row);
    if (depth == 0) std::fill_n(target.reals(row), columns, 0.0F);
  }
  const int64_t offset = 0;
  if (depth == 0) return;
  Product product{
      pointers,         rows,  &offset, 1, depth, reinterpret_cast<const std::byte*>(data), depth * kPanelRowBytes,
      padded_columns(), target};
  product.row_scales = row_scales;
  product.column_scales = column_scales;
  (row_scales ? routines.multiply_integers : routines.multiply)(product);
}

bool QuantizedRows::quantize_row(const Routines& routines, Rows source, int64_t row, int64_t count) const {
  auto* target = reinterpret_cast<int16_t*>(rows().at(row));
  if (items % 2) target[items] = 0;
  const int64_t offset = 0;
  return !std::isnan(scales(count)[row] =
                         routines.quantize_row({source.at(row), &offset, 1, items}, i16_norm_limit(items), target));
}

bool QuantizedRows::quantize(const Routines& routines, Rows source, int64_t count) const {
  for (int64_t row = 0; row < count; ++row) {
    if (!quantize_row(routines, source, row, count)) return false;
  }
  return true;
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
