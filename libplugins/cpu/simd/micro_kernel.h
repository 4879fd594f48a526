// The one matrix-product loop. A `Dot` supplies the arithmetic on a 32-bit word of each side.
#pragma once

#include "libplugins/cpu/simd/links.h"

HWY_BEFORE_NAMESPACE();
namespace ovtrim::cpu::OVTRIM_ISA {

// Tiles of one shape down a strip of columns.
struct TileRun {
  int64_t row, end_row;
  uint64_t column;
  // Product::upcoming is fetched evenly over the inner loops.
  const std::byte* upcoming;
  int64_t upcoming_step;
  int64_t listed_words;
};

// A word of the depth, for a Dot that makes its own list of them in Product::scratch, with weights for one vector.
struct ListedWord {
  int32_t weights[kLanes];
  int64_t offset;
};
static_assert(2 * sizeof(ListedWord) <= kScratchBytesPerWord);

template <class Dot>
concept ListsWords = requires { Dot::list_words; };

template <class Dot, int kRows, int kVectors>
HWY_NOINLINE void multiply_tiles(const Product& product, TileRun& tiles) {
#define FOR_ROWS OVTRIM_UNROLLED for (int r = 0; r < kRows; ++r)
#define FOR_VECTORS OVTRIM_UNROLLED for (int v = 0; v < kVectors; ++v)
  using Sum = typename Dot::Sum;
  const uint64_t column = tiles.column;
  const std::byte* const first_weights =
      product.weights + column / kPanelColumns * product.panel_stride + column % kPanelColumns * Dot::kWeightBytes;
  const std::byte* upcoming = tiles.upcoming;
  if constexpr (ListsWords<Dot>) {
    static_assert(kVectors == 1);
    if (tiles.row == 0) tiles.listed_words = Dot::list_words(product, first_weights);
  }
  // Columns come in eights, so only a vector of sixteen can be cut short.
  const Part tail(kLanes > 8 ? product.columns - column - (kVectors - 1) * kLanes : kLanes);

  for (int64_t row = tiles.row; row < tiles.end_row; row += kRows) {
    // Rows past the end repeat the last one, and are not stored.
    const int64_t last = product.rows - row - 1;
    const auto next_row = [last](const float* items, const Rows& rows, int r) {
      return reinterpret_cast<const float*>(reinterpret_cast<const std::byte*>(items) +
                                            (rows.stride & opaque(r - last) >> 63));
    };
    const std::byte* left[kRows];
    const std::byte* const* pointer = product.left + row;
    FOR_ROWS {
      left[r] = *pointer;
      pointer -= opaque(r - last) >> 63;
    }
    fetch_tile(product, row, kRows, column, kVectors * kLanes);
    Sum sums[kRows][kVectors];
    FOR_ROWS FOR_VECTORS sums[r][v] = Dot::zero();
    if constexpr (Dot::kMethod == Method::f32) {
      if (product.start.data) {
        const float* start = product.start.reals(row, column);
        FOR_ROWS {
          FOR_VECTORS sums[r][v] = load(start + v * kLanes);
          start = next_row(start, product.start, r);
        }
      }
    }

    const int64_t panel_stride = product.panel_stride;
    const auto add_word = [&](const std::byte* weights, int64_t offset) __attribute__((always_inline)) HWY_ATTR {
      __builtin_prefetch(upcoming, 0, 2);
      upcoming = opaque(upcoming + tiles.upcoming_step);
      decltype(Dot::load(weights)) right[kVectors];
      FOR_VECTORS {
        right[v] = Dot::load(weights + v * kLanes / kPanelColumns * panel_stride +
                             v * kLanes % kPanelColumns * Dot::kWeightBytes);
      }
      FOR_ROWS {
        const auto word = Dot::broadcast(left[r] + offset);
        FOR_VECTORS sums[r][v] = Dot::add(sums[r][v], word, right[v]);
      }
    };
    if constexpr (ListsWords<Dot>) {
      const auto* word = reinterpret_cast<const ListedWord*>(product.scratch);
      const ListedWord* const end = word + tiles.listed_words;
      do {
        add_word(reinterpret_cast<const std::byte*>(word->weights), word->offset);
      } while (++word < end);
    } else {
      const std::byte* weights = first_weights;
      const int64_t* run = product.run_offsets;
      do {
        int64_t offset = *run;
        const int64_t end = offset + product.run_words * kWordBytes;
        do {
          add_word(weights, offset);
          weights = opaque(weights + kPanelColumns * Dot::kWeightBytes);
        } while ((offset += kWordBytes) < end);
      } while (++run < product.run_offsets + product.run_count);
    }

    V results[kRows * kVectors];
    FOR_ROWS FOR_VECTORS results[r * kVectors + v] = Dot::real(sums[r][v]);
    if constexpr (Dot::kMethod == Method::i16) {
      if (product.column_scales) {
        FOR_ROWS FOR_VECTORS results[r * kVectors + v] =
            Mul(results[r * kVectors + v], load(product.column_scales + column + v * kLanes));
      }
      FOR_VECTORS {
        const V bias = product.start.data ? load(product.start.reals(0, column + v * kLanes)) : splat(0);
        FOR_ROWS results[r * kVectors + v] =
            MulAdd(results[r * kVectors + v], splat(product.row_scales[row + r]), bias);
      }
    }
    if constexpr (Dot::kMethod == Method::int8) {
      if (product.start.data) {
        const float* start = product.start.reals(row, column);
        FOR_ROWS {
          FOR_VECTORS results[r * kVectors + v] =
              MulAdd(results[r * kVectors + v], splat(product.scale), load(start + v * kLanes));
          start = next_row(start, product.start, r);
        }
      }
      for (const Link& link : product.links) {
        const LinkConstants constants(link, product.constants, product.first_column + column);
        if (run_constant_link<kVectors>(link, constants, results)) continue;
        const std::byte* addend = product.addend.data + row * product.addend.stride + column;
        FOR_ROWS {
          FOR_VECTORS {
            const V levels =
                v + 1 < kVectors ? load_levels(addend + v * kLanes) : tail.load_levels(addend + v * kLanes);
            results[r * kVectors + v] = Add(results[r * kVectors + v], MulAdd(levels, constants.a(v), constants.b(v)));
          }
          addend += product.addend.stride & opaque(r - last) >> 63;
        }
      }
      if (product.target.kind == Rows::kLevels) {
        const int64_t target_stride = product.target.stride;
        std::byte* target = product.target.data + row * target_stride + column;
        FOR_ROWS {
          if (r == 0 || r <= opaque(last)) {
            FOR_VECTORS(v + 1 < kVectors ? Part(kLanes) : tail)
                .store_levels(results[r * kVectors + v], target + v * kLanes);
          }
          target += target_stride;
        }
        continue;
      }
    } else {
      if (product.addend.data) {
        const float* addend = product.addend.reals(row, column);
        FOR_ROWS {
          FOR_VECTORS results[r * kVectors + v] = Add(
              results[r * kVectors + v], v + 1 < kVectors ? load(addend + v * kLanes) : tail.load(addend + v * kLanes));
          addend = next_row(addend, product.addend, r);
        }
      }
      if (product.slopes) {
        FOR_VECTORS {
          const V slope = load(product.slopes + column + v * kLanes);
          FOR_ROWS results[r * kVectors + v] = leak(results[r * kVectors + v], slope);
        }
      } else if (product.clamps) {
        FOR_ROWS FOR_VECTORS results[r * kVectors + v] =
            clamp(results[r * kVectors + v], splat(product.low), splat(product.high));
      }
    }
    const int64_t target_stride = product.target.stride;
    std::byte* target = product.target.data + row * target_stride + column * kWordBytes;
    FOR_ROWS {
      if (r == 0 || r <= opaque(last)) {
        auto* items = reinterpret_cast<float*>(target);
        FOR_VECTORS v + 1 < kVectors ? store(results[r * kVectors + v], items + v * kLanes)
                                     : tail.store(results[r * kVectors + v], items + v * kLanes);
      }
      target += target_stride;
    }
  }
  tiles.upcoming = upcoming;
#undef FOR_ROWS
#undef FOR_VECTORS
}

struct TileShape {
  int rows, vectors;
  void (*multiply)(const Product& product, TileRun& tiles);
};

template <class Dot, int kRows, int kVectors>
constexpr TileShape tile_shape() {
  return {kRows, kVectors, multiply_tiles<Dot, kRows, kVectors>};
}

// `shapes` go from wide to narrow and, at each width, from tall to short. They end with one of at most 8 columns or
// one vector, and then an empty one. A leading shape of one row serves only products of one row.
void multiply_in_tiles(const Product& product, const TileShape* shapes);

}  // namespace ovtrim::cpu::OVTRIM_ISA
HWY_AFTER_NAMESPACE();
