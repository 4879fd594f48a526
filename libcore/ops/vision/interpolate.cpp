// Every mode of Interpolate is separable, so the kernel resizes one axis at a time from a table of taps.
#include "libcore/ops/vision/interpolate.h"

#include <cmath>

#include "libcore/ops/math/formulas.h"
#include "libcore/ops/op.h"

namespace ovtrim {
namespace {

struct Tap {
  int64_t index;
  float weight;
};

bool is_pillow(InterpolateMode mode) { return mode >= InterpolateMode::bilinear_pillow; }

// The filter along one axis.
class Filter {
 public:
  Filter(const InterpolateAttributes& attributes, const ResizedAxis& axis) : attributes_(attributes), axis_(axis) {
    if (is_pillow(attributes.mode)) {
      axis_.scale = static_cast<float>(axis.output) / static_cast<float>(axis.input);  // Pillow knows sizes only
      squeeze_ = std::min(axis_.scale, 1.0F);
    } else if (attributes.mode == InterpolateMode::linear && attributes.antialias) {
      squeeze_ = axis.scale;
    }
    reach_ = static_cast<int64_t>(std::min(2 / squeeze_, static_cast<float>(axis.input))) + 1;
  }

  int64_t most_taps() const { return 2 * reach_ + 1; }

  // Writes the taps of output `index`, and returns their end.
  Tap* write_taps(int64_t index, Tap* taps) const {
    if (axis_.input == axis_.output) {
      *taps++ = {index, 1};
    } else if (attributes_.mode == InterpolateMode::nearest) {
      *taps++ = {nearest_source(attributes_, axis_, index), 1};
    } else if (attributes_.mode == InterpolateMode::linear_onnx) {
      const LinearSource source = linear_source(attributes_, axis_, index);
      *taps++ = {source.first, source.first_weight};
      *taps++ = {source.second, source.second_weight};
    } else if (attributes_.mode == InterpolateMode::cubic) {
      const float x = source_coordinate(attributes_, axis_, index);
      const auto below = static_cast<int64_t>(std::floor(x));
      for (int64_t i = below - 1; i <= below + 2; ++i) {
        *taps++ = {std::clamp<int64_t>(i, 0, axis_.input - 1),
                   cubic_weight(x - static_cast<float>(i), attributes_.cube_coeff)};
      }
    } else {
      return write_normalized_taps(index, taps);
    }
    return taps;
  }

 private:
  // The modes that drop the taps outside the input, and scale the others to sum to 1.
  Tap* write_normalized_taps(int64_t index, Tap* const first) const {
    const float x = is_pillow(attributes_.mode) ? (static_cast<float>(index) + 0.5F) / axis_.scale - 0.5F
                                                : source_coordinate(attributes_, axis_, index);
    const auto center = static_cast<int64_t>(x);
    Tap* end = first;
    float sum = 0;
    for (int64_t i = std::max<int64_t>(center - reach_, 0); i <= std::min(center + reach_, axis_.input - 1); ++i) {
      const float distance = (x - static_cast<float>(i)) * squeeze_;
      const float weight = attributes_.mode == InterpolateMode::bicubic_pillow
                               ? cubic_weight(distance, attributes_.cube_coeff)
                               : std::max(1 - std::abs(distance), 0.0F);
      if (weight != 0) *end++ = {i, weight};
      sum += weight;
    }
    for (Tap* tap = first; tap != end; ++tap) tap->weight /= sum;
    return end;
  }

  const InterpolateAttributes& attributes_;
  ResizedAxis axis_;
  float squeeze_ = 1;  // below 1, it widens the filter against aliasing
  int64_t reach_;
};

// The taps of output `i` are taps[starts[i]] up to taps[starts[i + 1]].
struct TapTable {
  int64_t* starts;
  Tap* taps;

  // Taps on the padding read zeros, and are left out.
  void fill(const Filter& filter, int64_t outputs, int64_t pad, int64_t inputs) const {
    Tap* end = taps;
    starts[0] = 0;
    for (int64_t i = 0; i < outputs; ++i) {
      for (const Tap tap : std::span(end, filter.write_taps(i, end))) {
        if (tap.index >= pad && tap.index < pad + inputs) *end++ = {tap.index - pad, tap.weight};
      }
      starts[i + 1] = end - taps;
    }
  }

