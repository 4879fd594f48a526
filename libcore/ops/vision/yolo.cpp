// RegionYolo and ReorgYolo, from the Darknet framework.
#include <cmath>
#include <cstring>

#include "libcore/ops/nn/common.h"
#include "libcore/ops/nn/softmax.h"
#include "libcore/ops/op.h"

namespace ovtrim {
namespace {

// Each region has planes for its coordinates, its objectness and its classes.
struct RegionYolo : Op {
  struct Attributes {
    InlineVector<float, 64> anchors;  // for whoever decodes the output
    InlineVector<int64_t, 32> mask;
    int64_t axis = 0;
    int64_t end_axis = 0;
    int64_t coords = 0;
    int64_t classes = 0;
    int64_t num = 0;
    bool do_softmax = false;

    int64_t regions() const { return do_softmax ? num : mask.size(); }
  };

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("anchors", attributes.anchors);
    visit("axis", attributes.axis);
    visit("coords", attributes.coords);
    visit("classes", attributes.classes);
    visit("end_axis", attributes.end_axis);
    visit("num", attributes.num);
    visit("do_softmax", attributes.do_softmax);
    visit("mask", attributes.mask);
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    OVTRIM_CHECK(attributes.coords >= 2 && attributes.classes >= 0, "coords must be 2 or more, and classes 0 or more");
    const Dim any = Dim::dynamic();
    const Dim channels = (Dim(attributes.coords) + 1 + attributes.classes) * attributes.regions();
    PartialShape shape = expect_shape(context, 0, {any, channels, any, any});
    if (attributes.do_softmax) {
      const int first = normalize_axis(attributes.axis, 4);
      const int last = normalize_axis(attributes.end_axis, 4);
      OVTRIM_CHECK(first <= last, "axis comes after end_axis");
      shape[first] = element_count(shape, first, last + 1);
      for (int axis = last; axis > first; --axis) shape.erase(axis);
    }
    context.set_shape(0, shape);
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const Tensor& data = context.input(0);
    const int64_t plane = element_count(data.shape, 2);
    const int64_t planes = attributes.coords + 1 + attributes.classes;
    const T* source = data.as<T>();
    T* target = context.output(0).as<T>();
    context.parallel_ranges(data.size() / plane, 16 * plane, [&](int64_t begin, int64_t end) {
      for (int64_t index = begin; index < end; ++index) {
        const int64_t entry = index % planes;
        const bool is_size = entry >= 2 && entry < attributes.coords;
        if (attributes.do_softmax && entry > attributes.coords + 1) continue;
        for (int64_t i = index * plane; i < (index + 1) * plane; ++i) {
          if (attributes.do_softmax && entry > attributes.coords) {
            softmax(source + i, target + i, attributes.classes, plane);
          } else {
            target[i] = is_size ? source[i] : 1 / (1 + std::exp(-source[i]));
          }
        }
      }
    });
  }
};

struct ReorgYolo : Op {
  struct Attributes {
    Shape stride;  // the first item counts
  };

  static void bind(Attributes& attributes, AttributeVisitor& visit) { visit("stride", attributes.stride); }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    const int64_t stride = attributes.stride[0];
    expect_positive("stride", stride);
    const PartialShape& data = context.shape(0, 4, 4);
    expect_multiple("channels", data[1], stride * stride);
    expect_multiple("rows", data[2], stride);
    expect_multiple("columns", data[3], stride);
    context.set_shape(0, {data[0], data[1] * stride * stride, floor_div(data[2], stride), floor_div(data[3], stride)});
  }

  // Darknet reads the data as if it had fewer, larger planes, and takes every stride-th element of those.
  static void run(const Attributes& attributes, const KernelContext& context) {
    const Tensor& data = context.input(0);
    const int64_t stride = attributes.stride[0];
    const int64_t channels = data.shape[1] / (stride * stride);
    const int64_t height = data.shape[2];
    const int64_t width = data.shape[3];
    const int64_t bytes = bytes_of(data.type, 1);
    std::byte* target = context.output(0).raw();
    for (int64_t plane = 0; plane < data.shape[0] * data.shape[1]; ++plane) {
      const int64_t phase = plane % data.shape[1] / channels;
      const int64_t large_plane = plane / data.shape[1] * channels + plane % channels;
      for (int64_t y = 0; y < height; ++y) {
        const int64_t first = ((large_plane * height + y) * stride + phase / stride) * width * stride + phase % stride;
        for (int64_t x = 0; x < width; ++x, target += bytes)
          std::memcpy(target, data.raw() + (first + x * stride) * bytes, bytes);
      }
    }
  }
};

}  // namespace

OVTRIM_DEFINE_OP(RegionYolo, REAL, RegionYolo);
OVTRIM_DEFINE_OP(ReorgYolo, ANY, ReorgYolo);

}  // namespace ovtrim
