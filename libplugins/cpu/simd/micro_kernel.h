// The one matrix-product loop. A `Dot` supplies the arithmetic on a 32-bit word of each side.
#pragma once

#include "libplugins/cpu/simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace ovtrim::cpu::OVTRIM_ISA {

// Spreads the fetching of Product::upcoming evenly over the inner loops.
struct Lookahead {
  const std::byte* next;
  int64_t step;
};

template <class Dot, int kRows, int kVectors>
HWY_NOINLINE void multiply_tile(const Product& product, int64_t row, int64_t column, Lookahead& lookahead) {
#define FOR_ROWS OVTRIM_UNROLLED for (int r = 0; r < kRows; ++r)
#define FOR_VECTORS OVTRIM_UNROLLED for (int v = 0; v < kVectors; ++v)
  using Sum = typename Dot::Sum;
  constexpr bool kIsReal = hwy::IsSame<Sum, V>();
  // Rows past the end repeat the last one, and are not stored.
  const int64_t last = product.rows - row - 1;
  const std::byte* left[kRows];
  Sum sums[kRows][kVectors];
  FOR_ROWS left[r] = product.left[row + HWY_MIN(r, last)];
  FOR_ROWS FOR_VECTORS sums[r][v] = Zero(DFromV<Sum>());
  if constexpr (kIsReal) {
    if (product.start.data) {
      const float* start = product.start.reals(row, column);
      FOR_ROWS {
        FOR_VECTORS sums[r][v] = load(start + v * kLanes);
        start += r < last ? product.start.stride / kWordBytes : 0;
      }
    }
  }

  const int64_t panel_stride = product.panel_stride;
  const std::byte* weights =
      product.weights + column / kPanelColumns * panel_stride + column % kPanelColumns * kWordBytes;
  const std::byte* upcoming = lookahead.next;
  const int64_t upcoming_step = lookahead.step;
  const int64_t* run = product.run_offsets;
  do {
    int64_t offset = *run;
    const int64_t end = offset + product.run_words * kWordBytes;
    do {
      if constexpr (kRows <= 6) {
        __builtin_prefetch(upcoming, 0, 2);
        upcoming += upcoming_step;
      }
      Sum right[kVectors];
      FOR_VECTORS {
        right[v] =
            Dot::load(weights + v * kLanes / kPanelColumns * panel_stride + v * kLanes % kPanelColumns * kWordBytes);
      }
      FOR_ROWS {
        const Sum word = Dot::broadcast(left[r] + offset);
        FOR_VECTORS sums[r][v] = Dot::add(sums[r][v], word, right[v]);
      }
      weights += kPanelRowBytes;
    } while ((offset += kWordBytes) < end);
  } while (++run < product.run_offsets + product.run_count);
  lookahead.next = upcoming;

  // Columns come in eights, so only a vector of sixteen can be cut short.
  const Part tail(kLanes > 8 ? product.columns - column - (kVectors - 1) * kLanes : kLanes);
  const Rows target = product.target.from(row, column);
  if constexpr (kIsReal) {
    if (product.addend.data) {
      const float* addend = product.addend.reals(row, column);
      FOR_ROWS {
        FOR_VECTORS sums[r][v] =
            Add(sums[r][v], v + 1 < kVectors ? load(addend + v * kLanes) : tail.load(addend + v * kLanes));
        addend += r < last ? product.addend.stride / kWordBytes : 0;
      }
    }
    if (product.low != -INFINITY || product.high != INFINITY) {
      FOR_ROWS FOR_VECTORS sums[r][v] = clamp(sums[r][v], splat(product.low), splat(product.high));
    }
  }
  const float* row_scales = product.row_scales;
  FOR_ROWS {
    if (r > last) break;
    [[maybe_unused]] const V scale = splat(!kIsReal && row_scales ? row_scales[row + r] : 1);
    FOR_VECTORS {
      V result;
      if constexpr (kIsReal) {
        result = sums[r][v];
      } else {
        result = Mul(ConvertTo(Reals(), sums[r][v]), scale);
      }
      v + 1 < kVectors ? store(result, target.reals(r, v * kLanes)) : tail.store(result, target.reals(r, v * kLanes));
    }
  }
#undef FOR_ROWS
#undef FOR_VECTORS
}

struct TileShape {
  int rows, vectors;
  void (*multiply)(const Product& product, int64_t row, int64_t column, Lookahead& lookahead);
};

template <class Dot, int kRows, int kVectors>
constexpr TileShape tile_shape() {
  return {kRows, kVectors, multiply_tile<Dot, kRows, kVectors>};
}

// `shapes` go from wide to narrow and, at each width, from tall to short. They end with one of at most 8 columns or
// one vector, and then an empty one. A leading shape of one row serves only products of one row.
void multiply_in_tiles(const Product& product, const TileShape* shapes);

}  // namespace ovtrim::cpu::OVTRIM_ISA
HWY_AFTER_NAMESPACE();
