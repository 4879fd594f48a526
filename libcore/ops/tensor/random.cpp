// Seeded ops give the same numbers in every run. With both seeds 0 each run gives new ones, in a sequence that every
// process repeats, so that a trimmed runtime can still be compared with the full one.
#include <array>
#include <atomic>
#include <bit>
#include <numeric>
#include <random>

#include "libcore/ops/math/formulas.h"
#include "libcore/ops/op.h"
#include "libcore/ops/operands.h"
#include "libcore/ops/tensor/attributes.h"

namespace ovtrim {
namespace {

using Alignment = RandomAttributes::Alignment;

// The words that TensorFlow (Philox 4x32, 10 rounds) or PyTorch (the Mersenne Twister) draw from the same seeds.
class RandomWords {
 public:
  explicit RandomWords(const RandomAttributes& attributes)
      : alignment_(attributes.alignment), key_(attributes.global_seed), stream_(attributes.op_seed) {
    static constinit std::atomic<uint64_t> unseeded_runs{0};
    if (key_ == 0 && stream_ == 0) key_ = ++unseeded_runs;
    if (alignment_ == Alignment::pytorch) twister_.emplace(static_cast<uint32_t>(key_));
  }

  uint64_t next_below(uint64_t limit, bool is_wide) {
    if (alignment_ == Alignment::pytorch) return (limit > UINT32_MAX ? next_pair() : next()) % limit;
    return (is_wide ? std::rotl(next_pair(), 32) : next()) % limit;
  }

  // In [0, 1), with as many random bits as that framework gives a number of `type`.
  double next_fraction(ElementType type) {
    using enum ElementType;
    const int mantissa = type == f16 ? 10 : type == bf16 ? 7 : type == f64 ? 52 : 23;
    const int bits = mantissa + (alignment_ == Alignment::pytorch ? 1 : 0);
    const uint64_t limit = uint64_t{1} << bits;
    return static_cast<double>((type == f64 ? next_pair() : next()) % limit) / static_cast<double>(limit);
  }

 private:
  using Block = std::array<uint32_t, 4>;
  static uint32_t low(uint64_t pair) { return static_cast<uint32_t>(pair); }
  static uint32_t high(uint64_t pair) { return static_cast<uint32_t>(pair >> 32); }

  uint32_t next() {
    if (twister_) return static_cast<uint32_t>((*twister_)());
    if (drawn_ % 4 == 0) block_ = philox(drawn_ / 4);
    return block_[drawn_++ % 4];
  }

  uint64_t next_pair() {
    const uint64_t first = next();
    return first << 32 | next();
  }

  Block philox(uint64_t counter) const {
    Block x{low(counter), high(counter), low(stream_), high(stream_)};
    for (uint32_t round = 0; round < 10; ++round) {
      const uint64_t first = uint64_t{0xD2511F53} * x[0];
      const uint64_t second = uint64_t{0xCD9E8D57} * x[2];
      x = {high(second) ^ x[1] ^ (low(key_) + round * 0x9E3779B9U), low(second),
           high(first) ^ x[3] ^ (high(key_) + round * 0xBB67AE85U), low(first)};
    }
    return x;
  }

  Alignment alignment_;
  uint64_t key_;
  uint64_t stream_;
  uint64_t drawn_ = 0;
  Block block_{};
  std::optional<std::mt19937> twister_;
};

void bind_seeds(RandomAttributes& attributes, AttributeVisitor& visit) {
  visit("global_seed", attributes.global_seed);
  visit("op_seed", attributes.op_seed);
}

struct RandomUniform : Op {
  using Attributes = RandomAttributes;
  static constexpr OpTraits kTraits{.shape_inputs = bit_set(0), .typed_by = OpTraits::kOutput, .is_impure = true};

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("output_type", attributes.output_type);
    bind_seeds(attributes, visit);
    visit("alignment", attributes.alignment, {"tensorflow", "pytorch"});
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    check_one_element(context, 1);
    check_one_element(context, 2);
    context.set_type(0, attributes.output_type);
    context.set_shape(0, sizes_of(context, 0));
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const T low = *context.input(1).as<T>();
    const T high = *context.input(2).as<T>();
    OVTRIM_CHECK(std::is_integral_v<T> ? low < high : low <= high, "its minimum must be below its maximum");
    const auto range = static_cast<formula::Wrapping<T>>(formula::subtract(high, low));
    RandomWords words(attributes);
    for (T& value : std::span(context.output(0).as<T>(), context.output(0).size())) {
      if constexpr (std::is_integral_v<T>) {
        value = formula::add(low, static_cast<T>(words.next_below(range, sizeof(T) == 8)));
      } else {
        value = static_cast<T>(words.next_fraction(attributes.output_type)) * range + low;
      }
    }
  }
};

struct Multinomial : Op {
  using Attributes = RandomAttributes;
  static constexpr OpTraits kTraits{.shape_inputs = bit_set(1), .is_impure = true};

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("convert_type", attributes.output_type);
    visit("with_replacement", attributes.with_replacement);
    visit("log_probs", attributes.log_probs);
    bind_seeds(attributes, visit);
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    set_index_type(context, 0, attributes.output_type);
    const Dim samples = size_in(context, 1);
    context.set_shape(0, {Dim::dynamic(), samples});
    const PartialShape& weights = context.shape(0, 2, 2);
    OVTRIM_CHECK(weights[1].max >= (attributes.with_replacement ? 1 : samples.min),
                 "it has too few classes to draw from");
    context.set_shape(0, {weights[0], samples});
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const Tensor& output = context.output(0);
    const int64_t samples = output.shape[1];
    const int64_t classes = context.input(0).shape[1];
    auto* weights = context.scratch<double>(2 * classes);
    double* totals = weights + classes;
    RandomWords words(attributes);
    for (int64_t row = 0; row < output.shape[0]; ++row) {
      const T* given = context.input(0).as<T>() + row * classes;
      const double largest = *std::max_element(given, given + classes);
      for (int64_t i = 0; i < classes; ++i) weights[i] = attributes.log_probs ? std::exp(given[i] - largest) : given[i];
      for (int64_t sample = 0; sample < samples; ++sample) {
        if (sample == 0 || !attributes.with_replacement) std::partial_sum(weights, weights + classes, totals);
        const double point = words.next_fraction(ElementType::f64) * totals[classes - 1];
        const int64_t drawn = std::upper_bound(totals, totals + classes - 1, point) - totals;
        store_index(output, row * samples + sample, drawn);
        if (!attributes.with_replacement) weights[drawn] = 0;
      }
    }
  }
};

}  // namespace

OVTRIM_DEFINE_OP(Multinomial, REAL, Multinomial);
OVTRIM_DEFINE_OP(RandomUniform, NUMERIC, RandomUniform);

}  // namespace ovtrim
