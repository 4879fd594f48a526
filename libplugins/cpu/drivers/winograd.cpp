// 3x3 convolution by Winograd's F(4x4, 3x3). The weights are transformed as they are used, a block at a time, which
// costs less than fetching transformed weights, which are eight times as large, from memory.
#include <cstring>

#include "libplugins/cpu/drivers/chain.h"
#include "libplugins/cpu/drivers/geometry.h"

namespace ovtrim::cpu {
namespace {

constexpr int64_t kUnitColumns = 64;
constexpr int64_t kMaxTiles = 96;
// A block's transformed input and its products share the second cache.
constexpr int64_t kBlockBytes = 700 << 10;
constexpr int64_t kKeptWeightBytes = 320 << 10;
constexpr int64_t kWeightBlockItems = 8192;  // of each point
constexpr int64_t kStripTiles = 7;

class Winograd {
 public:
  Winograd(const LayerParameters& parameters, const Geometry& geometry, const KernelContext& context,
           const Routines& routines, const Epilogue& epilogue, Rows output)
      : parameters_(parameters),
        geometry_(geometry),
        context_(context),
        routines_(routines),
        epilogue_(epilogue),
        output_(output) {}

  void run() {
    const int64_t tiles = geometry_.batch * tiles_down_ * tiles_across_;
    const int64_t unit = std::min(kUnitColumns, padded_columns_);
    const int64_t units = ceil_div(padded_columns_, kUnitColumns);
    const int threads = context_.threads.size();
    const int64_t fitting = kBlockBytes / (kWinogradPoints * kWordBytes * (row_words_ + unit));
    int64_t blocks = ceil_div(tiles, std::clamp<int64_t>(fitting, 24, kMaxTiles));
    const int64_t parts = blocks < threads ? units : 1;
    while (blocks < tiles && blocks * parts % threads && blocks * parts < 8 * threads) ++blocks;
    const int64_t most_tiles = ceil_div(tiles, blocks);

    // The extra line keeps the points from sharing cache sets.
    input_step_ = most_tiles * row_words_ * kWordBytes + kAlignment;
    product_step_ = most_tiles * unit * kWordBytes + kAlignment;
    keeps_weights_ = blocks > threads && kWinogradPoints * channels_ * padded_columns_ * kWordBytes <= kKeptWeightBytes;
    block_channels_ = keeps_weights_ ? channels_ : ceil_div(channels_, ceil_div(channels_, kWeightBlockItems / unit));
    weights_step_ = block_channels_ * unit * kWordBytes + kAlignment;
    state_at_ = workspace_.add(sizeof(State));
    zeros_at_ = workspace_.add(row_words_ * kWordBytes);
    strip_at_ = workspace_.add(kStripTiles * kWinogradOutputs * kWinogradOutputs * unit * kWordBytes);
    weights_at_ = workspace_.add((keeps_weights_ ? units * kWinogradPoints : kWinogradInputs) * weights_step_);
    inputs_at_ = workspace_.add(kWinogradPoints * input_step_);
    products_at_ = workspace_.add(kWinogradPoints * product_step_);
    workspace_.allocate(context_, threads);
    for (int thread = 0; thread < threads; ++thread) *workspace_.at<State>(thread, state_at_) = {};

    context_.threads.parallel_for(blocks * parts, [&](int64_t task, int thread) {
      const Block block{thread, split_point(tiles, blocks, task / parts), split_point(tiles, blocks, task / parts + 1)};
      State& state = *workspace_.at<State>(thread, state_at_);
      if (state.first_tile != block.first) transform_input(block);
      state.first_tile = block.first;
      for (int64_t i = split_point(units, parts, task % parts); i < split_point(units, parts, task % parts + 1); ++i) {
        multiply(block, i, state.has_weights);
        transform_output(block, i * kUnitColumns);
      }
      state.has_weights = keeps_weights_;
    });
  }

 private:
  struct State {
    int64_t first_tile = -1;
    bool has_weights = false;
  };
  struct Block {
    int thread;
    int64_t first, end;
  };
  struct Corner {
    int64_t image, y, x;
  };

  Corner corner_of(int64_t tile) const {
    return {tile / tiles_across_ / tiles_down_, tile / tiles_across_ % tiles_down_ * kWinogradOutputs,
            tile % tiles_across_ * kWinogradOutputs};
  }

