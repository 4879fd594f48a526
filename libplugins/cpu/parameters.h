// What lowering tells the tuned kernels. All of it is stored in .ovt files, so none of it has padding.
//
// Tuned kernels see a tensor as rows along its last axis, which for images is the channel. Tensors are f32, or u8
// "levels": the output of a FakeQuantize before it is scaled back.
#pragma once

#include "libcore/ops/nn/attributes.h"
#include "libcore/ops/sequence/attributes.h"

namespace ovtrim::cpu {

// Weights are packed in panels of this many output columns, [panel][depth][column], on every instruction set.
constexpr int kPanelColumns = 16;

// One element-wise step on x. `a` and `b` are constants, for all columns or for each; `y` is an operand tensor.
struct Link {
  enum Kind : uint8_t {
    kAffine,     // x * a + b
    kClamp,      // min(max(x, a), b)
    kPrelu,      // x < 0 ? x * a : x
    kQuantize,   // round(clamp(x * a + b, 0, alpha))
    kAdd,        // x + y
    kAddAffine,  // x + (y * a + b)
    kMultiply,
    kSubtract,
    kSubtractFrom,
    kDivide,
    kDivideInto,
    kMinimum,
    kMaximum,
    kFirstUnary,
    kSigmoid = kFirstUnary,
    kTanh,
    kSwish,  // alpha is its beta
    kGeluErf,
    kGeluTanh,
    kHswish,
    kMish,
    kElu,
    kExp,
    kSqrt,
    kAbs,
    kSquare,
  };
  Kind kind = kAffine;
  uint8_t operand = 0;
  uint16_t per_column = 0;
  float alpha = 0;
  uint32_t a = 0, b = 0;  // offsets into the chain's constants
};

struct Chain {
  static constexpr int kMaxLinks = 10;
  static constexpr int kMaxOperands = 3;

  InlineVector<Link, kMaxLinks> links;
  // The step's input that holds the constants, each run of them padded by a panel. The operands follow it.
  int32_t first_input = 0;
  int32_t operand_count = 0;
};

// A window over at most two spatial axes. With one, the image is a column; with none, the tensor is any stack of rows.
struct Window {
  int32_t rank = 0;
  int32_t kernel[2] = {1, 1};
  int32_t strides[2] = {1, 1};
  int32_t dilations[2] = {1, 1};
  int32_t pads_begin[2] = {};
  int32_t pads_end[2] = {};
  AutoPad auto_pad = AutoPad::explicit_pads;
  WindowRounding rounding = WindowRounding::floor;
  int32_t unused = 0;

  int64_t taps() const { return int64_t{kernel[0]} * kernel[1]; }
};

// A panel holds `depth` rows of 16 items. For 8- and 4-bit codes there follow, for each group of rows, 16 scales and
// 16 zero points: a weight is (code - zero) * scale. 4-bit codes of two rows share a byte, the first in its low half.
// For integer products a row is one 32-bit word a column: four i8 or two i16 weights.
struct WeightLayout {
  int64_t depth = 0;
  int64_t panel_bytes = 0;
  int64_t scales_offset = 0;
  int32_t group_rows = 0;
  int32_t scales_are_f16 = 0;
};

enum class Method : uint8_t {
  f32,
  int8,       // on levels; the chain scales the sums back
  i16,        // rows are quantised as they come; the chain applies the weights' scales
  depthwise,  // the weights are f32 [tap][channel, padded to panels]
};

// The largest norm of two i16 vectors whose product fits 32 bits, less what rounding `depth` items may add to it.
inline float i16_norm_limit(int64_t depth) { return 46300 - __builtin_sqrtf(static_cast<float>(depth)); }

// Input channels up to `end` share a scale, which is given relative to the first segment's. The weights follow suit.
struct Segment {
  int32_t end = 0;
  float scale = 1;
};

// A layer's i16 sums are scaled by their row's step and then by their column's. This factor moves from the first to the
// second, so that what lies between them is no larger than the row's norm, and does not overflow before the result.
constexpr float kI16ColumnScale = 1 << 16;

// A MatMul with constant weights, or a convolution.
struct LayerParameters {
  Window window;
  WeightLayout weights;
  int32_t weights_input = 1;
  int32_t input_channels = 0;
  int32_t output_channels = 0;
  int32_t groups = 1;
  uint32_t bias = 0;  // an offset into the chain's constants; f32 sums start from it
  Method method = Method::f32;
  uint8_t joins_taps = 0;             // a row of the window is one run of input, and is padded to whole words as one
  uint8_t padding_level = 0;          // the level that stands for zero
  uint8_t takes_maximum = 0;          // a depthwise layer without weights: a MaxPool
  int64_t has_gaps = 0;               // weights of -0, which stand for taps that are not in the window
  InlineVector<Segment, 4> segments;  // of an int8 layer whose input channels have several scales
  Link dequantize;                    // for a depthwise layer on levels
  Chain chain;
};

// Layers that run band by band, so that what passes between them stays in the cache.
struct StackParameters {
  static constexpr int kMaxLayers = 4;
  InlineVector<LayerParameters, kMaxLayers> layers;
};

struct PoolParameters {
  Window window;
  int32_t averages = 0;
  int32_t excludes_padding = 0;
};

struct NormalizeParameters {
  // 0 normalises each row. Otherwise each of that many groups of columns is normalised, over all axes but the first.
  int32_t groups = 0;
  float eps = 0;
  MvnEpsMode eps_mode = MvnEpsMode::inside_sqrt;
  bool normalize_variance = true;
  uint8_t unused[6] = {};
  Chain chain;

  float scale_for(float variance) const {
    if (!normalize_variance) return 1;
    return 1 /
           (eps_mode == MvnEpsMode::inside_sqrt ? __builtin_sqrtf(variance + eps) : __builtin_sqrtf(variance) + eps);
  }
};

// The mean over the axes from `first_axis` up to the last, which is kept.
struct MeanParameters {
  int32_t first_axis = 0;
  int32_t keep_dims = 0;
  Chain chain;
};

// For query, key, value and output: whether the axes are [batch, position, head, size] and not head before position.
struct AttentionParameters {
  bool heads_inside[4] = {};
  bool causal = false;
  bool has_mask = false;
  bool has_scale = false;
  bool unused = false;
  float scale = 0;
};

// The steps of an LSTM or GRU. Inputs: the product with x for all steps and directions, the states, the lengths of a
// sequence, the packed recurrence weights and, for a GRU that is linear before its reset, its last bias.
// Each gate is padded to whole panels.
struct RecurrentParameters {
  WeightLayout weights;
  int32_t hidden_size = 0;
  int32_t gates = 0;
  RecurrentDirection direction = RecurrentDirection::forward;
  bool is_sequence = false;
  bool linear_before_reset = false;
  uint8_t unused[5] = {};

  int state_count() const { return gates == 4 ? 2 : 1; }
  int directions() const { return direction == RecurrentDirection::bidirectional ? 2 : 1; }
};

// A MatMul of two computed tensors.
struct MatMulParameters {
  int64_t transposes_right = 0;
  Chain chain;
};

struct TransposeParameters {
  Shape order;
};

// Spreads the columns of [batch, y, x, (phase y, phase x, channel)] over the pixels of a transposed convolution.
struct InterleaveParameters {
  TransposedConvolutionAttributes attributes;
  Window window;
  int32_t added[2] = {};  // how much larger the phases are than the input
  Chain chain;
};

// Rows of a table that is packed as the weights of a MatMul, where they are columns.
struct LookupParameters {
  WeightLayout weights;
  int64_t rows = 0;
};

}  // namespace ovtrim::cpu
