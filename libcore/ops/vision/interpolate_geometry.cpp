#include <cmath>

#include "libcore/ops/vision/interpolate.h"

namespace ovtrim {
namespace {

int64_t pad_at(const Shape& pads, int axis) { return axis < pads.size() ? pads[axis] : 0; }

Dim padded_size(const InterpolateAttributes& attributes, int axis, Dim size) {
  return size + pad_at(attributes.pads_begin, axis) + pad_at(attributes.pads_end, axis);
}

// The axes that the items of the target input belong to. `listed` is the axes input, if there is one.
Shape target_axes(const InterpolateAttributes& attributes, int rank, const Tensor* listed) {
  Shape axes;
  const int64_t count = attributes.version == 1 ? attributes.axes.size() : listed ? listed->size() : rank;
  for (int64_t i = 0; i < count; ++i) {
    axes.push_back(normalize_axis(attributes.version == 1 ? attributes.axes[i]
                                  : listed                ? listed->integer(i)
                                                          : i,
                                  rank));
  }
  return axes;
}

}  // namespace

InterpolateAttributes with_resolved_modes(const InterpolateAttributes& attributes, int rank) {
  InterpolateAttributes resolved = attributes;
  if (attributes.version != 1) return resolved;
  const auto is_zero = [](const Shape& pads) { return std::ranges::count(pads, 0) == pads.size(); };
  const bool is_linear = attributes.mode == InterpolateMode::linear || attributes.mode == InterpolateMode::linear_onnx;
  const bool resizes_image = rank == 4 && attributes.axes == Shape{2, 3};
  if (is_linear && rank < 5) resolved.mode = InterpolateMode::linear_onnx;
  resolved.nearest_mode = NearestMode::simple;
  // The specification is silent on coordinates; these are the ones that OpenVINO uses.
  if (attributes.align_corners) {
    resolved.coordinate_mode = CoordinateMode::align_corners;
  } else if (is_linear && !resizes_image && is_zero(attributes.pads_begin) && is_zero(attributes.pads_end)) {
    resolved.coordinate_mode = CoordinateMode::half_pixel;
  } else {
    resolved.coordinate_mode = CoordinateMode::asymmetric;
  }
  return resolved;
}

Dim scaled_size(Dim input, float scale) {
  OVTRIM_CHECK(scale > 0 && scale < 0x1p31F, "a scale is %g, but must be positive and below 2^31", scale);
  if (scale == 1) return input;
  // OpenVINO's margin, by which a scale of 1/3 takes 3 elements to 1 however it was rounded.
  constexpr float kMargin = 1e-6F;
  const auto scaled = [&](int64_t bound) {
    const float size = static_cast<float>(bound) * (scale + kMargin);
    return bound == Dim::kInfinity || size >= 0x1p63F ? Dim::kInfinity : static_cast<int64_t>(size);
  };
  return {scaled(input.min), scaled(input.max)};
}

PartialShape interpolated_shape(const InterpolateAttributes& attributes, const PartialShape& data,
                                const ShapeContext& context) {
  PartialShape shape = data;
  for (int axis = 0; axis < shape.size(); ++axis) {
    for (const int64_t pad : {pad_at(attributes.pads_begin, axis), pad_at(attributes.pads_end, axis)})
      OVTRIM_CHECK(pad >= 0 && pad <= INT32_MAX, "a pad is %ld, but must be from 0 to below 2^31", pad);
    shape[axis] = padded_size(attributes, axis, shape[axis]);
  }
  const bool lists_axes = context.input_count() > attributes.axes_input();
  const Tensor* listed = lists_axes ? context.value(attributes.axes_input()) : nullptr;
  if (lists_axes && !listed) return PartialShape::dynamic(shape.size());
  const Shape axes = target_axes(attributes, shape.size(), listed);
  const int target = attributes.target_input();
  const Dim count = context.has_rank(target) ? element_count(context.shape(target)) : Dim::dynamic();
  OVTRIM_CHECK(count.max >= axes.size(), "input %d needs an element for each of %d axes", target, axes.size());
  const Tensor* values = context.value(target);
  for (int i = 0; i < axes.size(); ++i) {
    Dim& size = shape[axes[i]];
    if (attributes.target == InterpolateTarget::scales) {
      size = values ? scaled_size(size, static_cast<float>(values->real(i))) : Dim::dynamic();
    } else {
      const Dim wanted = count.is_static() ? context.bounds(target)[i] : Dim::dynamic();
      OVTRIM_CHECK(size.max > 0 || wanted.min <= 0, "axis %ld is empty, and cannot be resized", axes[i]);
      size = wanted;
    }
  }
  return shape;
}

InlineVector<ResizedAxis, kMaxRank> resized_axes(const InterpolateAttributes& attributes, const Shape& input,
                                                 const Shape& output, const KernelContext& context) {
  InlineVector<ResizedAxis, kMaxRank> resized;
  for (int axis = 0; axis < input.size(); ++axis) {
    const int64_t padded = padded_size(attributes, axis, input[axis]).min;
    resized.push_back({padded, output[axis], static_cast<float>(output[axis]) / static_cast<float>(padded)});
  }
  if (attributes.target == InterpolateTarget::scales) {
    const bool lists_axes = context.input_count() > attributes.axes_input();
    const Shape axes =
        target_axes(attributes, input.size(), lists_axes ? &context.input(attributes.axes_input()) : nullptr);
    const Tensor& scales = context.input(attributes.target_input());
    for (int i = 0; i < axes.size(); ++i) resized[axes[i]].scale = static_cast<float>(scales.real(i));
  }
  return resized;
}

float source_coordinate(const InterpolateAttributes& attributes, const ResizedAxis& axis, int64_t index) {
  const auto x = static_cast<float>(index);
  if (axis.input == axis.output) return x;
  // A smaller scale would give coordinates that no index holds. They lie far past the input either way.
  const float scale = std::max(axis.scale, x * 0x1p-60F + 0x1p-60F);
  switch (attributes.coordinate_mode) {
    case CoordinateMode::pytorch_half_pixel:
      if (axis.output == 1) return 0;
      [[fallthrough]];
    case CoordinateMode::half_pixel: return (x + 0.5F) / scale - 0.5F;
    case CoordinateMode::asymmetric: return x / scale;
    case CoordinateMode::tf_half_pixel_for_nn: return (x + 0.5F) / scale;
    case CoordinateMode::align_corners: break;
  }
  return axis.output == 1 ? 0 : x * (static_cast<float>(axis.input - 1) / static_cast<float>(axis.output - 1));
}

int64_t nearest_source(const InterpolateAttributes& attributes, const ResizedAxis& axis, int64_t index) {
  const float x = std::max(source_coordinate(attributes, axis, index), 0.0F);
  const auto below = static_cast<int64_t>(x);
  const float fraction = x - static_cast<float>(below);
  bool rounds_up = false;
  switch (attributes.nearest_mode) {
    case NearestMode::round_prefer_floor: rounds_up = fraction > 0.5F; break;
    case NearestMode::round_prefer_ceil: rounds_up = fraction >= 0.5F; break;
    case NearestMode::floor: break;
    case NearestMode::ceil: rounds_up = fraction > 0; break;
    case NearestMode::simple: rounds_up = fraction > 0 && axis.scale < 1; break;
  }
  return std::min(below + rounds_up, axis.input - 1);
}

LinearSource linear_source(const InterpolateAttributes& attributes, const ResizedAxis& axis, int64_t index) {
  const float x = std::max(source_coordinate(attributes, axis, index), 0.0F);
  const auto first = static_cast<int64_t>(x);
  if (first >= axis.input - 1) return {axis.input - 1, axis.input - 1, 0.5F, 0.5F};
  return {first, first + 1, static_cast<float>(first + 1) - x, x - static_cast<float>(first)};
}

float cubic_weight(float distance, float coefficient) {
  const float x = std::abs(distance);
  if (x < 1) return ((coefficient + 2) * x - (coefficient + 3)) * x * x + 1;
  return x < 2 ? (((x - 5) * x + 8) * x - 4) * coefficient : 0;
}

}  // namespace ovtrim
