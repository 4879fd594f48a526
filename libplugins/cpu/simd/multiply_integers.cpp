// Products of u8 levels with i8 weights, and of i16 with i16. They are exact on every CPU: nothing saturates.
#include "libcore/base/isa.h"
#include "libplugins/cpu/simd/micro_kernel.h"

HWY_BEFORE_NAMESPACE();
namespace ovtrim::cpu::OVTRIM_ISA {
namespace {

// Multiplies the i16 halves of each word, and adds the two products.
HWY_INLINE W pair_products(W left, W right) {
#if OVTRIM_AVX512
  return W{_mm512_madd_epi16(left.raw, right.raw)};
#elif OVTRIM_AVX2
  return W{_mm256_madd_epi16(left.raw, right.raw)};
#elif OVTRIM_X86
  return W{_mm_madd_epi16(left.raw, right.raw)};
#else
  return Add(Mul(ShiftRight<16>(ShiftLeft<16>(left)), ShiftRight<16>(ShiftLeft<16>(right))),
             Mul(ShiftRight<16>(left), ShiftRight<16>(right)));
#endif
}

#if OVTRIM_X86
// Multiplies u8 by i8, and adds neighbouring products into an i16, which may saturate.
HWY_INLINE W byte_products(W levels, W weights) {
#if OVTRIM_AVX512
  return W{_mm512_maddubs_epi16(levels.raw, weights.raw)};
#elif OVTRIM_AVX2
  return W{_mm256_maddubs_epi16(levels.raw, weights.raw)};
#else
  return W{_mm_maddubs_epi16(levels.raw, weights.raw)};
#endif
}
#else
// The high byte of each i16 half, with its sign.
HWY_INLINE W signed_high_bytes(W words) {
#if HWY_TARGET == HWY_SCALAR
  const W low_half = And(ShiftRight<24>(ShiftLeft<16>(words)), Set(Words(), 0xFFFF));
  return Or(low_half, ShiftLeft<16>(ShiftRight<24>(words)));
#else
  return BitCast(Words(), ShiftRight<8>(BitCast(Repartition<int16_t, Words>(), words)));
#endif
}
#endif

struct IntegerDot {
#if OVTRIM_X86
  // In the intrinsics' own type, which has 64-bit lanes, GCC keeps each sum twice and runs out of registers.
  // Unsigned, since the sums of an i16 row that is left to the slow path may wrap.
  using Sum [[gnu::vector_size(kLanes * 4)]] = uint32_t;
  static HWY_INLINE Sum zero() { return Sum{}; }
  static HWY_INLINE Sum plus(Sum sum, W more) { return sum + reinterpret_cast<Sum>(more.raw); }
  static HWY_INLINE V real(Sum sum) {
    // Nor may it move the conversion into the branches that follow.
    asm volatile("" : "+v"(sum));
    return ConvertTo(Reals(), W{reinterpret_cast<decltype(W::raw)>(sum)});
  }
#else
  using Sum = W;
  static HWY_INLINE W zero() { return Zero(Words()); }
  static HWY_INLINE W plus(W sum, W more) { return Add(sum, more); }
  static HWY_INLINE V real(W sum) { return ConvertTo(Reals(), sum); }
#endif
  static constexpr int kWeightBytes = kWordBytes;
  static HWY_INLINE W load(const std::byte* words) { return LoadU(Words(), reinterpret_cast<const int32_t*>(words)); }
  static HWY_INLINE W broadcast(const std::byte* word) {
    int32_t value = 0;
    std::memcpy(&value, word, sizeof value);
    return Set(Words(), value);
  }
};

struct PairDot : IntegerDot {
  static constexpr Method kMethod = Method::i16;
  static HWY_INLINE Sum add(Sum sum, W left, W right) { return plus(sum, pair_products(left, right)); }
};

struct QuadDot : IntegerDot {
  static constexpr Method kMethod = Method::int8;
#if OVTRIM_X86
  static HWY_INLINE Sum add(Sum sum, W left, W right) {
    return plus(sum, pair_products(byte_products(left, right), Set(Words(), 0x00010001)));
  }