  // The 6x6 pixels that a tile reads, with a pixel of zeros for those in the padding.
  void find_pixels(int thread, Corner corner, const std::byte** pixel) const {
    const std::byte* zeros = workspace_.at(thread, zeros_at_);
    const auto [height, width] = geometry_.input;
    const int64_t top = corner.y - geometry_.pads_begin[0];
    const int64_t left = corner.x - geometry_.pads_begin[1];
    for (int64_t y = top; y < top + kWinogradInputs; ++y) {
      const int64_t first = (corner.image * height + y) * width;
      const auto limit = static_cast<uint64_t>(y >= 0 && y < height ? width : 0);
#pragma GCC unroll 6
      for (int64_t x = 0; x < kWinogradInputs; ++x) {
        *pixel++ = static_cast<uint64_t>(left + x) < limit ? input_.at(first + left + x) : zeros;
      }
    }
  }

  void transform_input(const Block& block) const {
    std::memset(workspace_.at(block.thread, zeros_at_), 0, row_words_ * kWordBytes);
    Rows target{workspace_.at(block.thread, inputs_at_), input_step_};
    for (int64_t tile = block.first; tile < block.end; ++tile, target.data += row_words_ * kWordBytes) {
      const std::byte* pixels[kWinogradPoints];
      find_pixels(block.thread, corner_of(tile), pixels);
      routines_.winograd_input(pixels, channels_, target);
    }
  }

  // Each point's product fetches the pixels of its share of the tiles.
  void fetch_output(const Block& block, int point, int64_t column, int64_t columns) const {
    const Rows& operand = epilogue_.operands[0];
    const int64_t tiles = block.end - block.first;
    for (int64_t i = split_point(tiles, kWinogradPoints, point); i < split_point(tiles, kWinogradPoints, point + 1);
         ++i) {
      const Corner corner = corner_of(block.first + i);
      for (int64_t y = corner.y; y < std::min(corner.y + kWinogradOutputs, geometry_.output[0]); ++y) {
        const int64_t first = (corner.image * geometry_.output[0] + y) * geometry_.output[1];
        for (int64_t pixel = first + corner.x;
             pixel < first + std::min(corner.x + kWinogradOutputs, geometry_.output[1]); ++pixel) {
          for (int64_t line = column; line < column + columns; line += kPanelColumns) {
            prefetch_for_writing(output_.at(pixel, line));
            if (operand.data) __builtin_prefetch(operand.at(pixel, line), 0, 2);
          }
        }
      }
    }
  }

  void multiply(const Block& block, int64_t unit, bool has_weights) const {
    const std::byte* left[kMaxTiles];
    for (int64_t i = 0; i < block.end - block.first; ++i) {
      left[i] = workspace_.at(block.thread, inputs_at_) + i * row_words_ * kWordBytes;
    }
    int64_t offset = 0;
    Product product{left, block.end - block.first, &offset};
    product.columns = std::min(kUnitColumns, padded_columns_ - unit * kUnitColumns);
    const std::byte* stored = context_.input(parameters_.weights_input).raw() +
                              unit * kUnitColumns / kPanelColumns * parameters_.weights.panel_bytes;
    for (int64_t channel = 0; channel < channels_; channel += block_channels_) {
      product.run_words = std::min(block_channels_, channels_ - channel);
      product.panel_stride = product.run_words * kPanelRowBytes;
      for (int point = 0; point < kWinogradPoints; ++point) {
        const int64_t place = keeps_weights_ ? unit * kWinogradPoints + point : point % kWinogradInputs;
        const Rows weights{workspace_.at(block.thread, weights_at_) + place * weights_step_, weights_step_};
        if (point % kWinogradInputs == 0 && !has_weights) {
          routines_.winograd_weights(
              {&parameters_.weights, stored, product.columns / kPanelColumns, channel, product.run_words},
              point / kWinogradInputs, weights);
        }
        offset = point * input_step_ + channel * kWordBytes;
        product.weights = weights.data;
        product.target = {workspace_.at(block.thread, products_at_) + point * product_step_,
                          product.columns * kWordBytes};
        if (channel > 0) product.start = product.target;
        if (channel + block_channels_ >= channels_) fetch_output(block, point, unit * kUnitColumns, product.columns);
        routines_.multiply(product);
      }
    }
  }

