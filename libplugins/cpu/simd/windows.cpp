// Loops that treat each channel apart: pooling and interpolation.
#include "libcore/ops/vision/interpolate.h"
#include "libplugins/cpu/simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace ovtrim::cpu::OVTRIM_ISA {
namespace {

template <class Combine>
HWY_INLINE V reduce_window(const PoolWindow& window, int64_t channel, V result, const Combine& combine) {
  Rows row = window.first_row.from(0, channel);
  for (int64_t y = 0; y < window.height; ++y, row.data += window.row_step) {
    for (int64_t x = 0; x < window.width; ++x) result = combine(result, row.data + x * row.stride);
  }
  return result;
}

}  // namespace

void pool(const PoolWindow& window) {
  // A window that covers only padding gives a finite number.
  const float least = window.height * window.width > 0 ? -INFINITY : std::numeric_limits<float>::lowest();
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
      part.store(reduce_window(window, channel, splat(least), larger), target);
    }
  }
}

void resample(const ResampledRow& row) {
  const auto [upper, lower] = row.sources;
  const Rows target = row.target;
  for (int64_t x = 0; x < row.pixels; ++x) {
    const LinearSource side = row.across[x];
    for (int64_t channel = 0; channel < row.channels; channel += kLanes) {
      const Part part(row.channels - channel);
      V value = part.load(upper.reals(side.first, channel));
      if (lower.data) {
        const auto mix = [&](V first, Rows source) HWY_ATTR {
          return MulAdd(part.load(source.reals(side.second, channel)), splat(side.second_weight),
                        Mul(first, splat(side.first_weight)));
        };
        value = MulAdd(mix(part.load(lower.reals(side.first, channel)), lower), splat(row.weights[1]),
                       Mul(mix(value, upper), splat(row.weights[0])));
      }
      part.store(value, target.reals(x, channel));
    }
  }
}

}  // namespace ovtrim::cpu::OVTRIM_ISA
HWY_AFTER_NAMESPACE();