  // Two weights cannot saturate if their sum is within 128, as most are. A word with other pairs is listed twice, with
  // one weight of such a pair each time.
  static HWY_NOINLINE int64_t list_words(const Product& product, const std::byte* weights) {
    const Repartition<int16_t, Words> halves;
    auto* const first = reinterpret_cast<ListedWord*>(product.scratch);
    ListedWord* word = first;
    for (const int64_t start : std::span(product.run_offsets, product.run_count)) {
      const int64_t end = start + product.run_words * kWordBytes;
      for (int64_t offset = start; offset < end; offset += kWordBytes, weights += kPanelRowBytes) {
        const W whole = load(weights);
        const auto may_saturate =
            Gt(Abs(BitCast(halves, byte_products(Set(Words(), 0x01010101), whole))), Set(halves, 128));
        const W rest = And(whole, BitCast(Words(), IfThenElseZero(may_saturate, Set(halves, 0xFF))));
        StoreU(Xor(whole, rest), Words(), word[0].weights);
        StoreU(rest, Words(), word[1].weights);
        word[0].offset = word[1].offset = offset;
        word += 2 - AllFalse(halves, may_saturate);
      }
    }
    return word - first;
  }
#else
  static HWY_INLINE Sum add(Sum sum, W left, W right) {
    const W low_bytes = Set(Words(), 0x00FF00FF);
    sum = plus(sum, pair_products(And(left, low_bytes), signed_high_bytes(ShiftLeft<8>(right))));
    return plus(sum, pair_products(And(ShiftRight<8>(left), low_bytes), signed_high_bytes(right)));
  }
#endif
};

#if OVTRIM_AVX512
constexpr TileShape kPairDotShapes[] = {tile_shape<PairDot, 4, 4>(), tile_shape<PairDot, 4, 1>(), {}};
#elif OVTRIM_AVX2
constexpr TileShape kPairDotShapes[] = {tile_shape<PairDot, 5, 2>(), tile_shape<PairDot, 4, 1>(), {}};
#else
constexpr TileShape kPairDotShapes[] = {tile_shape<PairDot, 5, 2>(), {}};
#endif
#if OVTRIM_X86
constexpr TileShape kQuadDotShapes[] = {tile_shape<QuadDot, 8, 1>(), tile_shape<QuadDot, 3, 1>(), {}};
#else
constexpr TileShape kQuadDotShapes[] = {tile_shape<QuadDot, 3, 2>(), {}};
#endif

#if OVTRIM_AVX512 || OVTRIM_AVX2

// In assembly, so that the code around it needs no target of its own.
#if OVTRIM_AVX512
#define OVTRIM_VNNI(name) asm(name " %2, %1, %0" : "+v"(sum) : "v"(left.raw), "v"(right.raw))
template <class Dot>
constexpr TileShape kVnniShapes[] = {tile_shape<Dot, 6, 4>(), tile_shape<Dot, 8, 2>(), tile_shape<Dot, 8, 1>(), {}};
#else
#define OVTRIM_VNNI(name) asm("%{vex%} " name " %2, %1, %0" : "+x"(sum) : "x"(left.raw), "x"(right.raw))
template <class Dot>
constexpr TileShape kVnniShapes[] = {tile_shape<Dot, 6, 2>(), tile_shape<Dot, 8, 1>(), {}};
#endif

struct VnniPairDot : PairDot {
  static HWY_INLINE Sum add(Sum sum, W left, W right) {
    OVTRIM_VNNI("vpdpwssd");
    return sum;
  }
};

struct VnniQuadDot : IntegerDot {
  static constexpr Method kMethod = Method::int8;
  static HWY_INLINE Sum add(Sum sum, W left, W right) {
    OVTRIM_VNNI("vpdpbusd");
    return sum;
  }
};

#define OVTRIM_SHAPES(Dot) (has_vnni(Isa::OVTRIM_ISA) ? kVnniShapes<Vnni##Dot> : k##Dot##Shapes)
#else
#define OVTRIM_SHAPES(Dot) k##Dot##Shapes
#endif

}  // namespace

float quantize_row(const LeftRow& row, float norm, int16_t* target) {
  const auto for_vectors = [&](const auto& body) __attribute__((always_inline)) HWY_ATTR {
    const int64_t words = row.run_words;
    for (int64_t run = 0; run < row.run_count; ++run) {
      const auto* source = reinterpret_cast<const float*>(row.data + row.run_offsets[run]);
      int64_t i = 0;
      for (; i + 2 * kLanes <= words; i += 2 * kLanes) {
        body(load(source + i), run * words + i, 0);
        body(load(source + i + kLanes), run * words + i + kLanes, 1);
      }
      for (; i < words; i += kLanes) body(Part(words - i).load(source + i), run * words + i, 0);
    }
  };
  // Two of each, so that a sum need not wait for the one before.
  V largest[2] = {splat(0), splat(0)};
  V squares[2] = {splat(0), splat(0)};
  for_vectors([&](V x, int64_t /*index*/, int side) HWY_ATTR {
    largest[side] = Max(largest[side], Abs(x));
    squares[side] = Add(squares[side], Mul(x, x));
  });
  const float size = max_of(Max(largest[0], largest[1]));
  const float length = std::sqrt(sum_of(Add(squares[0], squares[1])));
  // Outside this range the squares overflow or vanish.
  if (!(length < 1e18F) || (size > 0 && size < 1e-15F)) return NAN;
  const float step = HWY_MAX(size * (1.0F / INT16_MAX), length / norm);
  const V scale = splat(size > 0 ? 1 / step : 0);
  const Rebind<int16_t, Reals> halves;
  for_vectors([&](V x, int64_t index, int /*side*/)
                  HWY_ATTR { StoreU(nearest_i16(Mul(x, scale)), halves, target + index); });
  return step;
}

void multiply_int8(const Product& product) { multiply_in_tiles(product, OVTRIM_SHAPES(QuadDot)); }
void multiply_i16(const Product& product) { multiply_in_tiles(product, OVTRIM_SHAPES(PairDot)); }

}  // namespace ovtrim::cpu::OVTRIM_ISA
HWY_AFTER_NAMESPACE();
