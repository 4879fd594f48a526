// ROIPooling and its position-sensitive kin. The inputs are features, and regions as rows of an image and a box.
#include <cmath>

#include "libcore/ops/nn/bilinear.h"
#include "libcore/ops/nn/common.h"
#include "libcore/ops/nn/window.h"
#include "libcore/ops/op.h"

namespace ovtrim {
namespace {

constexpr int64_t kRegionSize = 5;

// One axis of one bin of a region.
struct BinAxis {
  float low;  // of the region
  float high;
  int64_t index;
  int64_t bins;
  int64_t size;  // of the features

  float last() const { return static_cast<float>(size - 1); }
  // How far bin `index + step` begins from the start of a region of this length.
  float edge(float length, int step = 0) const {
    return static_cast<float>(index + step) * (length / static_cast<float>(bins));
  }
  // The elements that the interval touches.
  IndexRange covering(float begin, float end) const {
    const auto inside = [&](float at) {
      return static_cast<int64_t>(std::max(0.0F, std::min(at, static_cast<float>(size))));
    };
    return {inside(std::floor(begin)), inside(std::ceil(end))};
  }
  // Bins as points that are spread from one end of a normalised interval to the other.
  float spread(float begin, float end) const {
    if (bins == 1) return (begin + end) / 2 * last();
    if (index == bins - 1) return end * last();
    return static_cast<float>(index) * ((end - begin) * last() / static_cast<float>(bins - 1)) + begin * last();
  }
};

// One element of the output.
struct Bin {
  const float* image;
  int64_t region;
  int64_t channel;
  BinAxis y;
  BinAxis x;

  const float* plane(int64_t index) const { return image + index * y.size * x.size; }
  // In position-sensitive pooling each bin has a plane of its own.
  const float* own_plane() const { return plane((channel * y.bins + y.index) * x.bins + x.index); }
  float sample(const float* from, float row, float column) const {
    return Bilinear::clamped(row, column, y.size, x.size).of(from);
  }
};

// A list of proposals ends at the first region of image -1; from there on the output is zero.
void pool_bins(const KernelContext& context, FunctionRef<float(const Bin&)> pool) {
  const Shape& source = context.input(0).shape;
  const Tensor& output = context.output(0);
  const Shape& shape = output.shape;
  const float* regions = context.input(1).as<float>();
  int64_t count = 0;
  for (; count < shape[0] && regions[count * kRegionSize] != -1; ++count) {
    const float image = regions[count * kRegionSize];
    OVTRIM_CHECK(image >= 0 && image < static_cast<float>(source[0]), "a region is in image %g of %ld", image,
                 source[0]);
  }
  const int64_t size = element_count(shape, 1);
  std::fill(output.as<float>() + count * size, output.as<float>() + output.size(), 0.0F);
  context.threads.parallel_for(count, [&](int64_t region, int) {
    const float* row = regions + region * kRegionSize;
    const float* image = context.input(0).as<float>() + static_cast<int64_t>(row[0]) * element_count(source, 1);
    Bin bin{image, region, 0, {row[2], row[4], 0, shape[2], source[2]}, {row[1], row[3], 0, shape[3], source[3]}};
    float* target = output.as<float>() + region * size;
    for (; bin.channel < shape[1]; ++bin.channel) {
      for (bin.y.index = 0; bin.y.index < shape[2]; ++bin.y.index) {
        for (bin.x.index = 0; bin.x.index < shape[3]; ++bin.x.index) *target++ = pool(bin);
      }
    }
  });
}

Dim region_count(const ShapeContext& context) { return expect_shape(context, 1, {Dim::dynamic(), kRegionSize})[0]; }

struct RoiPooling : Op {
  enum class Method : int32_t { max, bilinear };

  struct Attributes {
    Shape output_size;
    float spatial_scale = 0;
    Method method = Method::max;
  };

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    // Files have either spelling, or both.
    visit("output_size", attributes.output_size);
    attributes.output_size.resize(2);
    visit("pooled_h", attributes.output_size[0]);
    visit("pooled_w", attributes.output_size[1]);
    visit("spatial_scale", attributes.spatial_scale);
    visit("method", attributes.method, {"max", "bilinear"});
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    expect_positive("pooled_h", attributes.output_size[0]);
    expect_positive("pooled_w", attributes.output_size[1]);
    context.set_shape(
        0, {region_count(context), context.shape(0, 4, 4)[1], attributes.output_size[0], attributes.output_size[1]});
  }

