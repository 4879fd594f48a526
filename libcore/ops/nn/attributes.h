// The attributes that passes and plugins read. A default-constructed struct suits the newest version of its op.
#pragma once

#include "libcore/base/element_type.h"
#include "libcore/base/shape.h"

namespace ovtrim {

enum class AutoPad : int32_t { explicit_pads, same_upper, same_lower, valid };
enum class WindowRounding : int32_t { floor, ceil, ceil_torch };

// Lists have an item for each spatial axis; an empty one means ones for steps and zeros for pads.
// The pads count only with AutoPad::explicit_pads: ask window_padding() in window.h.
struct WindowAttributes {
  Shape strides;
  Shape dilations;
  Shape pads_begin;
  Shape pads_end;
  AutoPad auto_pad = AutoPad::explicit_pads;
  WindowRounding rounding = WindowRounding::floor;  // always floor for convolutions

  int64_t stride(int axis) const { return axis < strides.size() ? strides[axis] : 1; }
  int64_t dilation(int axis) const { return axis < dilations.size() ? dilations[axis] : 1; }
};

// Convolution has weights [out, in, taps...], and GroupConvolution [groups, out / groups, in / groups, taps...].
using ConvolutionAttributes = WindowAttributes;

// ConvolutionBackpropData has weights [in, out, taps...], and GroupConvolutionBackpropData
// [groups, in / groups, out / groups, taps...]. An optional third input gives the output's spatial sizes.
struct TransposedConvolutionAttributes {
  WindowAttributes window;
  Shape output_padding;
};

// MaxPool and AvgPool.
struct PoolAttributes {
  WindowAttributes window;
  Shape kernel;
  // MaxPool's second output counts elements from this axis on.
  int64_t axis = 0;
  ElementType index_type = ElementType::i64;
  bool has_indices = true;  // MaxPool-1 has one output
  // For AvgPool; ask divides_by_kernel() in window.h.
  bool exclude_pad = true;
  uint8_t unused[5]{};
};

// Softmax and LogSoftmax. The axis may be negative.
struct SoftmaxAttributes {
  int64_t axis = 0;
};

enum class MvnEpsMode : uint8_t { inside_sqrt, outside_sqrt };

// MVN-6 reads its axes from input 1. MVN-2 has one input, and reduces from axis 1 (across_channels) or 2 to the last.
struct MvnAttributes {
  float eps = 1e-9F;
  MvnEpsMode eps_mode = MvnEpsMode::inside_sqrt;
  bool normalize_variance = true;
  bool across_channels = false;
  bool has_axes_input = true;
};

// The inputs are data, scale and bias.
struct GroupNormalizationAttributes {
  int64_t num_groups = 1;
  double epsilon = 0;
};

// The inputs are data, gamma, beta, mean and variance, except that version 1 begins with gamma, beta, data.
struct BatchNormAttributes {
  double epsilon = 0;
  int64_t data_input = 0;

  int gamma_input() const { return data_input == 0 ? 1 : 0; }
  int beta_input() const { return gamma_input() + 1; }
};

enum class NormEpsMode : int32_t { add, max };

// Input 1 holds the axes.
struct NormalizeL2Attributes {
  float eps = 0;
  NormEpsMode eps_mode = NormEpsMode::add;
};

// ScaledDotProductAttention. The inputs are query, key, value and optionally mask, scale and sink. The mask is ignored
// if `causal` is set or if it is a scalar.
struct AttentionAttributes {
  bool causal = false;
};

}  // namespace ovtrim
