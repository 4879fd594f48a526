// Widens a block of stored weights to f32, just before it is multiplied. parameters.h gives the layouts.
#include "libcore/base/convert.h"
#include "libplugins/cpu/simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace ovtrim::cpu::OVTRIM_ISA {
namespace {

constexpr int kVectors = kPanelColumns / kLanes;

template <class Narrow>
void widen(const WeightBlock& block, float* target) {
  const int64_t count = block.rows * kPanelColumns;
  for (int64_t panel = 0; panel < block.panels; ++panel, target += count) {
    const auto* source = reinterpret_cast<const Narrow*>(block.first_panel + panel * block.layout->panel_bytes) +
                         block.first_row * kPanelColumns;
#pragma GCC unroll 2
    for (int64_t i = 0; i < count; i += kLanes) store(load(source + i), target + i);
  }
}

// `Codes::kRows` rows share their bytes; `real` gives one row's code as a number.
template <class Codes>
void dequantize(const WeightBlock& block, float* target, const Codes& codes) {
  const WeightLayout& layout = *block.layout;
  const int64_t last = block.first_row + block.rows;
  for (int64_t panel = 0; panel < block.panels; ++panel) {
    const std::byte* data = block.first_panel + panel * layout.panel_bytes;
    for (int64_t row = block.first_row, group = row / layout.group_rows; row < last; ++group) {
      const int64_t end = HWY_MIN(last, (group + 1) * layout.group_rows);
      for (int v = 0; v < kVectors; ++v) {
        const int64_t at = group * 2 * kPanelColumns + v * kLanes;
        const auto* halves = reinterpret_cast<const hwy::float16_t*>(data + layout.scales_offset) + at;
        const auto* reals = reinterpret_cast<const float*>(data + layout.scales_offset) + at;
        const V scale = layout.scales_are_f16 ? load(halves) : load(reals);
        const V zero = layout.scales_are_f16 ? load(halves + kPanelColumns) : load(reals + kPanelColumns);
        const std::byte* source = data + row / Codes::kRows * kPanelColumns + v * kLanes;
        for (int64_t i = 0; i < end - row; i += Codes::kRows, source += kPanelColumns) {
          const W bytes = load_codes(source);
          OVTRIM_UNROLLED for (int part = 0; part < Codes::kRows; ++part) {
            store(Mul(Sub(codes.real(bytes, part), zero), scale), target + (i + part) * kPanelColumns + v * kLanes);
          }
        }
      }
      target += (end - row) * kPanelColumns;
      row = end;
    }
  }
}

HWY_INLINE W nibble(W bytes, int part) { return part ? ShiftRight<4>(bytes) : And(bytes, Set(Words(), 15)); }

struct ByteCodes {
  static constexpr int kRows = 1;
  HWY_INLINE V real(W bytes, int /*part*/) const { return ConvertTo(Reals(), bytes); }
};

struct NibbleCodes {
  static constexpr int kRows = 2;
  HWY_INLINE V real(W bytes, int part) const { return ConvertTo(Reals(), nibble(bytes, part)); }
};

struct QuantileCodes {
  static constexpr int kRows = 2;
  HWY_INLINE V real(W bytes, int part) const {
#if OVTRIM_AVX512
    return TableLookupLanes(load(kNormalQuantiles), IndicesFromVec(Reals(), nibble(bytes, part)));
#else
    return GatherIndex(Reals(), kNormalQuantiles, nibble(bytes, part));
#endif
  }
};

}  // namespace

void decode_f32(const WeightBlock& block, float* target) { widen<float>(block, target); }
void decode_f16(const WeightBlock& block, float* target) { widen<hwy::float16_t>(block, target); }
void decode_bf16(const WeightBlock& block, float* target) { widen<hwy::bfloat16_t>(block, target); }
void decode_u8(const WeightBlock& block, float* target) { dequantize(block, target, ByteCodes()); }
void decode_u4(const WeightBlock& block, float* target) { dequantize(block, target, NibbleCodes()); }
void decode_nf4(const WeightBlock& block, float* target) { dequantize(block, target, QuantileCodes()); }

}  // namespace ovtrim::cpu::OVTRIM_ISA
HWY_AFTER_NAMESPACE();
