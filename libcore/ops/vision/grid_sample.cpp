#include <cmath>

#include "libcore/ops/nn/common.h"
#include "libcore/ops/op.h"
#include "libcore/ops/vision/interpolate.h"

namespace ovtrim {
namespace {

struct GridSample : Op {
  enum class Mode : uint8_t { bilinear, bicubic, nearest };
  enum class Outside : uint8_t { zeros, border, reflection };

  struct Attributes {
    bool align_corners = false;
    Mode mode = Mode::bilinear;
    Outside padding_mode = Outside::zeros;
  };

  // Along one axis.
  struct Taps {
    int count = 0;
    int64_t indices[4];
    float weights[4];
  };

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("align_corners", attributes.align_corners);
    visit("mode", attributes.mode, {"bilinear", "bicubic", "nearest"});
    visit("padding_mode", attributes.padding_mode, {"zeros", "border", "reflection"});
  }

  static void infer(const Attributes& /*attributes*/, ShapeContext& context) {
    const Dim any = Dim::dynamic();
    const PartialShape data = expect_shape(context, 0, PartialShape::dynamic(4));
    const PartialShape grid = expect_shape(context, 1, {data[0], any, any, 2});
    OVTRIM_CHECK(element_count(data, 2).max > 0, "there is nothing to sample");
    context.set_shape(0, {grid[0], data[1], grid[1], grid[2]});
  }

  static int64_t moved_inside(const Attributes& attributes, int64_t index, int64_t size) {
    if (attributes.padding_mode == Outside::border || size == 1) return std::clamp<int64_t>(index, 0, size - 1);
    // The mirrors stand on the outer elements if corners are aligned, and else at their outer edges.
    const int64_t period = 2 * (size - attributes.align_corners);
    index = (index % period + period) % period;
    return index < size ? index : period - index - !attributes.align_corners;
  }

  // `coordinate` runs from -1 to 1 across the axis.
  static Taps taps_at(const Attributes& attributes, float coordinate, int64_t size) {
    constexpr float kFarOutside = 0x1p40F;
    const auto length = static_cast<float>(size);
    float x = attributes.align_corners ? (coordinate + 1) * (length - 1) / 2 : ((coordinate + 1) * length - 1) / 2;
    x = std::min(kFarOutside, std::max(-kFarOutside, x));
    const float below = attributes.mode == Mode::nearest ? std::nearbyint(x) : std::floor(x);
    const int first = attributes.mode == Mode::bicubic ? -1 : 0;
    const int last = attributes.mode == Mode::nearest ? 0 : 1 - first;
    Taps taps;
    for (int i = first; i <= last; ++i) {
      int64_t index = static_cast<int64_t>(below) + i;
      if (index < 0 || index >= size) {
        if (attributes.padding_mode == Outside::zeros) continue;
        index = moved_inside(attributes, index, size);
      }
      const float distance = std::abs(x - below - static_cast<float>(i));
      float weight = 1;
      if (attributes.mode == Mode::bilinear) weight = 1 - distance;
      if (attributes.mode == Mode::bicubic) weight = cubic_weight(distance, -0.75F);
      taps.indices[taps.count] = index;
      taps.weights[taps.count++] = weight;
    }
    return taps;
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const Shape& shape = context.input(0).shape;
    const int64_t points = element_count(context.output(0).shape, 2);
    const T* data = context.input(0).as<T>();
    const T* grid = context.input(1).as<T>();
    T* output = context.output(0).as<T>();
    context.parallel_ranges(shape[0] * points, 32 + 4 * shape[1], [&](int64_t begin, int64_t end) {
      for (int64_t point = begin; point < end; ++point) {
        const Taps columns = taps_at(attributes, grid[2 * point], shape[3]);
        const Taps rows = taps_at(attributes, grid[2 * point + 1], shape[2]);
        const int64_t first_plane = point / points * shape[1];
        T* target = output + first_plane * points + point % points;
        for (int64_t plane = first_plane; plane < first_plane + shape[1]; ++plane, target += points) {
          T sum = 0;
          for (int y = 0; y < rows.count; ++y) {
            const T* row = data + (plane * shape[2] + rows.indices[y]) * shape[3];
            for (int x = 0; x < columns.count; ++x)
              sum += rows.weights[y] * columns.weights[x] * row[columns.indices[x]];
          }
          *target = sum;
        }
      }
    });
  }
};

}  // namespace

OVTRIM_DEFINE_OP(GridSample, REAL, GridSample);

}  // namespace ovtrim
