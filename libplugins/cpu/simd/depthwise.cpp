#include "libplugins/cpu/simd/strip.h"

HWY_BEFORE_NAMESPACE();
namespace ovtrim::cpu::OVTRIM_ISA {

// Down the band for each strip, since the next row reads most of the same input.
void depthwise(const Epilogue& epilogue, const DepthwiseBand& band) {
  static_assert(kStripRows <= DepthwiseBand::kMaxPixelsAtOnce);
  const int64_t tap_stride = round_up(band.channels, kPanelColumns);
  const int64_t step = band.input.pixels.stride;
  for (int64_t x = 0; x < band.width; x += kStripRows) {
    if (x > 0) x = HWY_MIN(x, band.width - kStripRows);
    for (int64_t channel = 0; channel < band.channels; channel += kLanes) {
      const Strip strip{HWY_MIN(band.width - x, kStripRows), band.channels - channel};
      const std::byte* input = band.input.at(0, x).data + channel * kWordBytes;
      Rows target = band.target.at(0, x).from(0, channel);
      for (int64_t y = 0; y < band.height; ++y, input += band.input.row_step, target.data += band.target.row_step) {
        V sums[kStripRows];
        FOR_ROWS sums[r] = load(band.bias + channel);
        const float* weights = band.weights + channel;
        for (int64_t tap = 0; !band.weights && tap < band.taps; ++tap) {
          const std::byte* source = input + band.tap_offsets[tap];
          FOR_ROWS sums[r] = at_least(sums[r], load(reinterpret_cast<const float*>(source + r * step)));
        }
        for (int64_t tap = 0; band.weights && tap < band.taps; ++tap, weights += tap_stride) {
          const V weight = load(weights);
          const std::byte* source = input + band.tap_offsets[tap];
          FOR_ROWS sums[r] = MulAdd(load(reinterpret_cast<const float*>(source + r * step)), weight, sums[r]);
        }
        for (const Link* link = epilogue.links; link != epilogue.end; ++link) {
          run_link(*link, epilogue, strip, band.first_pixel + y * band.width + x, channel, sums);
        }
        write(sums, strip, target);
      }
    }
  }
}

}  // namespace ovtrim::cpu::OVTRIM_ISA
HWY_AFTER_NAMESPACE();
