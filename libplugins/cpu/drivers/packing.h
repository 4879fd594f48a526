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
  void multiply(const Routines& routines, Rows left, int64_t rows, Rows target) const;
};

// Where matrix `index` of the broadcast batch `batch` lies among those of `shape`, which has two more axes.
int64_t broadcast_matrix_index(const Shape& shape, const Shape& batch, int64_t index);

}  // namespace ovtrim::cpu
