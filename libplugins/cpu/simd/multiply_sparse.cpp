// Products that skip the zeros which a ReLU leaves. With finite weights they give the bits of the dense product.
#include <array>

#include "libplugins/cpu/simd/vectors.h"

#if OVTRIM_AVX512 || OVTRIM_AVX2

HWY_BEFORE_NAMESPACE();
namespace ovtrim::cpu::OVTRIM_ISA {

namespace {

#if OVTRIM_AVX2
// For each mask, the lanes that it keeps, four bits each. Highway 1.0.3 copies its own table on every call.
constexpr auto kKeptLanes = [] {
  std::array<uint32_t, 1 << kLanes> table{};
  for (size_t mask = 0; mask < table.size(); ++mask) {
    for (int lane = kLanes - 1; lane >= 0; --lane)
      table[mask] = mask >> lane & 1 ? table[mask] << 4 | lane : table[mask];
  }
  return table;
}();

HWY_INLINE V keep(V values, Mask<Reals> kept) {
  const W lanes =
      Set(Words(), static_cast<int32_t>(kKeptLanes[_mm256_movemask_ps(kept.raw)])) >> ShiftLeft<2>(Iota(Words(), 0));
  return V{_mm256_permutevar8x32_ps(values.raw, lanes.raw)};
}
#else
HWY_INLINE V keep(V values, Mask<Reals> kept) { return V{_mm512_maskz_compress_ps(kept.raw, values.raw)}; }
#endif

}  // namespace

void compact(const Product& product, SparseRows& rows) {
  float* const values = rows.values;
  int32_t* const offsets = rows.offsets;
  int32_t* start = rows.starts;
  int64_t count = 0;
  for (int64_t run = 0; run < product.run_count; ++run) {
    for (int64_t word = 0; word < product.run_words; word += rows.block_words) {
      const int64_t words = HWY_MIN(rows.block_words, product.run_words - word);
      for (int64_t row = 0; row < product.rows; ++row) {
        *start++ = static_cast<int32_t>(count);
        const float* source = reinterpret_cast<const float*>(product.left[row] + product.run_offsets[run]) + word;
        W places = ShiftLeft<6>(Iota(Words(), 0));
        static_assert(kPanelRowBytes == 1 << 6);
        for (int64_t i = 0; i < words; i += kLanes, places = Add(places, Set(Words(), kLanes * kPanelRowBytes))) {
          const V x = load(source + i);
          const auto counts = Not(Eq(x, splat(0)));
          store(keep(x, counts), values + count);
          StoreU(BitCast(Words(), keep(BitCast(Reals(), places), counts)), Words(), offsets + count);
          count += static_cast<int64_t>(CountTrue(Reals(), counts));
        }
      }
    }
  }
  *start = static_cast<int32_t>(count);
}

void multiply_sparse(const Product& product, const SparseRows& rows, int64_t block) {
#define FOR_VECTORS OVTRIM_UNROLLED for (int v = 0; v < kVectors; ++v)
  constexpr int kVectors = SparseRows::kVectors;
  constexpr int64_t kPanelItems = SparseRows::panel_items(kVectors * kLanes);
  const std::byte* weights = product.weights;
  const float* const values = rows.values;
  const int32_t* const offsets = rows.offsets;
  const Rows start = product.start;
  const Rows target = product.target;
  const int32_t* starts = rows.starts + block * product.rows;
  const int64_t lines_per_row = ceil_div(product.upcoming_bytes, product.rows * kPanelRowBytes);
  const std::byte* upcoming = product.upcoming;
  int64_t item = starts[0];
  for (int64_t row = 0; row < product.rows; ++row) {
    V sums[kVectors];
    FOR_VECTORS sums[v] = load(start.reals(row, v * kLanes));
    FOR_VECTORS __builtin_prefetch(start.reals(row + 2, v * kLanes));
    for (int64_t i = 0; i < lines_per_row; ++i, upcoming += kPanelRowBytes) __builtin_prefetch(upcoming, 0, 2);
    fetch_tile(product, row, 1, 0, kVectors * kLanes);
    for (const int64_t end = starts[row + 1]; item < end; ++item) {
      const V value = splat(values[item]);
      const auto* right = reinterpret_cast<const float*>(weights + offsets[item]);
      FOR_VECTORS sums[v] =
          MulAdd(value, load(right + v * kLanes / kPanelColumns * kPanelItems + v * kLanes % kPanelColumns), sums[v]);
    }
    FOR_VECTORS store(sums[v], target.reals(row, v * kLanes));
  }
#undef FOR_VECTORS
}

}  // namespace ovtrim::cpu::OVTRIM_ISA
HWY_AFTER_NAMESPACE();

#endif
