// Loops that treat each channel apart: depthwise convolution, pooling and interpolation.
#include "libplugins/cpu/simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace ovtrim::cpu::OVTRIM_ISA {
namespace {

template <int kPixels>
void depthwise_blocks(const DepthwiseRow& row) {
#define FOR_PIXELS OVTRIM_UNROLLED for (int p = 0; p < kPixels; ++p)
  const int64_t tap_stride = round_up(row.channels, kPanelColumns);
  const int64_t step = row.pixel_step;
  const V low = splat(row.low);
  const V high = splat(row.high);
  for (int64_t first = 0; first < row.pixels; first += kPixels) {
    const int64_t count = row.pixels - first;
    for (int64_t channel = 0; channel < row.channels; channel += kLanes) {
      V sums[kPixels];
      FOR_PIXELS sums[p] = load(row.bias + channel);
      const std::byte* input = row.input + first * step + channel * kWordBytes;
      const float* weights = row.weights + channel;
      for (int64_t tap = 0; tap < row.taps; ++tap, weights += tap_stride) {
        const V weight = load(weights);
        const std::byte* source = input + row.tap_offsets[tap];
        FOR_PIXELS sums[p] = MulAdd(load(reinterpret_cast<const float*>(source + p * step)), weight, sums[p]);
      }
      const Part part(kLanes > 8 ? row.channels - channel : kLanes);
      const Rows target = row.target.from(first, channel);
      FOR_PIXELS {
        if (p < count) part.store(clamp(sums[p], low, high), target.reals(p));
      }
    }
  }
#undef FOR_PIXELS
}

template <class Combine>
HWY_INLINE V reduce_window(const PoolWindow& window, int64_t channel, V result, const Combine& combine) {
  Rows row = window.first_row.from(0, channel);
  for (int64_t y = 0; y < window.height; ++y, row.data += window.row_step) {
    for (int64_t x = 0; x < window.width; ++x) result = combine(result, row.data + x * row.stride);
  }
  return result;
}

}  // namespace

void depthwise(const DepthwiseRow& row) {
  // Feature maps of 7, 14 and 28 pixels are everywhere.
  constexpr int kMost = DepthwiseRow::kMaxPixelsAtOnce;
  const bool fits_seven = OVTRIM_AVX512 + OVTRIM_AVX2 && ceil_div(row.pixels, 7) == ceil_div(row.pixels, kMost);
  fits_seven ? depthwise_blocks<7>(row) : depthwise_blocks<kMost>(row);
}

void pool(const PoolWindow& window) {
  for (int64_t channel = 0; channel < window.channels; channel += kLanes) {
    const Part part(window.channels - channel);
    const auto real = [&](const std::byte* pixel) HWY_ATTR { return part.load(reinterpret_cast<const float*>(pixel)); };
    float* target = reinterpret_cast<float*>(window.target) + channel;
    if (window.first_row.kind == Rows::kLevels) {
      const auto larger = [&](V most, const std::byte* pixel) HWY_ATTR { return Max(most, part.load_levels(pixel)); };
      part.store_levels(reduce_window(window, channel, splat(0), larger), window.target + channel);
    } else if (window.averages) {
      const auto add = [&](V sum, const std::byte* pixel) HWY_ATTR { return Add(sum, real(pixel)); };
      part.store(Mul(reduce_window(window, channel, splat(0), add), splat(window.factor)), target);
    } else {
      const auto larger = [&](V most, const std::byte* pixel) HWY_ATTR { return at_least(most, real(pixel)); };
      part.store(reduce_window(window, channel, splat(-INFINITY), larger), target);
    }
  }
}

void blend(const float* const* sources, const float* weights, int count, int64_t columns, float* target) {
  for (int64_t column = 0; column < columns; column += kLanes) {
    const Part part(columns - column);
    V sum = Mul(part.load(sources[0] + column), splat(weights[0]));
    for (int i = 1; i < count; ++i) sum = MulAdd(part.load(sources[i] + column), splat(weights[i]), sum);
    part.store(sum, target + column);
  }
}

}  // namespace ovtrim::cpu::OVTRIM_ISA
HWY_AFTER_NAMESPACE();
