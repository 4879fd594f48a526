// Products whose right side is computed, and so is packed in every run.
#pragma once

#include "libplugins/cpu/drivers/drivers.h"

namespace ovtrim::cpu {

struct PackedMatrix {
  int64_t depth = 0, columns = 0;
  float* data = nullptr;

  int64_t padded_columns() const { return round_up(columns, kPanelColumns); }
  int64_t bytes() const { return depth * padded_columns() * kWordBytes; }

  // From [depth][columns] or, if `transposed`, [columns][depth].
  void pack(Rows source, bool transposed) const;

  static constexpr int64_t kMaxRows = 72;
  // target = left * this, for up to kMaxRows rows. The target's rows have room for whole panels.
  // With scales, both sides hold pairs of i16.
  void multiply(const Routines& routines, Rows left, int64_t rows, Rows target, const float* row_scales = nullptr,
                const float* column_scales = nullptr) const;
};

// Rows in i16, each with the factor that undoes its scaling.
struct QuantizedRows {
  int64_t items;  // of a row
  std::byte* memory = nullptr;

  int64_t bytes_for(int64_t count) const { return count * stride() + (count + 2 * kPanelColumns) * kWordBytes; }
  Rows rows() const { return {memory, stride()}; }
  float* scales(int64_t count) const { return rows().reals(count); }
  // False if a row has no i16 form.
  bool quantize(const Routines& routines, Rows source, int64_t count) const;
  bool quantize_row(const Routines& routines, Rows source, int64_t row, int64_t count) const;

 private:
  int64_t stride() const { return round_up(items, kPanelColumns) * 2; }
};

// Where matrix `index` of the broadcast batch `batch` lies among those of `shape`, which has two more axes.
int64_t broadcast_matrix_index(const Shape& shape, const Shape& batch, int64_t index);

}  // namespace ovtrim::cpu
