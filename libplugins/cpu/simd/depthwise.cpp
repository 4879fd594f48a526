#include "libplugins/cpu/simd/strip.h"

HWY_BEFORE_NAMESPACE();
namespace ovtrim::cpu::OVTRIM_ISA {

namespace {

using Axis = DepthwiseBand::Axis;

HWY_INLINE bool is_inside(const Axis& axis, int64_t position) {
  return static_cast<uint64_t>(position - axis.begin) < static_cast<uint64_t>(axis.end - axis.begin);
}

// A bit for each of the 32 positions from `first` on that is no padding.
HWY_INLINE uint32_t inside_bits(const Axis& axis, int64_t first) {
  const auto below = [first](int64_t end) { return (uint64_t{1} << std::clamp<int64_t>(end - first, 0, 32)) - 1; };
  return below(axis.end) & ~below(axis.begin);
}

// Loads each pixel of a window's row once, for all the outputs that it counts in.
template <int kWidth, int kStride>
HWY_INLINE void slide(const std::byte* source, int64_t step, uint32_t inside, const float* weights, int64_t tap_stride,
                      V (&sums)[kStripRows]) {
  V row[kWidth];
  OVTRIM_UNROLLED for (int i = 0; i < kWidth; ++i) row[i] = load(weights + i * tap_stride);
  _Pragma("GCC unroll 32") for (int x = 0; x < (kStripRows - 1) * kStride + kWidth;
                                ++x, source = opaque(source + step)) {
    if (HWY_UNLIKELY(!(pinned(inside) & 1U << x))) continue;
    const V pixel = in_register(load(reinterpret_cast<const float*>(source)));
    OVTRIM_UNROLLED for (int i = 0; i < kWidth; ++i) {
      if (x >= i && (x - i) % kStride == 0 && (x - i) / kStride < kStripRows) {
        sums[(x - i) / kStride] = MulAdd(pixel, row[i], sums[(x - i) / kStride]);
      }
    }
  }
}

// One row of any window, whose first tap is at `position`. Without weights it takes the maximum.
HWY_INLINE void add_taps(const std::byte* source, const Axis& across, int64_t position, const float* weights,
                         int64_t tap_stride, V (&sums)[kStripRows]) {
  const int64_t step = across.stride * across.step;
  for (int64_t tap = 0; tap < across.kernel;
       ++tap, position += across.dilation, source += across.dilation * across.step) {
    const auto pixel = [source, step](int r)
                           HWY_ATTR { return load(reinterpret_cast<const float*>(source + r * step)); };
    const V weight = weights ? load(weights + tap * tap_stride) : splat(0);
    if (HWY_UNLIKELY(position < across.begin || position + (kStripRows - 1) * across.stride >= across.end)) {
      FOR_ROWS {
        if (is_inside(across, position + r * across.stride))
          sums[r] = weights ? MulAdd(pixel(r), weight, sums[r]) : at_least(sums[r], pixel(r));
      }
    } else if (weights) {
      FOR_ROWS sums[r] = MulAdd(pixel(r), weight, sums[r]);
    } else {
      FOR_ROWS sums[r] = at_least(sums[r], pixel(r));
    }
  }
}

// A width of 0 serves any window. It goes down the band for each strip, since the next row reads most of the same
// input.
template <int kWidth, int kStride>
HWY_NOINLINE void run_band(const Epilogue& epilogue, const DepthwiseBand& band) {
  constexpr int64_t kChannelsAtOnce = 64;
  const Axis& down = band.down;
  const Axis& across = band.across;
  const int64_t tap_stride = round_up(band.channels, kPanelColumns);
  for (int64_t x = 0; x < across.outputs; x += kStripRows) {
    if (x > 0) x = HWY_MIN(x, across.outputs - kStripRows);
    const uint32_t inside = inside_bits(across, x * kStride);
    for (int64_t first = 0; first < band.channels; first += kChannelsAtOnce) {
      const int64_t end = HWY_MIN(first + kChannelsAtOnce, band.channels);
      for (int64_t y = 0; y < down.outputs; ++y) {
        int64_t first_tap = 0, end_tap = down.kernel;
        while (first_tap < end_tap && !is_inside(down, y * down.stride + first_tap * down.dilation)) ++first_tap;
        while (first_tap < end_tap && !is_inside(down, y * down.stride + (end_tap - 1) * down.dilation)) --end_tap;
        const std::byte* input =
            band.input + (y * down.stride + first_tap * down.dilation) * down.step + x * across.stride * across.step;
        const Rows target = band.target.at(y, x);
        for (int64_t channel = first; channel < end; channel += kLanes) {
          V sums[kStripRows];
          FOR_ROWS sums[r] = kWidth || band.weights ? load(band.bias + channel) : splat(-INFINITY);
          const std::byte* source = input + channel * kWordBytes;
          for (int64_t tap = first_tap; tap < end_tap; ++tap, source += down.dilation * down.step) {
            const int64_t offset = tap * (kWidth ? kWidth : across.kernel) * tap_stride + channel;
            if constexpr (kWidth > 0) {
              slide<kWidth, kStride>(source, across.step, inside, band.weights + offset, tap_stride, sums);
            } else {
              add_taps(source, across, x * across.stride, band.weights ? band.weights + offset : nullptr, tap_stride,
                       sums);
            }
          }
          const Strip strip{HWY_MIN(across.outputs - x, kStripRows), band.channels - channel};
          for (const Link* link = epilogue.links; link != epilogue.end; ++link) {
            run_link(*link, epilogue, strip, band.first_pixel + y * across.outputs + x, channel, sums);
          }
          write(sums, strip, target.from(0, channel));
        }
      }
    }
  }
}

}  // namespace

void slide_any_window(const Epilogue& epilogue, const DepthwiseBand& band) { run_band<0, 0>(epilogue, band); }

void depthwise(const Epilogue& epilogue, const DepthwiseBand& band) {
#if OVTRIM_AVX512 || OVTRIM_AVX2
  if (const Axis& across = band.across; band.weights && across.dilation == 1) {
    if (across.kernel == 3 && across.stride == 1) return run_band<3, 1>(epilogue, band);
    if (across.kernel == 3 && across.stride == 2) return run_band<3, 2>(epilogue, band);
    if (across.kernel == 5 && across.stride == 1) return run_band<5, 1>(epilogue, band);
  }
#endif
  slide_any_window(epilogue, band);
}

}  // namespace ovtrim::cpu::OVTRIM_ISA
HWY_AFTER_NAMESPACE();
