// The seam inside the tuned kernels. Drivers (drivers/) split the work and are compiled once; they call the inner loops
// (simd/), which are compiled for each instruction set, through a Routines. Strides here are in bytes.
#pragma once

#include <cmath>
#include <span>

#include "libplugins/cpu/parameters.h"

namespace ovtrim {
struct LinearSource;
}

namespace ovtrim::cpu {

constexpr int64_t kWordBytes = 4;
constexpr int64_t kPanelRowBytes = kPanelColumns * kWordBytes;
constexpr int64_t kScratchBytesPerWord = 2 * (kPanelRowBytes + 8);

// Takes the line from whichever core has it, which a plain prefetch would only share.
inline void prefetch_for_writing(const void* address) {
#if defined(__x86_64__) && !defined(__clang__)  // Clang cannot print this operand
  asm("prefetchw %a0" : : "p"(address));
#else
  __builtin_prefetch(address, 1);
#endif
}

struct Rows {
  // The repeated kinds have one item for all columns of a row.
  enum Kind : uint8_t { kReals, kLevels, kRepeatedReal, kRepeatedLevel };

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

// target = activation(start + left * weights + addend). Each sum is taken in the order of its depth, whatever the
// tiling.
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
  // Without data they count as zero. `start` is readable to the end of its panel, and for i16 is one row for all.
  // An int8 product has `links` in place of an activation, and its addend and target may be levels.
  Rows start, addend;
  const float* slopes = nullptr;  // of a PRelu, for each column
  bool clamps = false;
  float low = 0, high = 0;
  // For int8 products, which give f32: if there is a `start`, the factor of the sums that are added to it.
  float scale = 1;
  // Also for int8: what follows, at `first_column` of the constants. A kAddAffine adds the addend.
  std::span<const Link> links;
  const float* constants = nullptr;
  int64_t first_column = 0;
  std::byte* scratch = nullptr;  // for int8: kScratchBytesPerWord for each word of the depth
  // For i16 products, which give f32 too: a factor for each row, readable for a tile past the last.
  const float* row_scales = nullptr;
  const float* column_scales = nullptr;

  // Tensors that are needed soon and may lie far away: each tile fetches its rows and columns of them.
  Rows to_write, to_read;

  // Weights that are needed next, fetched while the multipliers are busy.
  const std::byte* upcoming = nullptr;
  int64_t upcoming_bytes = 0;
};

// One left row of a Product.
struct LeftRow {
  const std::byte* data;
  const int64_t* run_offsets;
  int64_t run_count, run_words;
};

// Rows [first_row, first_row + rows) of consecutive panels.
struct WeightBlock {
  const WeightLayout* layout;
  const std::byte* first_panel;
  int64_t panels;
  int64_t first_row, rows;
};

// Pixels whose rows may lie apart.
struct Image {
  Rows pixels;
  int64_t row_step = 0;

  Rows at(int64_t y, int64_t x = 0) const { return {pixels.at(x) + y * row_step, pixels.stride, pixels.kind}; }
};

// Some output rows of a depthwise convolution. Pixels are read in whole vectors, and padding is not read at all.
struct DepthwiseBand {
  // Positions count from the first tap of the first output. Those outside [begin, end) are padding.
  struct Axis {
    int64_t step;
    int64_t begin, end;
    int64_t outputs;
    int64_t kernel, stride, dilation;
  };

  const std::byte* input;
  Axis down, across;
  const float* weights;  // [tap][channel, padded to panels]; null for the maximum of the taps
  const float* bias;
  int64_t channels;
  Image target;
  int64_t first_pixel;  // among the epilogue's operands
};

// The items of some left rows that are not zero. Each run of a row is cut into blocks of up to `block_words` words,
// whose weights fit the first cache. A block lists its items row by row, each with the offset of its row of weights.
struct SparseRows {
  // A product by them is this many vectors wide.
  static constexpr int kVectors = 8;
  static constexpr int64_t kBlockItems = 8192;
  // Decoded panels lie a whole block apart, whatever its depth, so that their addresses differ by constants. The extra
  // row keeps them from sharing cache sets.
  static constexpr int64_t panel_items(int64_t columns) { return (kBlockItems / columns + 1) * kPanelColumns; }

