// Interpolate's geometry, one axis at a time, for the portable kernel and for tuned ones.
#pragma once

#include "libcore/ops/kernel.h"
#include "libcore/ops/vision/attributes.h"

namespace ovtrim {

// Version 1 spells its modes differently: this fills in those of the later versions, and leaves the others alone.
// nearest_source() and linear_source() expect the result.
InterpolateAttributes with_resolved_modes(const InterpolateAttributes& attributes, int rank);

// The output's size along an axis with InterpolateTarget::scales. `input` includes the pads.
Dim scaled_size(Dim input, float scale);
// The whole shape rule. `data` is in the IR's axis order; `context` supplies the inputs after the first.
PartialShape interpolated_shape(const InterpolateAttributes& attributes, const PartialShape& data,
                                const ShapeContext& context);

struct ResizedAxis {
  int64_t input = 0;  // with the pads
  int64_t output = 0;
  // From the scales input, or else output / input.
  float scale = 1;
};

// One item for each axis, in the IR's order, as are the two shapes. `context` supplies the inputs after the first.
InlineVector<ResizedAxis, kMaxRank> resized_axes(const InterpolateAttributes& attributes, const Shape& input,
                                                 const Shape& output, const KernelContext& context);

// Where output `index` lies in the input. It may lie a little outside.
float source_coordinate(const InterpolateAttributes& attributes, const ResizedAxis& axis, int64_t index);

// The input index that InterpolateMode::nearest copies to `index`.
int64_t nearest_source(const InterpolateAttributes& attributes, const ResizedAxis& axis, int64_t index);

// For InterpolateMode::linear_onnx: output[index] = input[first] * first_weight + input[second] * second_weight.
struct LinearSource {
  int64_t first = 0;
  int64_t second = 0;
  float first_weight = 0;
  float second_weight = 0;
};
LinearSource linear_source(const InterpolateAttributes& attributes, const ResizedAxis& axis, int64_t index);

// Keys' cubic convolution kernel, which is zero from a distance of 2 on.
float cubic_weight(float distance, float coefficient);

}  // namespace ovtrim
