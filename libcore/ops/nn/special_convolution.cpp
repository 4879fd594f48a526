// DeformableConvolution and BinaryConvolution, both in two dimensions.
#include "libcore/ops/nn/bilinear.h"
#include "libcore/ops/nn/common.h"
#include "libcore/ops/nn/sliding_window.h"
#include "libcore/ops/op.h"

namespace ovtrim {
namespace {

PartialShape convolved_shape(const WindowAttributes& window, const ShapeContext& context, int weights_input,
                             int64_t groups) {
  const Dim any = Dim::dynamic();
  const PartialShape weights = expect_shape(context, weights_input, PartialShape::dynamic(4));
  PartialShape shape = expect_shape(context, 0, {any, weights[1] * groups, any, any});
  shape[1] = weights[0];
  return windowed_shape(window, shape, weights);
}

// Where an output element's window stands.
struct Patch {
  const SlidingWindow& window;
  int64_t image;
  int64_t position;

  int64_t taps() const { return window.product(&WindowAxis::kernel); }
  int64_t row(int64_t tap) const { return window.axes[1].place(position / across().positions, tap / across().kernel); }
  int64_t column(int64_t tap) const { return across().place(position % across().positions, tap % across().kernel); }
  const WindowAxis& across() const { return window.axes[2]; }
};

// `gather` writes what a patch reads, as [channel, tap]; each output is that times a filter.
void convolve_patches(const KernelContext& context, const WindowAttributes& attributes, const Tensor& weights,
                      FunctionRef<float(int64_t)> weight_at, FunctionRef<void(const Patch&, float*)> gather) {
  const Tensor& output = context.output(0);
  const SlidingWindow window(attributes, context.input(0).shape, output.shape, weights.shape);
  const int64_t positions = window.product(&WindowAxis::positions);
  const int64_t patch_size = context.input(0).shape[1] * window.product(&WindowAxis::kernel);
  const int64_t filter_size = element_count(weights.shape, 1);
  const int64_t filters = weights.shape[0];
  const int64_t weight_count = weights.size();
  auto* real_weights = context.scratch<float>(weight_count + patch_size * context.threads.size());
  for (int64_t i = 0; i < weight_count; ++i) real_weights[i] = weight_at(i);

  context.threads.parallel_for(output.shape[0] * positions, [&](int64_t index, int thread) {
    const Patch patch{window, index / positions, index % positions};
    float* values = real_weights + weight_count + thread * patch_size;
    gather(patch, values);
    float* target = output.as<float>() + patch.image * filters * positions + patch.position;
    for (int64_t filter = 0; filter < filters; ++filter) {
      const int64_t group = filter_size == 0 ? 0 : filter * (patch_size / filter_size) / filters;
      target[filter * positions] =
          dot_product(real_weights + filter * filter_size, values + group * filter_size, filter_size);
    }
  });
}

struct DeformableConvolution : Op {
  enum Input : uint8_t { kData, kOffsets, kWeights, kMask };

  struct Attributes {
    WindowAttributes window;
    int64_t group = 1;
    int64_t deformable_group = 1;
    bool bilinear_interpolation_pad = false;
  };

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    bind_window(attributes.window, visit);
    visit("group", attributes.group);
    visit("deformable_group", attributes.deformable_group);
    if (visit.version() >= 8) visit("bilinear_interpolation_pad", attributes.bilinear_interpolation_pad);
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    expect_positive("group", attributes.group);
    expect_positive("deformable_group", attributes.deformable_group);
    const PartialShape shape = convolved_shape(attributes.window, context, kWeights, attributes.group);
    expect_multiple("filters", shape[1], attributes.group);
    expect_multiple("channels", context.shape(kData)[1], attributes.deformable_group);
    const Dim taps = element_count(context.shape(kWeights), 2) * attributes.deformable_group;
    expect_shape(context, kOffsets, {shape[0], taps * 2, shape[2], shape[3]});
    if (context.input_count() > kMask) expect_shape(context, kMask, {shape[0], taps, shape[2], shape[3]});
    context.set_shape(0, shape);
  }

