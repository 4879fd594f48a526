// ExtractImagePatches and Col2Im, which move between an image and the patches that a window sees in it.
#include <cstring>

#include "libcore/ops/nn/common.h"
#include "libcore/ops/nn/sliding_window.h"
#include "libcore/ops/op.h"

namespace ovtrim {
namespace {

struct ExtractImagePatches : Op {
  struct Attributes {
    WindowAttributes window;
    Shape sizes;
  };

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("sizes", attributes.sizes);
    visit("strides", attributes.window.strides);
    visit("rates", attributes.window.dilations);
    bind_auto_pad(attributes.window.auto_pad, visit);
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    OVTRIM_CHECK(attributes.sizes.size() == 2, "sizes needs 2 items");
    PartialShape shape = windowed_shape(attributes.window, context.shape(0, 4, 4), attributes.sizes);
    shape[1] = shape[1] * element_count(attributes.sizes);
    context.set_shape(0, shape);
  }

  static void run(const Attributes& attributes, const KernelContext& context) {
    const Tensor& data = context.input(0);
    const Tensor& output = context.output(0);
    const SlidingWindow window(attributes.window, data.shape, output.shape, attributes.sizes);
    const int64_t width = bytes_of(data.type, 1);
    const int64_t channels = data.shape[1];
    const int64_t positions = window.product(&WindowAxis::positions);
    std::memset(output.data, 0, output.bytes());
    context.threads.parallel_for(data.shape[0] * channels, [&](int64_t plane, int) {
      const std::byte* source = data.raw() + plane * window.product(&WindowAxis::size) * width;
      window.for_each_run([&](const SlidingWindow::Run& run) {
        const int64_t target_plane = plane / channels * output.shape[1] + run.tap * channels + plane % channels;
        std::byte* target = output.raw() + (target_plane * positions + run.position) * width;
        for (int64_t i = 0; i < run.count; ++i) {
          std::memcpy(target + i * width, source + (run.place + i * window.axes[2].stride) * width, width);
        }
      });
    });
  }
};

// The data is [batch (optional), channels * taps, positions]. Overlapping patches add up.
struct Col2Im : Op {
  enum Input : uint8_t { kData, kImageSize, kKernelSize };
  using Attributes = WindowAttributes;
  static constexpr OpTraits kTraits{.shape_inputs = bit_set(kImageSize, kKernelSize)};

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("strides", attributes.strides);
    visit("dilations", attributes.dilations);
    visit("pads_begin", attributes.pads_begin);
    visit("pads_end", attributes.pads_end);
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    PartialShape shape = context.shape(kData, 2, 3);
    for (const int input : {kImageSize, kKernelSize}) expect_shape(context, input, {2});
    const std::vector<Dim> image = context.bounds(kImageSize);
    const std::vector<Dim> kernel = context.bounds(kKernelSize);
    const PartialShape planes{1, 1, merge(image[0], Dim::dynamic()), merge(image[1], Dim::dynamic())};
    merge(shape.back(), element_count(windowed_shape(attributes, planes, {kernel[0], kernel[1]})));
    shape.pop_back();
    const Dim taps = kernel[0] * kernel[1];
    if (taps.is_static()) expect_multiple("rows", shape.back(), taps.min);
    shape.back() = taps.is_static() ? floor_div(shape.back(), taps.min) : Dim::dynamic();
    for (const Dim size : image) shape.push_back(size);
    context.set_shape(0, shape);
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const auto pair_in = [&](int input) {
      return Shape{1, 1, context.input(input).integer(0), context.input(input).integer(1)};
    };
    const Shape planes = pair_in(kImageSize);
    const Shape kernel = pair_in(kKernelSize);
    const SlidingWindow window(attributes, planes, windowed_shape(attributes, planes, kernel).to_shape(), kernel);
    const int64_t plane_size = element_count(planes);
    const int64_t positions = window.product(&WindowAxis::positions);
    context.threads.parallel_for(context.output(0).size() / plane_size, [&](int64_t plane, int) {
      const T* patches = context.input(kData).as<T>() + plane * element_count(kernel) * positions;
      T* sums = context.output(0).as<T>() + plane * plane_size;
      std::fill_n(sums, plane_size, T{});
      window.for_each_run([&](const SlidingWindow::Run& run) {
        const T* source = patches + run.tap * positions + run.position;
        for (int64_t i = 0; i < run.count; ++i) sums[run.place + i * window.axes[2].stride] += source[i];
      });
    });
  }
};

}  // namespace

OVTRIM_DEFINE_OP(ExtractImagePatches, ANY, ExtractImagePatches);
OVTRIM_DEFINE_OP(Col2Im, NUMERIC, Col2Im);

}  // namespace ovtrim