  // The transforms would spread an infinity or a NaN over its whole tile, so such a tile is computed again.
  void convolve_directly(int thread, Corner corner, int64_t column, int64_t columns, const Image& target) const {
    constexpr int64_t kChannels = 8;
    constexpr int64_t kDepth = 9 * kChannels;
    const std::byte* pixels[kWinogradPoints];
    find_pixels(thread, corner, pixels);
    const std::byte* stored =
        context_.input(parameters_.weights_input).raw() + column / kPanelColumns * parameters_.weights.panel_bytes;
    alignas(kAlignment) float weights[kDepth * kUnitColumns];
    float patches[kWinogradOutputs][kDepth];
    const std::byte* left[kWinogradOutputs];
    const int64_t offset = 0;
    Product product{left,
                    kWinogradOutputs,
                    &offset,
                    1,
                    kDepth,
                    reinterpret_cast<const std::byte*>(weights),
                    kDepth * kPanelRowBytes,
                    columns};
    for (int64_t channel = 0; channel < channels_; channel += kChannels) {
      routines_.decode({&parameters_.weights, stored, columns / kPanelColumns, 9 * channel, kDepth}, weights);
      for (int y = 0; y < kWinogradOutputs; ++y) {
        for (int x = 0; x < kWinogradOutputs; ++x) {
          left[x] = reinterpret_cast<const std::byte*>(patches[x]);
          for (int i = 0; i < kDepth; ++i) {
            patches[x][i] =
                reinterpret_cast<const float*>(pixels[(y + i % 9 / 3) * kWinogradInputs + x + i % 3])[channel + i / 9];
          }
        }
        product.target = target.at(y);
        product.start = channel > 0 ? product.target : Rows::of(epilogue_.constants + parameters_.bias + column, 0);
        routines_.multiply(product);
      }
    }
  }

  // Neighbouring tiles make a strip of four rows, each long enough for the epilogue.
  void transform_output(const Block& block, int64_t column) const {
    const int64_t padded = std::min(kUnitColumns, padded_columns_ - column);
    const Rows strip = Rows::of(workspace_.at<float>(block.thread, strip_at_), padded);
    constexpr int64_t kStripPixels = kStripTiles * kWinogradOutputs;
    const auto [height, width] = geometry_.output;
    const float* bias = epilogue_.constants + parameters_.bias + column;
    Rows points{workspace_.at(block.thread, products_at_), product_step_};
    for (int64_t tile = block.first, count = 0; tile < block.end; tile += count) {
      const Corner corner = corner_of(tile);
      count = std::min({kStripTiles, block.end - tile, tiles_across_ - corner.x / kWinogradOutputs});
      for (int64_t i = 0; i < count; ++i, points.data += strip.stride) {
        const Image pixels{strip.from(i * kWinogradOutputs), kStripPixels * strip.stride};
        if (!routines_.winograd_output(points, bias, padded, pixels.pixels, pixels.row_step))
          convolve_directly(block.thread, corner_of(tile + i), column, padded, pixels);
      }
      for (int64_t y = 0; y < std::min<int64_t>(kWinogradOutputs, height - corner.y); ++y) {
        const int64_t pixel = (corner.image * height + corner.y + y) * width + corner.x;
        routines_.finish(epilogue_, {strip.from(y * kStripPixels), output_.from(pixel, column),
                                     std::min(count * kWinogradOutputs, width - corner.x),
                                     std::min(padded, parameters_.output_channels - column), pixel, column});
      }
    }
  }

  const LayerParameters& parameters_;
  const Geometry& geometry_;
  const KernelContext& context_;
  const Routines& routines_;
  const Epilogue& epilogue_;
  const Rows output_;
  const Rows input_ = rows_of(context_.input(0));
  const int64_t channels_ = parameters_.input_channels;
  const int64_t row_words_ = round_up(channels_, kPanelColumns);
  const int64_t padded_columns_ = round_up(parameters_.output_channels, kPanelColumns);
  const int64_t tiles_down_ = ceil_div(geometry_.output[0], kWinogradOutputs);
  const int64_t tiles_across_ = ceil_div(geometry_.output[1], kWinogradOutputs);

  bool keeps_weights_ = false;
  int64_t block_channels_ = 0;
  // From one of the 36 points to the next.
  int64_t input_step_ = 0, weights_step_ = 0, product_step_ = 0;
  Workspace workspace_;
  int64_t state_at_ = 0, zeros_at_ = 0, strip_at_ = 0, weights_at_ = 0, inputs_at_ = 0, products_at_ = 0;
};

}  // namespace

void infer_winograd(const LayerParameters& parameters, ShapeContext& context) { infer_layer(parameters, context); }

void run_winograd(const LayerParameters& parameters, const KernelContext& context, const Routines& routines) {
  const Geometry geometry(parameters.window, context.input(0).shape, parameters.output_channels);
  compute_with_chain(parameters.chain, geometry.output_shape, context, routines,
                     [&](const Epilogue& epilogue, Rows output) {
                       Winograd(parameters, geometry, context, routines, epilogue, output).run();
                     });
}

}  // namespace ovtrim::cpu