  static Bilinear point_at(const Attributes& attributes, float y, float x, int64_t height, int64_t width) {
    if (attributes.bilinear_interpolation_pad) return Bilinear::zero_padded(y, x, height, width);
    const bool inside = y >= 0 && y < static_cast<float>(height) && x >= 0 && x < static_cast<float>(width);
    return inside ? Bilinear::clamped(y, x, height, width) : Bilinear();
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const Shape& shape = context.input(kData).shape;
    const int64_t channels = shape[1] / attributes.deformable_group;
    const int64_t positions = element_count(context.output(0).shape, 2);
    const T* data = context.input(kData).as<T>();
    const T* offsets = context.input(kOffsets).as<T>();
    const T* weights = context.input(kWeights).as<T>();
    const T* mask = context.input_count() > kMask ? context.input(kMask).as<T>() : nullptr;
    const auto gather = [&](const Patch& patch, T* values) {
      const int64_t taps = patch.taps();
      for (int64_t i = 0; i < attributes.deformable_group * taps; ++i) {
        const int64_t tap = i % taps;
        const int64_t field = patch.image * attributes.deformable_group * taps + i;
        const T* shift = offsets + 2 * field * positions + patch.position;
        const Bilinear point = point_at(attributes, static_cast<T>(patch.row(tap)) + shift[0],
                                        static_cast<T>(patch.column(tap)) + shift[positions], shape[2], shape[3]);
        const T factor = mask ? mask[field * positions + patch.position] : 1;
        for (int64_t channel = i / taps * channels; channel < (i / taps + 1) * channels; ++channel) {
          values[channel * taps + tap] =
              factor * point.of(data + (patch.image * shape[1] + channel) * shape[2] * shape[3]);
        }
      }
    };
    convolve_patches(
        context, attributes.window, context.input(kWeights), [&](int64_t i) { return weights[i]; }, gather);
  }
};

// Counting equal bits is a convolution of ones and minus ones.
struct BinaryConvolution : Op {
  struct Attributes {
    WindowAttributes window;
    float pad_value = 0;
    int32_t mode = 0;
  };

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    bind_window(attributes.window, visit);
    visit("mode", attributes.mode, {"xnor-popcount"});
    visit("pad_value", attributes.pad_value);
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    context.set_shape(0, convolved_shape(attributes.window, context, 1, 1));
    expect_multiple("weights", element_count(context.shape(1)), 8);
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const Shape& shape = context.input(0).shape;
    const T* data = context.input(0).as<T>();
    const Tensor& weights = context.input(1);
    const auto sign = [](double bit) { return bit > 0 ? 1.0F : -1.0F; };
    const auto gather = [&](const Patch& patch, T* values) {
      for (int64_t tap = 0, taps = patch.taps(); tap < taps; ++tap) {
        const int64_t y = patch.row(tap);
        const int64_t x = patch.column(tap);
        const bool inside = y >= 0 && y < shape[2] && x >= 0 && x < shape[3];
        for (int64_t channel = 0; channel < shape[1]; ++channel) {
          const int64_t plane = patch.image * shape[1] + channel;
          values[channel * taps + tap] =
              inside ? sign(data[(plane * shape[2] + y) * shape[3] + x]) : attributes.pad_value;
        }
      }
    };
    // These weights fill each byte from its lowest bit, unlike any other u1 tensor.
    const auto weight_at = [&](int64_t i) { return sign(weights.real(i ^ 7)); };
    convolve_patches(context, attributes.window, weights, weight_at, gather);
  }
};

}  // namespace

OVTRIM_DEFINE_OP(DeformableConvolution, REAL, DeformableConvolution);
OVTRIM_DEFINE_OP(BinaryConvolution, REAL, BinaryConvolution);

}  // namespace ovtrim
