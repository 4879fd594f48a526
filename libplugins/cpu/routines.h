// The seam inside the tuned kernels. Drivers (drivers/) split the work and are compiled once; they call the inner loops
// (simd/), which are compiled for each instruction set, through a Routines. Strides here are in bytes.
#pragma once

#include <cmath>

#include "libplugins/cpu/parameters.h"

namespace ovtrim::cpu {

constexpr int64_t kWordBytes = 4;
constexpr int64_t kPanelRowBytes = kPanelColumns * kWordBytes;

struct Rows {
  enum Kind : uint8_t { kReals, kLevels, kRepeated };  // kRepeated has one f32 for all columns of a row

  std::byte* data = nullptr;
  int64_t stride = 0;
  Kind kind = kReals;

  int64_t column_bytes() const { return kind == kReals ? kWordBytes : kind == kLevels ? 1 : 0; }
  std::byte* at(int64_t row, int64_t column = 0) const { return data + row * stride + column * column_bytes(); }
  float* reals(int64_t row, int64_t column = 0) const { return reinterpret_cast<float*>(data + row * stride) + column; }
  Rows from(int64_t row, int64_t column = 0) const { return {at(row, column), stride, kind}; }
  static Rows of(const float* data, int64_t columns) {
    return {reinterpret_cast<std::byte*>(const_cast<float*>(data)), columns * kWordBytes};
  }
};

// A Chain with its tensors.
struct Epilogue {
  const Link* links = nullptr;
  const Link* end = nullptr;
  const float* constants = nullptr;
  Rows operands[Chain::kMaxOperands];
};

// `source` and `target` start at the tile, which lies at first_row and first_column of the operands and constants.
struct Tile {
  Rows source, target;
  int64_t rows = 0, columns = 0;
  int64_t first_row = 0, first_column = 0;
};

// target = clamp(start + left * weights + addend). Each sum is taken in the order of its depth, whatever the tiling.
struct Product {
  // A left row is `run_count` runs of `run_words` words, at the same offsets from each row's pointer.
  const std::byte* const* left = nullptr;
  int64_t rows = 0;
  const int64_t* run_offsets = nullptr;
  int64_t run_count = 1;
  int64_t run_words = 0;

  const std::byte* weights = nullptr;
  int64_t panel_stride = 0;
  int64_t columns = 0;  // a multiple of 8

  Rows target;
  // For f32 products. Without data they count as zero; `start` is readable to the end of its panel.
  Rows start, addend;
  float low = -INFINITY, high = INFINITY;
  // For integer products, which give f32 too: a factor for each row, if any.
  const float* row_scales = nullptr;

  // Weights that are needed next, fetched while the multipliers are busy.
  const std::byte* upcoming = nullptr;
  int64_t upcoming_bytes = 0;
};

// Rows [first_row, first_row + rows) of consecutive panels.
struct WeightBlock {
  const WeightLayout* layout;
  const std::byte* first_panel;
  int64_t panels;
  int64_t first_row, rows;
};

// One output row of a depthwise convolution. The input may be read a few pixels past its end.
struct DepthwiseRow {
  static constexpr int kMaxPixelsAtOnce = 8;

  const std::byte* input;
  int64_t pixel_step;
  const int64_t* tap_offsets;
  int64_t taps;
  const float* weights;  // [tap][channel, padded to panels]
  const float* bias;
  int64_t pixels, channels;  // the channels are a multiple of 8
  Rows target;
  float low, high;
};

// The pixels under one position of a pooling window.
struct PoolWindow {
  Rows first_row;  // its stride leads from tap to tap
  int64_t row_step;
  int64_t height, width, channels;
  std::byte* target;
  bool averages;
  float factor;
};

// The rows of attention scores, or of any softmax along the last axis.
struct SoftmaxRow {
  const float* source;
  float* target;
  int64_t columns;
  float scale = 1;
  const float* bias = nullptr;    // added after the scale
  const uint8_t* keep = nullptr;  // false gives the column the lowest finite score
  bool divides = true;            // otherwise the caller applies the result
};

// Winograd's F(4x4, 3x3).
constexpr int kWinogradOutputs = 4;
constexpr int kWinogradInputs = 6;
constexpr int kWinogradPoints = kWinogradInputs * kWinogradInputs;

// Each kernel fills in only what it calls, so that the linker can drop the rest.
struct Routines {
  void (*finish)(const Epilogue& epilogue, const Tile& tile) = nullptr;
  void (*multiply)(const Product& product) = nullptr;
  // Widens weights to f32 panels of block.rows rows. Null for weights that are multiplied as they are stored.
  void (*decode)(const WeightBlock& block, float* target) = nullptr;
  void (*depthwise)(const DepthwiseRow& row) = nullptr;
  // Rounds one left row of `product`, which is f32, to i16 of at most the given norm, and gives the factor that undoes
  // the scaling. That is NaN for a row that cannot be scaled. A vector past the end of `target` may be overwritten.
  float (*quantize_row)(const Product& product, int64_t row, float norm, int16_t* target) = nullptr;

  // Transforms the 6x6 pixels of a tile. Point `p` goes to target.at(p).
  void (*winograd_input)(const std::byte* const* pixels, int64_t channels, Rows target) = nullptr;
  // Transforms [channel][3][3] weights for one row of six points, each to panels at target.at(point).
  void (*winograd_weights)(const WeightBlock& block, int point_row, Rows target) = nullptr;
  // From points.at(p) to 4x4 pixels, whose rows lie `row_step` apart.
  void (*winograd_output)(Rows points, const float* bias, int64_t columns, Rows pixels, int64_t row_step) = nullptr;

  void (*pool)(const PoolWindow& window) = nullptr;
  void (*normalize_row)(const NormalizeParameters& parameters, const float* row, int64_t columns,
                        float* target) = nullptr;
  // For each column, its mean and the sum of the squared distances from it. Both arrays are padded to panels.
  void (*column_moments)(Rows source, int64_t rows, int64_t columns, float* means, float* squares) = nullptr;
  // Gives 1 over the sum of the exponentials.
  float (*softmax_row)(const SoftmaxRow& row) = nullptr;
  void (*softmax_columns)(Rows source, Rows target, int64_t rows, int64_t columns) = nullptr;
  // target = sum of weights[i] * sources[i]
  void (*blend)(const float* const* sources, const float* weights, int count, int64_t columns, float* target) = nullptr;
  // values = values (link) others, in whole panels.
  void (*apply)(const Link& link, float* values, const float* others, int64_t count) = nullptr;
};

}  // namespace ovtrim::cpu