  static float largest_in(const Bin& bin, float scale) {
    const auto range_of = [&](const BinAxis& axis) {
      const float start = std::round(axis.low * scale);
      const float length = std::max(std::round(axis.high * scale) - start + 1, 1.0F);
      return axis.covering(start + std::floor(axis.edge(length)), start + std::ceil(axis.edge(length, 1)));
    };
    const IndexRange rows = range_of(bin.y);
    const IndexRange columns = range_of(bin.x);
    float largest = rows.size() > 0 && columns.size() > 0 ? -INFINITY : 0;
    for (int64_t y = rows.begin; y < rows.end; ++y) {
      const float* row = bin.plane(bin.channel) + y * bin.x.size;
      for (int64_t x = columns.begin; x < columns.end; ++x) largest = std::max(largest, row[x]);
    }
    return largest;
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    pool_bins(context, [&](const Bin& bin) {
      if (attributes.method == Method::max) return largest_in(bin, attributes.spatial_scale);
      const T y = bin.y.spread(bin.y.low, bin.y.high);
      const T x = bin.x.spread(bin.x.low, bin.x.high);
      return y < 0 || y > bin.y.last() || x < 0 || x > bin.x.last() ? 0 : bin.sample(bin.plane(bin.channel), y, x);
    });
  }
};

struct PositionSensitive : Op {
  enum class Mode : int32_t { average, bilinear, bilinear_deformable };

  struct Attributes {
    int64_t output_dim = 0;
    int64_t group_size = 1;
    int64_t spatial_bins_x = 1;
    int64_t spatial_bins_y = 1;
    int64_t part_size = 1;
    float spatial_scale = 0;
    float trans_std = 1;
    Mode mode = Mode::average;
  };

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("output_dim", attributes.output_dim);
    visit("group_size", attributes.group_size);
    visit("spatial_scale", attributes.spatial_scale);
    visit("mode", attributes.mode, {"average", "bilinear", "bilinear_deformable"});
    visit("spatial_bins_x", attributes.spatial_bins_x);
    visit("spatial_bins_y", attributes.spatial_bins_y);
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    expect_positive("output_dim", attributes.output_dim);
    expect_positive("group_size", attributes.group_size);
    if (attributes.mode != Mode::average) {
      for (const int64_t bins : {attributes.spatial_bins_x, attributes.spatial_bins_y}) {
        OVTRIM_CHECK(bins > 0 && bins <= 4096, "spatial_bins_x and spatial_bins_y must be from 1 to 4096");
      }
    }
    const Dim planes = attributes.mode == Mode::bilinear ? Dim(attributes.spatial_bins_x) * attributes.spatial_bins_y
                                                         : Dim(attributes.group_size) * attributes.group_size;
    const Dim any = Dim::dynamic();
    expect_shape(context, 0, {any, planes * attributes.output_dim, any, any});
    context.set_shape(0, {region_count(context), attributes.output_dim, attributes.group_size, attributes.group_size});
  }

  // Of a region in whole pixels, on the features.
  static float start_of(const BinAxis& axis, float scale) { return std::round(axis.low) * scale; }
  static float length_of(const BinAxis& axis, float scale) {
    return std::max((std::round(axis.high) + 1) * scale - start_of(axis, scale), 0.1F);
  }
};

struct PsRoiPooling : PositionSensitive {
  static float average_in(const Bin& bin, float scale) {
    const auto range_of = [&](const BinAxis& axis) {
      const float start = start_of(axis, scale);
      return axis.covering(start + axis.edge(length_of(axis, scale)), start + axis.edge(length_of(axis, scale), 1));
    };
    const IndexRange rows = range_of(bin.y);
    const IndexRange columns = range_of(bin.x);
    if (rows.size() <= 0 || columns.size() <= 0) return 0;
    float sum = 0;
    for (int64_t y = rows.begin; y < rows.end; ++y) {
      for (int64_t x = columns.begin; x < columns.end; ++x) sum += bin.own_plane()[y * bin.x.size + x];
    }
    return sum / static_cast<float>(rows.size() * columns.size());
  }

