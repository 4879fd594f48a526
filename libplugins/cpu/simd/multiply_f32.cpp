#include "libplugins/cpu/simd/micro_kernel.h"

HWY_BEFORE_NAMESPACE();
namespace ovtrim::cpu::OVTRIM_ISA {
namespace {

template <class Weight>
struct RealDot {
  using Sum = V;
  static constexpr int kWeightBytes = sizeof(Weight);
  static constexpr Method kMethod = Method::f32;
  static HWY_INLINE V real(V sum) { return sum; }
  static HWY_INLINE V zero() { return splat(0); }
  static HWY_INLINE V load(const std::byte* items) { return OVTRIM_ISA::load(reinterpret_cast<const Weight*>(items)); }
  static HWY_INLINE V broadcast(const std::byte* word) { return splat(*reinterpret_cast<const float*>(word)); }
  static HWY_INLINE V add(V sum, V left, V right) { return MulAdd(left, right, sum); }
};

template <int kRows, int kVectors>
constexpr TileShape kTile = tile_shape<RealDot<float>, kRows, kVectors>();

constexpr TileShape kShapes[] = {
#if OVTRIM_AVX512
    kTile<1, 8>, kTile<6, 4>, kTile<4, 4>, kTile<8, 3>, kTile<8, 2>, kTile<8, 1>,
#elif OVTRIM_AVX2
    kTile<1, 8>,
    kTile<6, 2>,
    kTile<4, 2>,
    kTile<8, 1>,
#elif HWY_TARGET == HWY_NEON
    kTile<1, 8>,
    kTile<6, 4>,
    kTile<4, 2>,
#else
    kTile<1, 8>,
    kTile<4, 2>,
#endif
    {}};

}  // namespace

void multiply_in_tiles(const Product& product, const TileShape* shapes) {
  if (shapes->rows == 1 && product.rows > 1) ++shapes;
  const auto vectors = static_cast<uint32_t>(ceil_div(product.columns, kLanes));
  const auto rows = static_cast<uint32_t>(product.rows);
  TileRun tiles{.upcoming = product.weights};
  if (product.upcoming_bytes > 0) {
    const int64_t count = ceil_div(rows, shapes->rows) * ceil_div(vectors, shapes->vectors);
    tiles.upcoming = product.upcoming;
    tiles.upcoming_step = ceil_div(product.upcoming_bytes, count * product.run_count * product.run_words);
  }
  for (uint32_t vector = 0; vector < vectors; vector += shapes->vectors) {
    while (shapes->vectors > static_cast<int>(vectors - vector)) ++shapes;
    tiles.column = vector * kLanes;
    tiles.end_row = 0;
    for (const TileShape* shape = shapes; tiles.end_row < rows; ++shape) {
      // The next shape finishes the rows if it wastes less: with one tile, or two in place of a tall and a short one.
      const auto height = static_cast<uint32_t>(shape->rows);
      const auto shorter = static_cast<uint32_t>(shape[1].vectors == shape->vectors ? shape[1].rows : 0);
      const auto left = static_cast<uint32_t>(rows - tiles.end_row);
      uint32_t rest = left % height <= shorter ? left % height : 0;
      if (rest > 1 && left > height && rest + height <= 2 * shorter) rest += height;
      tiles.row = tiles.end_row;
      tiles.end_row = rows - rest;
      if (tiles.row < tiles.end_row) shape->multiply(product, tiles);
    }
  }
}

void multiply_f32(const Product& product) { multiply_in_tiles(product, kShapes); }

#if OVTRIM_AVX512 || OVTRIM_AVX2
void multiply_f16(const Product& product) {
  using Dot = RealDot<hwy::float16_t>;
#if OVTRIM_AVX512
  static constexpr TileShape kHalfShapes[] = {tile_shape<Dot, 1, 8>(), tile_shape<Dot, 6, 4>(), tile_shape<Dot, 4, 4>(),
                                              tile_shape<Dot, 8, 2>(), tile_shape<Dot, 8, 1>(), {}};
#else
  static constexpr TileShape kHalfShapes[] = {tile_shape<Dot, 1, 8>(), tile_shape<Dot, 6, 2>(), {}};
#endif
  multiply_in_tiles(product, kHalfShapes);
}
#endif

}  // namespace ovtrim::cpu::OVTRIM_ISA
HWY_AFTER_NAMESPACE();
