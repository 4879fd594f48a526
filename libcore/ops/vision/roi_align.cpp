// ROIAlign, ROIAlignRotated and ExperimentalDetectronROIFeatureExtractor, which pool bilinear samples of regions.
#include <cmath>

#include "libcore/ops/nn/bilinear.h"
#include "libcore/ops/nn/common.h"
#include "libcore/ops/op.h"
#include "libcore/ops/vision/candidates.h"

namespace ovtrim {
namespace {

enum class Pooling : uint8_t { average, max };

// A rectangle in an image of a feature map. It is given in a frame that is turned by `angle` about the origin's place.
struct Region {
  const Tensor* features = nullptr;  // null for a region that yields zeros
  int64_t image = 0;
  float left = 0;
  float top = 0;
  float width = 0;
  float height = 0;
  float origin_x = 0;
  float origin_y = 0;
  float angle = 0;
};

// A region's bins along one axis, and the samples in each.
struct Sampling {
  Sampling(float start, float length, int64_t bins, int64_t ratio)
      : first(start), bin(length / static_cast<float>(bins)) {
    constexpr float kMostSamples = 4096;
    const float wanted = ratio > 0 ? static_cast<float>(ratio) : std::max(0.0F, std::ceil(bin));
    OVTRIM_CHECK(wanted <= kMostSamples, "a bin would take %g samples across; the limit is %g", wanted, kMostSamples);
    count = static_cast<int64_t>(wanted);
  }

  float at(int64_t index, int64_t sample) const {
    return first + static_cast<float>(index) * bin +
           bin / static_cast<float>(count) * (static_cast<float>(sample) + 0.5F);
  }

  float first;
  float bin;
  int64_t count;
};

// `pooled` is [channels, rows, columns] of `shape`, and holds zeros.
void pool_region(const Region& region, int64_t ratio, Pooling pooling, const Shape& shape, float* pooled) {
  const Shape& source = region.features->shape;
  OVTRIM_CHECK(region.image >= 0 && region.image < source[0], "a region is in image %ld of %ld", region.image,
               source[0]);
  const int64_t plane = source[2] * source[3];
  const int64_t bins = shape[2] * shape[3];
  const float* image = region.features->as<float>() + region.image * source[1] * plane;
  const Sampling rows(region.top, region.height, shape[2], ratio);
  const Sampling columns(region.left, region.width, shape[3], ratio);
  const int64_t samples = rows.count * columns.count;
  const float cos = std::cos(region.angle);
  const float sin = std::sin(region.angle);
  for (int64_t i = 0; i < bins * samples; ++i) {
    const int64_t bin = i / samples;
    const float down = rows.at(bin / shape[3], i % samples / columns.count);
    const float across = columns.at(bin % shape[3], i % columns.count);
    const float y = down * cos - across * sin + region.origin_y;
    const float x = down * sin + across * cos + region.origin_x;
    if (y < -1 || y > static_cast<float>(source[2]) || x < -1 || x > static_cast<float>(source[3])) continue;
    const Bilinear point = Bilinear::clamped(y, x, source[2], source[3]);
    const float share = 1 / static_cast<float>(samples);
    for (int64_t channel = 0; channel < shape[1]; ++channel) {
      const float value = point.of(image + channel * plane);
      float& result = pooled[channel * bins + bin];
      result = pooling == Pooling::max ? std::max(result, value) : result + value * share;
    }
  }
}

void pool_regions(const KernelContext& context, int64_t ratio, Pooling pooling,
                  FunctionRef<Region(int64_t)> region_at) {
  const Tensor& output = context.output(0);
  const int64_t size = element_count(output.shape, 1);
  context.threads.parallel_for(output.shape[0], [&](int64_t index, int) {
    float* pooled = output.as<float>() + index * size;
    std::fill_n(pooled, size, 0.0F);
    const Region region = region_at(index);
    if (region.features) pool_region(region, ratio, pooling, output.shape, pooled);
  });
}

// The box's corners go to (corner + before) * scale + after.
Region upright_region(const Tensor& features, int64_t image, const Box& box, float before, float scale, float after,
                      float least_size) {
  const auto scaled = [&](float corner) { return (corner + before) * scale + after; };
  return {&features,
          image,
          scaled(box.left),
          scaled(box.top),
          std::max(scaled(box.right) - scaled(box.left), least_size),
          std::max(scaled(box.bottom) - scaled(box.top), least_size)};
}

// The inputs are features, regions and the image of each region.
struct RoiAlignBase : Op {
  enum class Alignment : uint8_t { asymmetric, half_pixel_for_nn, half_pixel };

  struct Attributes {
    int64_t pooled_h = 0;
    int64_t pooled_w = 0;
    int64_t sampling_ratio = 0;
    float spatial_scale = 1;
    Pooling mode = Pooling::average;
    Alignment aligned_mode = Alignment::asymmetric;
    bool clockwise_mode = false;
  };

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("pooled_h", attributes.pooled_h);
    visit("pooled_w", attributes.pooled_w);
    visit("sampling_ratio", attributes.sampling_ratio);
    visit("spatial_scale", attributes.spatial_scale);
  }

