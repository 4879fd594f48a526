// Runs a chain. A strip of several rows by one vector stays in registers through all links, which spreads
// the cost of interpreting them.
#pragma once

#include <utility>

#include "libplugins/cpu/simd/links.h"

HWY_BEFORE_NAMESPACE();
namespace ovtrim::cpu::OVTRIM_ISA {

constexpr int kStripRows = OVTRIM_AVX512 || OVTRIM_AVX2 ? 8 : 4;
#define FOR_ROWS OVTRIM_UNROLLED for (int r = 0; r < kStripRows; ++r)

struct Strip {
  int64_t rows;     // at most kStripRows
  int64_t columns;  // may exceed a vector

  // Whole strips move straight to and from registers, and others through memory.
  HWY_INLINE bool is_whole() const { return rows == kStripRows && (OVTRIM_AVX512 || columns >= kLanes); }
  HWY_INLINE Part part() const { return Part(OVTRIM_AVX512 ? columns : kLanes); }
};

void gather(Rows source, Strip strip, float* lanes);
void scatter(const float* lanes, Strip strip, Rows target);

template <class T>
HWY_INLINE T* take_row(Rows& rows) {
  return reinterpret_cast<T*>(std::exchange(rows.data, pinned(rows.data) + rows.stride));
}

HWY_INLINE void read(Rows source, Strip strip, V (&x)[kStripRows]) {
  const Part part = strip.part();
  if (HWY_LIKELY(strip.is_whole() && source.kind == Rows::kReals)) {
    FOR_ROWS x[r] = part.load(take_row<float>(source));
  } else if (strip.is_whole() && source.kind == Rows::kLevels) {
    FOR_ROWS x[r] = part.load_levels(take_row<std::byte>(source));
  } else if (strip.is_whole() && source.kind == Rows::kRepeatedReal) {
    FOR_ROWS x[r] = splat(*take_row<float>(source));
  } else {
    HWY_ALIGN float lanes[kStripRows * kLanes];
    gather(source, strip, lanes);
    FOR_ROWS x[r] = load(lanes + r * kLanes);
  }
}

HWY_INLINE void write(const V (&x)[kStripRows], Strip strip, Rows target) {
  const bool is_wide = OVTRIM_AVX512 || strip.columns >= kLanes;
  const Part part = strip.part();
  if (HWY_LIKELY(is_wide && target.kind == Rows::kReals)) {
    FOR_ROWS {
      part.store(x[r], take_row<float>(target));
      if (r + 1 == strip.rows) break;
    }
  } else if (is_wide) {
    FOR_ROWS {
      part.store_levels(x[r], take_row<std::byte>(target));
      if (r + 1 == strip.rows) break;
    }
  } else {
    HWY_ALIGN float lanes[kStripRows * kLanes];
    FOR_ROWS store(x[r], lanes + r * kLanes);
    scatter(lanes, strip, target);
  }
}

HWY_INLINE void run_link(const Link& link, const Epilogue& epilogue, Strip strip, int64_t row, int64_t column,
                         V (&x)[kStripRows]) {
  const LinkConstants constants(link, epilogue.constants, column);
  if (!run_constant_link<1>(link, constants, x)) {
    V y[kStripRows] = {};
    if (link.kind < Link::kFirstUnary) read(epilogue.operands[link.operand].from(row, column), strip, y);
    if (link.kind == Link::kAdd) {
      FOR_ROWS x[r] = Add(x[r], y[r]);
    } else if (link.kind == Link::kAddAffine) {
      FOR_ROWS x[r] = Add(x[r], MulAdd(y[r], constants.a(0), constants.b(0)));
    } else if (link.kind == Link::kMultiply) {
      FOR_ROWS x[r] = Mul(x[r], y[r]);
    } else {
      HWY_ALIGN float lanes[2][kStripRows * kLanes];
      FOR_ROWS store(x[r], lanes[0] + r * kLanes);
      if (link.kind < Link::kFirstUnary) FOR_ROWS store(y[r], lanes[1] + r * kLanes);
      apply(link, lanes[0], lanes[1], strip.rows * kLanes);
      FOR_ROWS x[r] = load(lanes[0] + r * kLanes);
    }
  }
}

}  // namespace ovtrim::cpu::OVTRIM_ISA
HWY_AFTER_NAMESPACE();
