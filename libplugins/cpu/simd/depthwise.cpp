#include "libplugins/cpu/simd/strip.h"

HWY_BEFORE_NAMESPACE();
namespace ovtrim::cpu::OVTRIM_ISA {

namespace {

// Loads each pixel of a window's row once, for all the outputs that it counts in.
template <int kWidth, int kStride>
HWY_INLINE void slide(const DepthwiseBand& band, const std::byte* input, const float* weights, int64_t tap_stride,
                      V (&sums)[kStripRows]) {
  const int64_t step = band.tap_offsets[1];
  for (int64_t tap = 0; tap < band.taps; tap += kWidth) {
    V row[kWidth];
    OVTRIM_UNROLLED for (int i = 0; i < kWidth; ++i) row[i] = load(weights + (tap + i) * tap_stride);
    const std::byte* source = input + band.tap_offsets[tap];
    _Pragma("GCC unroll 32") for (int x = 0; x < (kStripRows - 1) * kStride + kWidth;
                                  ++x, source = opaque(source + step)) {
      const V pixel = load(reinterpret_cast<const float*>(source));
      OVTRIM_UNROLLED for (int i = 0; i < kWidth; ++i) {
        if (x >= i && (x - i) % kStride == 0 && (x - i) / kStride < kStripRows) {
          sums[(x - i) / kStride] = MulAdd(pixel, row[i], sums[(x - i) / kStride]);
        }
      }
    }
  }
}

HWY_INLINE void add_taps(const DepthwiseBand& band, const std::byte* input, int64_t channel, V (&sums)[kStripRows]) {
  const int64_t tap_stride = round_up(band.channels, kPanelColumns);
  const int64_t step = band.input.pixels.stride;
  if (band.weights && (OVTRIM_AVX512 || OVTRIM_AVX2)) {
    if (band.adjacent_taps == 3 && band.stride == 1)
      return slide<3, 1>(band, input, band.weights + channel, tap_stride, sums);
    if (band.adjacent_taps == 3 && band.stride == 2)
      return slide<3, 2>(band, input, band.weights + channel, tap_stride, sums);
    if (band.adjacent_taps == 5 && band.stride == 1)
      return slide<5, 1>(band, input, band.weights + channel, tap_stride, sums);
  }
  for (int64_t tap = 0; tap < band.taps; ++tap) {
    const auto pixel = [source = input + band.tap_offsets[tap], step](int r)
                           HWY_ATTR { return load(reinterpret_cast<const float*>(source + r * step)); };
    if (band.weights) {
      const V weight = load(band.weights + tap * tap_stride + channel);
      FOR_ROWS sums[r] = MulAdd(pixel(r), weight, sums[r]);
    } else {
      FOR_ROWS sums[r] = at_least(sums[r], pixel(r));
    }
  }
}

}  // namespace

// Down the band for each strip, since the next row reads most of the same input.
void depthwise(const Epilogue& given_epilogue, const DepthwiseBand& given_band) {
  static_assert(kStripRows <= DepthwiseBand::kMaxPixelsAtOnce);
  // Copies, which the compiler knows that no store changes.
  const Epilogue epilogue = given_epilogue;
  const DepthwiseBand band = given_band;
  constexpr int64_t kChannelsAtOnce = 64;
  for (int64_t x = 0; x < band.width; x += kStripRows) {
    if (x > 0) x = HWY_MIN(x, band.width - kStripRows);
    for (int64_t first = 0; first < band.channels; first += kChannelsAtOnce) {
      const std::byte* input = band.input.at(0, x).data;
      Rows target = band.target.at(0, x);
      for (int64_t y = 0; y < band.height; ++y, input += band.input.row_step, target.data += band.target.row_step) {
        for (int64_t channel = first; channel < HWY_MIN(first + kChannelsAtOnce, band.channels); channel += kLanes) {
          const Strip strip{HWY_MIN(band.width - x, kStripRows), band.channels - channel};
          V sums[kStripRows];
          FOR_ROWS sums[r] = load(band.bias + channel);
          add_taps(band, input + channel * kWordBytes, channel, sums);
          for (const Link* link = epilogue.links; link != epilogue.end; ++link) {
            run_link(*link, epilogue, strip, band.first_pixel + y * band.width + x, channel, sums);
          }
          write(sums, strip, target.from(0, channel));
        }
      }
    }
  }
}

}  // namespace ovtrim::cpu::OVTRIM_ISA
HWY_AFTER_NAMESPACE();