  static void infer_shape(const Attributes& attributes, ShapeContext& context, int64_t region_size) {
    expect_positive("pooled_h", attributes.pooled_h);
    expect_positive("pooled_w", attributes.pooled_w);
    const Dim regions = expect_shape(context, 1, {Dim::dynamic(), region_size})[0];
    context.set_shape(0, {expect_shape(context, 2, {regions})[0], expect_shape(context, 0, PartialShape::dynamic(4))[1],
                          attributes.pooled_h, attributes.pooled_w});
  }
};

struct RoiAlign : RoiAlignBase {
  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    RoiAlignBase::bind(attributes, visit);
    visit("mode", attributes.mode, {"avg", "max"});
    if (visit.version() >= 9)
      visit("aligned_mode", attributes.aligned_mode, {"asymmetric", "half_pixel_for_nn", "half_pixel"});
  }

  static void infer(const Attributes& attributes, ShapeContext& context) { infer_shape(attributes, context, 4); }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const bool aligned = attributes.aligned_mode != Alignment::asymmetric;
    const float before = attributes.aligned_mode == Alignment::half_pixel ? 0.5F : 0;
    pool_regions(context, attributes.sampling_ratio, attributes.mode, [&](int64_t index) {
      const int64_t image = context.input(2).integer(index);
      if (image == -1) return Region();  // the padding of a list of proposals
      return upright_region(context.input(0), image, Box::at(context.input(1).as<T>() + 4 * index), before,
                            attributes.spatial_scale, aligned ? -0.5F : 0, aligned ? -INFINITY : 1);
    });
  }
};

struct RoiAlignRotated : RoiAlignBase {
  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    RoiAlignBase::bind(attributes, visit);
    visit("clockwise_mode", attributes.clockwise_mode);
  }

  static void infer(const Attributes& attributes, ShapeContext& context) { infer_shape(attributes, context, 5); }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    pool_regions(context, attributes.sampling_ratio, Pooling::average, [&](int64_t index) {
      const T* box = context.input(1).as<T>() + 5 * index;
      const T scale = attributes.spatial_scale;
      return Region{.features = &context.input(0),
                    .image = context.input(2).integer(index),
                    .left = -box[2] * scale / 2,
                    .top = -box[3] * scale / 2,
                    .width = box[2] * scale,
                    .height = box[3] * scale,
                    .origin_x = box[0] * scale - 0.5F,
                    .origin_y = box[1] * scale - 0.5F,
                    .angle = attributes.clockwise_mode ? -box[4] : box[4]};
    });
  }
};

// The inputs are regions and the levels of a feature pyramid. The second output repeats the regions.
struct RoiFeatureExtractor : Op {
  struct Attributes {
    int64_t output_size = 0;
    int64_t sampling_ratio = 0;
    Shape pyramid_scales;
    bool aligned = false;
  };

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("output_size", attributes.output_size);
    visit("sampling_ratio", attributes.sampling_ratio);
    visit("pyramid_scales", attributes.pyramid_scales);
    visit("aligned", attributes.aligned);
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    context.set_output_count(2);
    expect_positive("output_size", attributes.output_size);
    const Dim any = Dim::dynamic();
    const PartialShape regions = expect_shape(context, 0, {any, 4});
    Dim channels = expect_shape(context, 1, {1, any, any, any})[1];
    for (int input = 1; input < context.input_count(); ++input) {
      OVTRIM_CHECK(input <= attributes.pyramid_scales.size(), "pyramid_scales needs an item for each level");
      channels = expect_shape(context, input, {1, channels, any, any})[1];
    }
    context.set_shape(0, {regions[0], channels, attributes.output_size, attributes.output_size});
    context.set_shape(1, regions);
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const T* boxes = context.input(0).as<T>();
    pool_regions(context, attributes.sampling_ratio, Pooling::average, [&](int64_t index) {
      const Box box = Box::at(boxes + 4 * index);
      if (!(box.area() > 0)) return Region();
      // The rule of feature pyramid networks: a side of 224 pixels goes to level 2, and each doubling one further.
      const T ideal = std::log2(std::sqrt(box.area()) / 224 + 1e-6F) + 2;
      const int level = static_cast<int>(std::clamp<T>(ideal, 0, static_cast<T>(context.input_count() - 2)));
      return upright_region(context.input(1 + level), 0, box, 0, 1 / static_cast<T>(attributes.pyramid_scales[level]),
                            attributes.aligned ? -0.5F : 0, 1);
    });
    std::copy_n(boxes, context.input(0).size(), context.output(1).as<T>());
  }
};

}  // namespace

OVTRIM_DEFINE_OP(ROIAlign, REAL, RoiAlign);
OVTRIM_DEFINE_OP(ROIAlignRotated, REAL, RoiAlignRotated);
OVTRIM_DEFINE_OP(ExperimentalDetectronROIFeatureExtractor, REAL, RoiFeatureExtractor);

}  // namespace ovtrim
