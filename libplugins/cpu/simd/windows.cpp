// Loops that treat each channel apart: pooling and interpolation.
#include "libcore/ops/vision/interpolate.h"
#include "libplugins/cpu/simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace ovtrim::cpu::OVTRIM_ISA {
namespace {

// A few positions at once share the loops over the taps. Those past the last repeat it.
template <class Value, class Combine, class Store>
HWY_INLINE void reduce_windows(const PoolWindow& window, int64_t channel, Value start, const Combine& combine,
                               const Store& store) {
  constexpr int kAtOnce = 4;
  for (int64_t first = 0; first < window.positions; first += kAtOnce) {
    Value results[kAtOnce];
    int64_t positions[kAtOnce];
    OVTRIM_UNROLLED for (int i = 0; i < kAtOnce; ++i) {
      results[i] = start;
      positions[i] = HWY_MIN(first + i, opaque(window.positions) - 1);
    }
    Rows row = window.first_row.from(0, channel);
    for (int64_t y = 0; y < window.height; ++y, row.data += window.row_step) {
      for (int64_t x = 0; x < window.width; ++x) {
        OVTRIM_UNROLLED for (int i = 0; i < kAtOnce; ++i) results[i] =
            combine(results[i], row.at(x) + positions[i] * window.position_step);
      }
    }
    OVTRIM_UNROLLED for (int i = 0; i < kAtOnce; ++i) store(results[i], window.target.at(positions[i], channel));
  }
}

// Compares bytes as they are. The last vector overlaps the one before.
template <class Tag>
HWY_INLINE void pool_levels(const PoolWindow& window, Tag tag) {
  using Levels = Vec<Tag>;
  const auto lanes = static_cast<int64_t>(Lanes(tag));
  for (int64_t channel = 0; channel < window.channels; channel += lanes) {
    reduce_windows(
        window, HWY_MIN(channel, window.channels - lanes), Zero(tag),
        [&](Levels most, const std::byte* pixel)
            HWY_ATTR { return Max(most, LoadU(tag, reinterpret_cast<const uint8_t*>(pixel))); },
        [&](Levels most, std::byte* pixel) HWY_ATTR { StoreU(most, tag, reinterpret_cast<uint8_t*>(pixel)); });
  }
}

}  // namespace

void pool(const PoolWindow& given) {
  const PoolWindow window = given;  // which no store can change
  if (window.first_row.kind == Rows::kLevels) {
    return window.channels >= 16 ? pool_levels(window, CappedTag<uint8_t, 16>())
                                 : pool_levels(window, CappedTag<uint8_t, 1>());
  }
  // A window that covers only padding gives a finite number.
  const float least = window.height * window.width > 0 ? -INFINITY : std::numeric_limits<float>::lowest();
  for (int64_t channel = 0; channel < window.channels; channel += kLanes) {
    const Part part(window.channels - channel);
    const auto combine = [&](V result, const std::byte* pixel) HWY_ATTR {
      const V value = part.load(reinterpret_cast<const float*>(pixel));
      return window.averages ? Add(result, value) : at_least(result, value);
    };
    reduce_windows(
        window, channel, splat(window.averages ? 0 : least), combine, [&](V result, std::byte* pixel) HWY_ATTR {
          part.store(Mul(result, splat(window.averages ? window.factor : 1)), reinterpret_cast<float*>(pixel));
        });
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
