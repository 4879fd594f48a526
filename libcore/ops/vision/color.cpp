// NV12 and I420 to RGB or BGR, channels last. The planes come one to an input, or all in one, below each other.
#include <cmath>

#include "libcore/ops/nn/common.h"
#include "libcore/ops/op.h"

namespace ovtrim {
namespace {

enum class Chroma : uint8_t { interleaved, planar };
enum class Order : uint8_t { rgb, bgr };

void infer_color(Chroma chroma, ShapeContext& context) {
  const int planes = chroma == Chroma::interleaved ? 2 : 3;
  OVTRIM_CHECK(context.input_count() == 1 || context.input_count() == planes, "it needs 1 or %d inputs", planes);
  const Dim any = Dim::dynamic();
  PartialShape shape = expect_shape(context, 0, {any, any, any, 1});
  if (context.input_count() == 1) {
    expect_multiple("rows", shape[1], 3);
    shape[1] = floor_div(shape[1], 3) * 2;
  }
  expect_multiple("rows", shape[1], 2);
  expect_multiple("columns", shape[2], 2);
  for (int input = 1; input < context.input_count(); ++input) {
    expect_shape(context, input, {shape[0], floor_div(shape[1], 2), floor_div(shape[2], 2), planes == 2 ? 2 : 1});
  }
  shape[3] = 3;
  context.set_shape(0, shape);
}

template <class T>
T to_level(float value) {
  return static_cast<T>(std::clamp(std::is_integral_v<T> ? std::nearbyint(value) : value, 0.0F, 255.0F));
}

template <class T>
void convert_color(Chroma chroma, Order order, const KernelContext& context) {
  const Shape& shape = context.output(0).shape;
  const int64_t height = shape[1];
  const int64_t width = shape[2];
  const int64_t step = chroma == Chroma::interleaved ? 2 : 1;
  context.parallel_ranges(shape[0] * height, 16 * width, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const auto image_in = [&](int input) {
        return context.input(input).as<T>() + row / height * element_count(context.input(input).shape, 1);
      };
      const T* luma = image_in(0) + row % height * width;
      const T* u = context.input_count() > 1 ? image_in(1) : image_in(0) + height * width;
      const T* v =
          context.input_count() > 2 ? image_in(2) : u + (chroma == Chroma::interleaved ? 1 : height * width / 4);
      T* pixel = context.output(0).as<T>() + row * width * 3;
      for (int64_t x = 0; x < width; ++x, pixel += 3) {
        // ITU-R BT.601 with its studio range, in the specification's rounding.
        const int64_t at = (row % height / 2 * (width / 2) + x / 2) * step;
        const float y = 1.164F * (static_cast<float>(luma[x]) - 16);
        const float blue = static_cast<float>(u[at]) - 128;
        const float red = static_cast<float>(v[at]) - 128;
        pixel[order == Order::rgb ? 0 : 2] = to_level<T>(y + 1.596F * red);
        pixel[1] = to_level<T>(y - 0.391F * blue - 0.813F * red);
        pixel[order == Order::rgb ? 2 : 0] = to_level<T>(y + 2.018F * blue);
      }
    }
  });
}

template <Chroma kChroma, Order kOrder>
struct ColorConversion : Op {
  static void infer(const Attributes& /*attributes*/, ShapeContext& context) { infer_color(kChroma, context); }

  template <class T>
  static void run(const Attributes& /*attributes*/, const KernelContext& context) {
    convert_color<T>(kChroma, kOrder, context);
  }
};

}  // namespace

OVTRIM_DEFINE_OP(NV12toRGB, NUMERIC, ColorConversion<Chroma::interleaved, Order::rgb>);
OVTRIM_DEFINE_OP(NV12toBGR, NUMERIC, ColorConversion<Chroma::interleaved, Order::bgr>);
OVTRIM_DEFINE_OP(I420toRGB, NUMERIC, ColorConversion<Chroma::planar, Order::rgb>);
OVTRIM_DEFINE_OP(I420toBGR, NUMERIC, ColorConversion<Chroma::planar, Order::bgr>);

}  // namespace ovtrim
