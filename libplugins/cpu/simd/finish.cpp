#include "libplugins/cpu/simd/strip.h"

HWY_BEFORE_NAMESPACE();
namespace ovtrim::cpu::OVTRIM_ISA {

HWY_NOINLINE void gather(Rows source, Strip strip, float* lanes) {
  const Part part(strip.columns);
  for (int r = 0; r < kStripRows; ++r, lanes += kLanes) {
    if (r >= strip.rows) {
      store(splat(1), lanes);
    } else if (source.kind == Rows::kReals) {
      store(part.load(source.reals(r)), lanes);
    } else if (source.kind == Rows::kLevels) {
      store(part.load_levels(source.at(r)), lanes);
    } else {
      store(splat(source.kind == Rows::kRepeatedReal ? *source.reals(r) : static_cast<uint8_t>(*source.at(r))), lanes);
    }
  }
}

HWY_NOINLINE void scatter(const float* lanes, Strip strip, Rows target) {
  const Part part(strip.columns);
  for (int r = 0; r < strip.rows; ++r, lanes += kLanes) {
    target.kind == Rows::kReals ? part.store(load(lanes), target.reals(r))
                                : part.store_levels(load(lanes), target.at(r));
  }
}

void finish(const Epilogue& epilogue, const Tile& tile) {
  const Rows source = tile.source;
  const Rows target = tile.target;
  for (int64_t row = 0; row < tile.rows; row += kStripRows) {
    // A last strip that overlaps the one before is whole, and so faster than a short one.
    if (row > 0 && source.data != target.data) row = HWY_MIN(row, tile.rows - kStripRows);
    for (int64_t column = 0; column < tile.columns; column += kLanes) {
      const Strip strip{HWY_MIN(tile.rows - row, kStripRows), tile.columns - column};
      V x[kStripRows];
      read(source.from(row, column), strip, x);
      for (const Link* link = epilogue.links; link != epilogue.end; ++link) {
        run_link(*link, epilogue, strip, tile.first_row + row, tile.first_column + column, x);
      }
      write(x, strip, target.from(row, column));
    }
  }
}

}  // namespace ovtrim::cpu::OVTRIM_ISA
HWY_AFTER_NAMESPACE();