  float* values;
  int32_t* offsets;
  int32_t* starts;  // [block][row], and then the end
  int64_t block_words;
};

// One output row of an Interpolate. Without a second row it is the nearest pixel, and only `first` counts.
struct ResampledRow {
  Rows sources[2];
  float weights[2];
  const LinearSource* across;
  int64_t pixels, channels;
  Rows target;
};

// The pixels under a pooling window, at neighbouring positions that cut it alike.
struct PoolWindow {
  Rows first_row;  // its stride leads from tap to tap
  int64_t row_step;
  int64_t height, width, channels;
  int64_t positions, position_step;
  Rows target;
  bool averages;
  float factor;
};

// The rows of attention scores, or of any softmax along the last axis.
struct SoftmaxRow {
  const float* source;
  float* target;
  int64_t columns;
  float scale = 1;
  const float* bias = nullptr;            // added after the scale
  const uint8_t* keep = nullptr;          // false gives the column the lowest finite score
  const float* column_weights = nullptr;  // applied to the result
  bool divides = true;                    // otherwise the caller applies the result
};

// Winograd's F(4x4, 3x3).
constexpr int kWinogradOutputs = 4;
constexpr int kWinogradInputs = 6;
constexpr int kWinogradPoints = kWinogradInputs * kWinogradInputs;

class Layer;
struct Band;

// Each kernel fills in only what it calls, so that the linker can drop the rest.
struct Routines {
  void (*finish)(const Epilogue& epilogue, const Tile& tile) = nullptr;
  void (*multiply)(const Product& product) = nullptr;
  void (*multiply_integers)(const Product& product) = nullptr;
  // As multiply, on whole panels of f16 weights, which it widens in its registers.
  void (*multiply_halves)(const Product& product) = nullptr;
  // Widens weights to f32 panels of block.rows rows. Null for weights that are multiplied as they are stored.
  void (*decode)(const WeightBlock& block, float* target) = nullptr;
  void (*depthwise)(const Epilogue& epilogue, const DepthwiseBand& band) = nullptr;
  void (Layer::*slide_window)(const Band& band, const Image& input, const Image& target) const = nullptr;
  // Lists the items of the left rows that are not zero, and multiplies by a block of them. See SparseRows.
  int64_t sparse_columns = 0;
  void (*compact)(const Product& product, SparseRows& rows) = nullptr;
  void (*multiply_sparse)(const Product& product, const SparseRows& rows, int64_t block) = nullptr;
  // Null for Layer::multiply_plainly.
  void (Layer::*multiply_pixels)(const Band& band, const Product& source, int64_t first_pixel) = nullptr;
  // Rounds an f32 row to i16 of at most the given norm, and gives the factor that undoes
  // the scaling. That is NaN for a row that cannot be scaled. A vector past the end of `target` may be overwritten.
  float (*quantize_row)(const LeftRow& row, float norm, int16_t* target) = nullptr;

  // Transforms the 6x6 pixels of a tile. Point `p` goes to target.at(p).
  void (*winograd_input)(const std::byte* const* pixels, int64_t channels, Rows target) = nullptr;
  // Transforms [channel][3][3] weights for one row of six points, each to panels at target.at(point).
  void (*winograd_weights)(const WeightBlock& block, int point_row, Rows target) = nullptr;
  // From points.at(p) to 4x4 pixels, whose rows lie `row_step` apart. False unless all are finite.
  bool (*winograd_output)(Rows points, const float* bias, int64_t columns, Rows pixels, int64_t row_step) = nullptr;

  void (*pool)(const PoolWindow& window) = nullptr;
  void (*normalize_row)(const NormalizeParameters& parameters, const float* row, int64_t columns,
                        float* target) = nullptr;
  // For each column, its mean and the sum of the squared distances from it. Both arrays are padded to panels.
  void (*column_moments)(Rows source, int64_t rows, int64_t columns, float* means, float* squares) = nullptr;
  // Gives 1 over the sum of the exponentials.
  float (*softmax_row)(const SoftmaxRow& row) = nullptr;
  void (*softmax_columns)(Rows source, Rows target, int64_t rows, int64_t columns) = nullptr;
  void (*scale_row)(const float* source, float factor, int64_t columns, float* target) = nullptr;
  void (*resample)(const ResampledRow& row) = nullptr;
  // values = values (link) others, in whole panels.
  void (*apply)(const Link& link, float* values, const float* others, int64_t count) = nullptr;
};

}  // namespace ovtrim::cpu
