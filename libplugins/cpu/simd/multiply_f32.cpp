#include "libplugins/cpu/simd/micro_kernel.h"

HWY_BEFORE_NAMESPACE();
namespace ovtrim::cpu::OVTRIM_ISA {
namespace {

struct RealDot {
  using Sum = V;
  static HWY_INLINE V load(const std::byte* words) { return OVTRIM_ISA::load(reinterpret_cast<const float*>(words)); }
  static HWY_INLINE V broadcast(const std::byte* word) { return splat(*reinterpret_cast<const float*>(word)); }
  static HWY_INLINE V add(V sum, V left, V right) { return MulAdd(left, right, sum); }
};

template <int kRows, int kVectors>
constexpr TileShape kTile = tile_shape<RealDot, kRows, kVectors>();

constexpr TileShape kShapes[] = {
#if OVTRIM_AVX512
    kTile<1, 8>, kTile<6, 4>, kTile<4, 4>, kTile<1, 4>, kTile<8, 3>, kTile<8, 2>, kTile<8, 1>,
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
  Lookahead lookahead{product.weights, 0};
  if (product.upcoming_bytes > 0) {
    const int64_t tiles = ceil_div(product.rows, shapes->rows) * ceil_div(vectors, shapes->vectors);
    lookahead = {product.upcoming, ceil_div(product.upcoming_bytes, tiles * product.run_count * product.run_words)};
  }
  for (uint32_t vector = 0; vector < vectors; vector += shapes->vectors) {
    while (shapes->vectors > static_cast<int>(vectors - vector)) ++shapes;
    const TileShape* shape = shapes;
    for (int64_t row = 0; row < product.rows; row += shape->rows) {
      // A shorter tile takes over where one of it, or two in place of a tall and a short one, finish the rows.
      for (const int64_t left = product.rows - row; shape[1].vectors == shape->vectors; ++shape) {
        if (left > shape[1].rows && (left <= shape->rows + 1 || left > 2 * shape[1].rows)) break;
      }
      shape->multiply(product, row, vector * kLanes, lookahead);
    }
  }
}

void multiply_f32(const Product& product) { multiply_in_tiles(product, kShapes); }

}  // namespace ovtrim::cpu::OVTRIM_ISA
HWY_AFTER_NAMESPACE();
