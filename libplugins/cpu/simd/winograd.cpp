// The transforms of F(4x4, 3x3) at the points 0, +-a, +-b and infinity, with a = sqrt(1/2) and b = sqrt(2), which
// err a quarter as much as 0, +-1, +-2. The Lagrange denominators (-3/2 at a, 6 at b) are left to the output, since
// the weights are transformed anew in every run.
#include "libplugins/cpu/simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace ovtrim::cpu::OVTRIM_ISA {
namespace {

constexpr float kA = 0.707106781F;
constexpr float kB = 1.41421356F;
constexpr int kSide = kWinogradInputs;
#define FOR_SIDE(i) OVTRIM_UNROLLED for (int i = 0; i < kSide; ++i)

HWY_INLINE void transform_input(const V (&d)[kSide], V (&t)[kSide]) {
  const V even_a = NegMulAdd(splat(2), d[2], d[4]);
  const V odd_a = NegMulAdd(splat(2), d[1], d[3]);
  const V even_b = NegMulAdd(splat(0.5F), d[2], d[4]);
  const V odd_b = NegMulAdd(splat(0.5F), d[1], d[3]);
  t[0] = NegMulAdd(splat(2.5F), d[2], Add(d[0], d[4]));
  t[1] = MulAdd(splat(kA), odd_a, even_a);
  t[2] = NegMulAdd(splat(kA), odd_a, even_a);
  t[3] = MulAdd(splat(kB), odd_b, even_b);
  t[4] = NegMulAdd(splat(kB), odd_b, even_b);
  t[5] = NegMulAdd(splat(2.5F), d[3], Add(d[1], d[5]));
}

HWY_INLINE void transform_output(const V (&m)[kSide], V (&y)[kWinogradOutputs]) {
  constexpr float kAtA = -2.0F / 3;
  constexpr float kAtB = 1.0F / 6;
  const V even_a = Add(m[1], m[2]);
  const V odd_a = Sub(m[1], m[2]);
  const V even_b = Add(m[3], m[4]);
  const V odd_b = Sub(m[3], m[4]);
  y[0] = MulAdd(splat(kAtA), even_a, MulAdd(splat(kAtB), even_b, m[0]));
  y[1] = MulAdd(splat(kAtA * kA), odd_a, Mul(splat(kAtB * kB), odd_b));
  y[2] = MulAdd(splat(kAtA / 2), even_a, Mul(splat(kAtB * 2), even_b));
  y[3] = MulAdd(splat(kAtA * kA / 2), odd_a, MulAdd(splat(kAtB * kB * 2), odd_b, m[5]));
}

template <class Stored>
void transform_weights(const WeightBlock& block, int point_row, Rows target) {
  constexpr int kRowItems = 3 * kPanelColumns;
  constexpr int kChannelItems = 3 * kRowItems;
  static constexpr float kPoints[kSide] = {0, kA, -kA, kB, -kB, 0};
  const V point = splat(kPoints[point_row]);
  const bool is_edge = kPoints[point_row] == 0;
  for (int64_t panel = 0; panel < block.panels; ++panel) {
    const auto* source = reinterpret_cast<const Stored*>(block.first_panel + panel * block.layout->panel_bytes) +
                         block.first_row * kChannelItems;
    // Each of the six calls for a block fetches its share of the next one.
    constexpr int kShare = kChannelItems / kSide;
    const Stored* upcoming = source + block.rows * (kChannelItems + point_row * kShare);
    if (point_row == kSide - 1) source += 2 * kRowItems;
    for (int64_t row = 0; row < block.rows; ++row, source += kChannelItems, upcoming += kShare) {
      __builtin_prefetch(upcoming, 0, 2);
      if constexpr (sizeof(Stored) == 4) __builtin_prefetch(upcoming + kPanelColumns, 0, 2);
      for (int column = 0; column < kPanelColumns; column += kLanes, target.data += kLanes * kWordBytes) {
        V g[3];
        OVTRIM_UNROLLED for (int x = 0; x < 3; ++x) g[x] = load(source + x * kPanelColumns + column);
        if (!is_edge) {
          OVTRIM_UNROLLED for (int x = 0; x < 3; ++x) {
            const Stored* tap = source + x * kPanelColumns + column;
            g[x] = MulAdd(MulAdd(load(tap + 2 * kRowItems), point, load(tap + kRowItems)), point, g[x]);
          }
        }
        const V even_a = MulAdd(splat(0.5F), g[2], g[0]);
        const V even_b = MulAdd(splat(2), g[2], g[0]);
        store(g[0], target.reals(0));
        store(MulAdd(splat(kA), g[1], even_a), target.reals(1));
        store(NegMulAdd(splat(kA), g[1], even_a), target.reals(2));
        store(MulAdd(splat(kB), g[1], even_b), target.reals(3));
        store(NegMulAdd(splat(kB), g[1], even_b), target.reals(4));
        store(g[2], target.reals(5));
      }
    }
  }
}

}  // namespace

void winograd_input(const std::byte* const* pixels, int64_t channels, Rows target) {
  for (int64_t channel = 0; channel < channels; channel += kLanes) {
    // Channels come in eights, so only a vector of sixteen can be cut short.
    const Part part(kLanes > 8 ? channels - channel : kLanes);
    V columns[kSide][kSide];
    V line[kSide];
    V points[kSide];
#pragma GCC unroll 1
    for (int y = 0; y < kSide; ++y) {
      FOR_SIDE(x) line[x] = part.load(reinterpret_cast<const float*>(pixels[y * kSide + x]) + channel);
      transform_input(line, points);
      FOR_SIDE(x) columns[x][y] = points[x];
    }
#pragma GCC unroll 1
    for (int x = 0; x < kSide; ++x) {
      transform_input(columns[x], points);
      FOR_SIDE(y) store(points[y], target.reals(y * kSide + x, channel));
    }
  }
}

void winograd_weights_f32(const WeightBlock& block, int point_row, Rows target) {
  transform_weights<float>(block, point_row, target);
}

void winograd_weights_f16(const WeightBlock& block, int point_row, Rows target) {
  transform_weights<hwy::float16_t>(block, point_row, target);
}

bool winograd_output(Rows points, const float* bias, int64_t columns, Rows pixels, int64_t row_step) {
  V total = splat(0);
  for (int64_t column = 0; column < columns; column += kLanes) {
    V rows[kWinogradOutputs][kSide];
    V line[kSide];
    V results[kWinogradOutputs];
#pragma GCC unroll 1
    for (int x = 0; x < kSide; ++x) {
      FOR_SIDE(y) line[y] = load(points.reals(y * kSide + x, column));
      transform_output(line, results);
      OVTRIM_UNROLLED for (int y = 0; y < kWinogradOutputs; ++y) rows[y][x] = results[y];
    }
    Rows row = pixels;
#pragma GCC unroll 1
    for (int y = 0; y < kWinogradOutputs; ++y, row.data += row_step) {
      transform_output(rows[y], results);
      // Every point counts in the first or the last pixel of some row.
      total = Add(total, Add(results[0], results[kWinogradOutputs - 1]));
      OVTRIM_UNROLLED for (int x = 0; x < kWinogradOutputs; ++x) {
        store(Add(results[x], load(bias + column)), row.reals(x, column));
      }
    }
  }
  return AllTrue(Reals(), IsFinite(total));
}

}  // namespace ovtrim::cpu::OVTRIM_ISA
HWY_AFTER_NAMESPACE();