  // The region is cut into parts, each with planes of its own; a bin averages one sample of each part.
  static float average_of_parts(const Attributes& attributes, const Bin& bin) {
    const auto point_in = [&](const BinAxis& axis, int64_t part, int64_t parts) {
      const float start = axis.low * attributes.spatial_scale;
      const float step = (axis.high * attributes.spatial_scale - start) / static_cast<float>(parts);
      return axis.spread(start + static_cast<float>(part) * step, start + static_cast<float>(part + 1) * step);
    };
    const int64_t parts = attributes.spatial_bins_x * attributes.spatial_bins_y;
    float sum = 0;
    for (int64_t part = 0; part < parts; ++part) {
      const float y = point_in(bin.y, part / attributes.spatial_bins_x, attributes.spatial_bins_y);
      const float x = point_in(bin.x, part % attributes.spatial_bins_x, attributes.spatial_bins_x);
      if (y < 0 || y > bin.y.last() || x < 0 || x > bin.x.last()) continue;
      sum += bin.sample(bin.plane(part * attributes.output_dim + bin.channel), y, x);
    }
    return sum / static_cast<float>(parts);
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    pool_bins(context, [&](const Bin& bin) {
      return attributes.mode == Mode::bilinear ? average_of_parts(attributes, bin)
                                               : average_in(bin, attributes.spatial_scale);
    });
  }
};

// An optional third input, [regions, 2 * classes, part_size, part_size], shifts the bins.
struct DeformablePsRoiPooling : PositionSensitive {
  struct Attributes : PositionSensitive::Attributes {
    Attributes() { mode = Mode::bilinear_deformable; }
  };

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    PositionSensitive::bind(attributes, visit);
    visit("trans_std", attributes.trans_std);
    visit("part_size", attributes.part_size);
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    OVTRIM_CHECK(attributes.mode == Mode::bilinear_deformable, "mode must be bilinear_deformable");
    PositionSensitive::infer(attributes, context);
    if (context.input_count() < 3) return;
    expect_positive("part_size", attributes.part_size);
    const Dim shifts = expect_shape(
        context, 2, {region_count(context), Dim(2, Dim::kInfinity), attributes.part_size, attributes.part_size})[1];
    expect_multiple("offset channels", shifts, 2);
    if (shifts.is_static()) expect_multiple("output channels", attributes.output_dim, shifts.min / 2);
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const int64_t parts = attributes.part_size;
    const auto shift_of = [&](const Bin& bin, int coordinate) -> T {
      if (context.input_count() < 3) return 0;
      const int64_t classes = context.input(2).shape[1] / 2;
      const int64_t plane = 2 * (bin.region * classes + bin.channel * classes / attributes.output_dim) + coordinate;
      const int64_t row = plane * parts + bin.y.index * parts / bin.y.bins;
      return context.input(2).as<T>()[row * parts + bin.x.index * parts / bin.x.bins] * attributes.trans_std;
    };
    const auto point_in = [&](const BinAxis& axis, T shift, int64_t sample, int64_t samples) {
      const T length = length_of(axis, attributes.spatial_scale);
      const T start = start_of(axis, attributes.spatial_scale) - 0.5F + axis.edge(length) + shift * length;
      return start + static_cast<T>(sample) * (length / static_cast<T>(axis.bins) / static_cast<T>(samples));
    };
    pool_bins(context, [&](const Bin& bin) {
      const T shift_x = shift_of(bin, 0);
      const T shift_y = shift_of(bin, 1);
      T sum = 0;
      T count = 0;
      for (int64_t i = 0; i < attributes.spatial_bins_x * attributes.spatial_bins_y; ++i) {
        const T y = point_in(bin.y, shift_y, i / attributes.spatial_bins_x, attributes.spatial_bins_y);
        const T x = point_in(bin.x, shift_x, i % attributes.spatial_bins_x, attributes.spatial_bins_x);
        if (y < -0.5F || y > bin.y.last() + 0.5F || x < -0.5F || x > bin.x.last() + 0.5F) continue;
        sum += bin.sample(bin.own_plane(), y, x);
        ++count;
      }
      return count > 0 ? sum / count : 0;
    });
  }
};

}  // namespace

OVTRIM_DEFINE_OP(ROIPooling, REAL, RoiPooling);
OVTRIM_DEFINE_OP(PSROIPooling, REAL, PsRoiPooling);
OVTRIM_DEFINE_OP(DeformablePSROIPooling, REAL, DeformablePsRoiPooling);

}  // namespace ovtrim
