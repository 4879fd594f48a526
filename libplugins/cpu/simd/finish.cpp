// Runs a chain over a tile. A strip of several rows by one vector stays in registers through all links, which spreads
// the cost of interpreting them.
#include "libplugins/cpu/simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace ovtrim::cpu::OVTRIM_ISA {
namespace {

constexpr int kStripRows = OVTRIM_AVX512 || OVTRIM_AVX2 ? 8 : 4;
#define FOR_ROWS OVTRIM_UNROLLED for (int r = 0; r < kStripRows; ++r)

struct Strip {
  int64_t rows;     // at most kStripRows
  int64_t columns;  // may exceed a vector

  // Whole strips of reals or levels move straight to and from registers, and others through memory.
  HWY_INLINE bool is_whole() const { return rows == kStripRows && (OVTRIM_AVX512 || columns >= kLanes); }
  HWY_INLINE Part part() const { return Part(OVTRIM_AVX512 ? columns : kLanes); }
};

HWY_NOINLINE void gather(Rows source, Strip strip, float* lanes) {
  const Part part(strip.columns);
  for (int r = 0; r < kStripRows; ++r, lanes += kLanes) {
    if (r >= strip.rows) {
      store(splat(1), lanes);
    } else if (source.kind == Rows::kReals) {
      store(part.load(source.reals(r)), lanes);
    } else {
      store(source.kind == Rows::kLevels ? part.load_levels(source.at(r)) : splat(*source.reals(r)), lanes);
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

HWY_INLINE void read(Rows source, Strip strip, V (&x)[kStripRows]) {
  if (HWY_LIKELY(strip.is_whole() && source.kind == Rows::kReals)) {
    FOR_ROWS x[r] = strip.part().load(source.reals(r));
  } else if (strip.is_whole() && source.kind == Rows::kLevels) {
    FOR_ROWS x[r] = strip.part().load_levels(source.at(r));
  } else {
    HWY_ALIGN float lanes[kStripRows * kLanes];
    gather(source, strip, lanes);
    FOR_ROWS x[r] = load(lanes + r * kLanes);
  }
}

HWY_INLINE void write(const V (&x)[kStripRows], Strip strip, Rows target) {
  if (HWY_LIKELY(strip.is_whole() && target.kind == Rows::kReals)) {
    FOR_ROWS strip.part().store(x[r], target.reals(r));
  } else if (strip.is_whole()) {
    FOR_ROWS strip.part().store_levels(x[r], target.at(r));
  } else {
    HWY_ALIGN float lanes[kStripRows * kLanes];
    FOR_ROWS store(x[r], lanes + r * kLanes);
    scatter(lanes, strip, target);
  }
}

HWY_INLINE void run_link(const Link& link, const Epilogue& epilogue, Strip strip, int64_t row, int64_t column,
                         V (&x)[kStripRows]) {
  const float* constants = epilogue.constants + (link.per_column ? column : 0);
  const V a = load(constants + link.a);
  const V b = load(constants + link.b);
  if (link.kind == Link::kAffine) {
    FOR_ROWS x[r] = MulAdd(x[r], a, b);
  } else if (link.kind == Link::kClamp) {
    FOR_ROWS x[r] = clamp(x[r], a, b);
  } else if (link.kind == Link::kPrelu) {
    FOR_ROWS x[r] = IfThenElse(Lt(x[r], splat(0)), Mul(x[r], a), x[r]);
  } else if (link.kind == Link::kQuantize) {
    FOR_ROWS x[r] = Round(clamp(MulAdd(x[r], a, b), splat(0), splat(link.alpha)));
  } else {
    V y[kStripRows] = {};
    if (link.kind < Link::kFirstUnary) read(epilogue.operands[link.operand].from(row, column), strip, y);
    if (link.kind == Link::kAdd) {
      FOR_ROWS x[r] = Add(x[r], y[r]);
    } else if (link.kind == Link::kAddAffine) {
      FOR_ROWS x[r] = Add(x[r], MulAdd(y[r], a, b));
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

}  // namespace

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
