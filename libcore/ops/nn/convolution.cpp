// Convolution, GroupConvolution and their transposes.
#include "libcore/ops/math/formulas.h"
#include "libcore/ops/nn/common.h"
#include "libcore/ops/nn/sliding_window.h"
#include "libcore/ops/op.h"

namespace ovtrim {
namespace {

enum class Direction : uint8_t { forward, transposed };

// The data's shape with the output's channels.
PartialShape with_output_channels(const ShapeContext& context, bool grouped, Direction direction) {
  PartialShape shape = context.shape(0, 3, 2 + kMaxSpatialRank);
  const int rank = shape.size() + grouped;
  const PartialShape& weights = context.shape(1, rank, rank);
  const Dim groups = grouped ? weights[0] : Dim(1);
  const bool transposed = direction == Direction::transposed;
  const Dim channels = groups * weights[grouped + !transposed];
  OVTRIM_CHECK(shape[1].overlaps(channels), "the data has %s channels, but the weights are for %s",
               to_string(shape[1]).c_str(), to_string(channels).c_str());
  shape[1] = groups * weights[grouped + transposed];
  return shape;
}

template <class T>
void convolve(const SlidingWindow& window, Direction direction, const KernelContext& context) {
  const Tensor& data = context.input(0);
  const Tensor& weights = context.input(1);
  const Tensor& output = context.output(0);
  const bool transposed = direction == Direction::transposed;
  const int64_t groups = weights.rank() > data.rank() ? weights.shape[0] : 1;
  const int64_t inputs = data.shape[1] / groups;
  const int64_t outputs = output.shape[1] / groups;
  const int64_t input_plane = element_count(data.shape, 2);
  const int64_t output_plane = element_count(output.shape, 2);
  const int64_t taps = window.product(&WindowAxis::kernel);
  const int64_t source_step = transposed ? 1 : window.axes[2].stride;
  const int64_t target_step = transposed ? window.axes[2].stride : 1;
  const int64_t filter_step = transposed ? outputs * taps : taps;

  context.parallel_ranges(output.size() / output_plane, inputs * taps * output_plane, [&](int64_t begin, int64_t end) {
    for (int64_t plane = begin; plane < end; ++plane) {
      const T* sources = data.as<T>() + plane / outputs * inputs * input_plane;
      const T* filter = weights.as<T>() + plane / outputs % groups * inputs * outputs * taps +
                        plane % outputs * (transposed ? taps : inputs * taps);
      T* sums = output.as<T>() + plane * output_plane;
      std::fill_n(sums, output_plane, T{});
      window.for_each_run([&](const SlidingWindow::Run& run) {
        T* target = sums + (transposed ? run.place : run.position);
        const T* source = sources + (transposed ? run.position : run.place);
        for (int64_t channel = 0; channel < inputs; ++channel, source += input_plane) {
          const T weight = filter[channel * filter_step + run.tap];
          for (int64_t i = 0; i < run.count; ++i) {
            T& sum = target[i * target_step];
            sum = formula::add(sum, formula::multiply(source[i * source_step], weight));
          }
        }
      });
    }
  });
}

template <bool kGrouped>
struct Convolution : Op {
  using Attributes = ConvolutionAttributes;

  static void bind(Attributes& attributes, AttributeVisitor& visit) { bind_window(attributes, visit); }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    const PartialShape shape = with_output_channels(context, kGrouped, Direction::forward);
    context.set_shape(0, windowed_shape(attributes, shape, context.shape(1)));
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const SlidingWindow window(attributes, context.input(0).shape, context.output(0).shape, context.input(1).shape);
    convolve<T>(window, Direction::forward, context);
  }
};

struct TransposedConvolutionBase : Op {
  using Attributes = TransposedConvolutionAttributes;
  static constexpr OpTraits kTraits{.shape_inputs = bit_set(2)};

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    bind_window(attributes.window, visit);
    visit("output_padding", attributes.output_padding);
  }

  static void infer_shape(const Attributes& attributes, ShapeContext& context, bool grouped) {
    PartialShape shape = with_output_channels(context, grouped, Direction::transposed);
    const int spatial_rank = shape.size() - 2;
    check_window(attributes.window, spatial_rank);
    for (int axis = 0; axis < spatial_rank; ++axis) {
      const Dim taps = context.shape(1)[grouped + 2 + axis];
      Dim& size = shape[2 + axis];
      size = taps.is_static() ? transposed_output_size(attributes, axis, size, taps.min) : Dim::dynamic();
    }
    if (context.input_count() > 2) {
      expect_shape(context, 2, {spatial_rank});
      std::ranges::copy(context.bounds(2), shape.begin() + 2);
    }
    context.set_shape(0, shape);
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    SlidingWindow window(attributes.window, context.output(0).shape, context.input(0).shape, context.input(1).shape);
    const int spatial_rank = context.input(0).rank() - 2;
    for (int axis = 0; axis < spatial_rank; ++axis) {
      WindowAxis& along = window.axes[kMaxSpatialRank - spatial_rank + axis];
      const int64_t requested = context.input_count() > 2 ? along.size : -1;
      along.pads = transposed_padding(attributes, axis, along.positions, along.kernel, requested);
    }
    convolve<T>(window, Direction::transposed, context);
  }
};

template <bool kGrouped>
struct TransposedConvolution : TransposedConvolutionBase {
  static void infer(const Attributes& attributes, ShapeContext& context) { infer_shape(attributes, context, kGrouped); }
};

}  // namespace

OVTRIM_DEFINE_OP(Convolution, NUMERIC, Convolution<false>);
OVTRIM_DEFINE_OP(GroupConvolution, NUMERIC, Convolution<true>);
OVTRIM_DEFINE_OP(ConvolutionBackpropData, REAL, TransposedConvolution<false>);
OVTRIM_DEFINE_OP(GroupConvolutionBackpropData, REAL, TransposedConvolution<true>);

}  // namespace ovtrim