  // `shape` is the source's.
  void apply(const KernelContext& context, const Shape& shape, int axis, const float* source, float* target) const {
    const int64_t outputs = context.output(0).shape[axis];
    const int64_t inner = element_count(shape, axis + 1);
    context.parallel_ranges(element_count(shape, 0, axis), starts[outputs] * inner, [&](int64_t begin, int64_t end) {
      for (int64_t block = begin; block < end; ++block) {
        const float* rows = source + block * shape[axis] * inner;
        float* sums = target + block * outputs * inner;
        std::fill_n(sums, outputs * inner, 0.0F);
        for (int64_t row = 0; row < outputs; ++row, sums += inner) {
          for (const Tap& tap : std::span(taps + starts[row], taps + starts[row + 1])) {
            for (int64_t i = 0; i < inner; ++i) sums[i] += rows[tap.index * inner + i] * tap.weight;
          }
        }
      }
    });
  }
};

// To whole numbers, within the range of a picture's type.
void round_to_levels(ElementType type, std::span<float> values) {
  const float lowest = type == ElementType::u8 ? 0 : type == ElementType::i8 ? INT8_MIN : -INFINITY;
  const float highest = bits_of(type) == 8 ? lowest + UINT8_MAX : INFINITY;
  for (float& value : values) value = std::clamp(std::nearbyint(value), lowest, highest);
}

// Returns the result: in the output if that holds reals, and else in scratch memory.
const float* interpolate(const InterpolateAttributes& declared, const KernelContext& context) {
  const Tensor& data = context.input(0);
  const Tensor& output = context.output(0);
  InterpolateAttributes attributes = with_resolved_modes(declared, data.rank());
  const auto axes = resized_axes(attributes, data.shape, output.shape, context);
  attributes.antialias &= std::ranges::any_of(axes, [](const ResizedAxis& axis) { return axis.scale < 1; });
  const auto changes = [&](int axis) {
    return data.shape[axis] != axes[axis].input || data.shape[axis] != axes[axis].output;
  };

  Shape shape = data.shape;
  int64_t buffer_size = data.size();
  int64_t tap_count = 0;
  int passes = 0;
  for (int axis = data.rank() - 1; axis >= 0; --axis) {
    if (!changes(axis)) continue;
    shape[axis] = output.shape[axis];
    buffer_size = std::max(buffer_size, element_count(shape));
    tap_count = std::max(tap_count, (shape[axis] + 1) * Filter(attributes, axes[axis]).most_taps());
    ++passes;
  }
  // In words: two for a tap and one for a start, and one for an element of both buffers.
  auto* words = context.scratch<int64_t>(3 * tap_count + buffer_size);
  const TapTable table{words, reinterpret_cast<Tap*>(words + tap_count)};
  auto* buffers = reinterpret_cast<float*>(words + 3 * tap_count);

  const bool holds_reals = data.type == ElementType::f32;
  const float* source = holds_reals ? data.as<float>() : buffers + passes % 2 * buffer_size;
  if (!holds_reals) {
    for (int64_t i = 0, count = data.size(); i < count; ++i) {
      buffers[passes % 2 * buffer_size + i] = static_cast<float>(data.integer(i));
    }
  }
  shape = data.shape;
  for (int axis = data.rank() - 1; axis >= 0; --axis) {
    if (!changes(axis)) continue;
    float* target = --passes == 0 && holds_reals ? output.as<float>() : buffers + passes % 2 * buffer_size;
    const int64_t pad = axis < attributes.pads_begin.size() ? attributes.pads_begin[axis] : 0;
    table.fill(Filter(attributes, axes[axis]), output.shape[axis], pad, shape[axis]);
    table.apply(context, shape, axis, source, target);
    shape[axis] = output.shape[axis];
    // Pillow stores a picture after each axis.
    if (!holds_reals && (passes == 0 || (is_pillow(attributes.mode) && bits_of(data.type) == 8))) {
      round_to_levels(data.type, {target, target + element_count(shape)});
    }
    source = target;
  }
  return source;
}

struct Interpolate : Op {
  using Attributes = InterpolateAttributes;
  static constexpr OpTraits kTraits{.shape_inputs = bit_set(1, 2, 3)};

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    attributes.version = visit.version();
    visit("mode", attributes.mode, {"nearest", "linear", "linear_onnx", "cubic", "bilinear_pillow", "bicubic_pillow"});
    if (attributes.version == 1) {
      visit("axes", attributes.axes);
      visit("align_corners", attributes.align_corners);
      std::ranges::partial_sort(attributes.axes, attributes.axes.end());  // they are a set; this sort is the smallest
    } else {
      visit("shape_calculation_mode", attributes.target, {"sizes", "scales"});
      visit("coordinate_transformation_mode", attributes.coordinate_mode,
            {"half_pixel", "pytorch_half_pixel", "asymmetric", "tf_half_pixel_for_nn", "align_corners"});
      visit("nearest_mode", attributes.nearest_mode,
            {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil", "simple"});
      visit("cube_coeff", attributes.cube_coeff);
    }
    visit("antialias", attributes.antialias);
    visit("pads_begin", attributes.pads_begin);
    visit("pads_end", attributes.pads_end);
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    context.set_shape(0, interpolated_shape(attributes, context.shape(0), context));
  }

  // The i32 kernel also gets u8 and i8, as they are.
  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const float* result = interpolate(attributes, context);
    const Tensor& output = context.output(0);
    if (result == output.data) return;
    if (std::is_integral_v<T> && bits_of(output.type) == 8) {
      std::transform(result, result + output.size(), output.raw(),
                     [](float x) { return static_cast<std::byte>(formula::saturate<int32_t>(x)); });
    } else {
      std::transform(result, result + output.size(), output.as<T>(),
                     [](float x) { return std::is_integral_v<T> ? formula::saturate<T>(x) : static_cast<T>(x); });
    }
  }
};

}  // namespace

OVTRIM_DEFINE_OP(Interpolate, NUMERIC, Interpolate);

}  // namespace ovtrim
