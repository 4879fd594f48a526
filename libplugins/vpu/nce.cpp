#include "libplugins/vpu/nce.h"

#include "libcore/ops/nn/window.h"
#include "libplugins/vpu/op_families.h"

namespace ovtrim::vpu {
namespace {

constexpr int64_t kMaxStride = 8;
constexpr int64_t kMaxKernel = 15;
constexpr int64_t kMaxTileSide = 4096;
constexpr int64_t kMaxTileChannels = 2048;
constexpr int64_t kLineAlignment = 16;

struct Extent {
  int64_t channels = 1, height = 1, width = 1;
};

// A layer as the NCE sees it, for one item of the batch.
struct Geometry {
  Extent input, output;
  int64_t kernel_height = 1, kernel_width = 1, stride = 1;
  bool sums_channels = true;
};

Extent extent_of(const Value& value) { return {value.shape[1].min, value.shape[2].min, value.shape[3].min}; }

int64_t line_bytes(int64_t width) { return round_up(2 * width, kLineAlignment); }

// Whether one of the modes, which deal the channels out to 1 to 16 blocks of the NCE's memory, holds the
// coefficients and enough lines of the input.
bool has_a_mode(const Geometry& layer, const Extent& tile) {
  constexpr int64_t kMaxCoefficients = 256;
  constexpr int64_t kLineMemory = 128 << 10;
  if (tile.width > 507 && tile.height > 1 && tile.height < 64 && tile.channels != 3) return false;
  const int64_t lines = std::min(tile.height, layer.kernel_height + layer.stride + 2 + (tile.width <= 8 ? 1 : 0));
  for (int64_t blocks = 1; blocks <= 16; blocks *= 2) {
    const int64_t per_block = ceil_div(tile.channels, blocks);
    if (per_block * layer.kernel_height * layer.kernel_width <= kMaxCoefficients &&
        kLineMemory / (per_block * blocks * line_bytes(tile.width)) >= lines) {
      return true;
    }
  }
  return false;
}

// The fewest parts across, then of the channels, and as many rows in each as the budget of CMX allows.
std::optional<Tiling> find_tiling(const Geometry& layer, int64_t budget) {
  constexpr int64_t kMaxChannelParts = 256;
  const auto reach = [&](int64_t outputs, int64_t kernel, int64_t size) {
    return std::min(size, (outputs - 1) * layer.stride + kernel);
  };
  for (int64_t across = 1; across <= layer.output.width; across *= 2) {
    const int64_t columns = ceil_div(layer.output.width, across);
    const int64_t row_bytes = std::min(layer.output.channels, kMaxTileChannels) * line_bytes(columns);
    const int64_t rows =
        std::min({layer.output.height, budget / row_bytes, (kMaxTileSide - kMaxKernel) / layer.stride});
    Extent tile{0, reach(rows, layer.kernel_height, layer.input.height),
                reach(columns, layer.kernel_width, layer.input.width)};
    if (rows == 0 || tile.width > kMaxTileSide) continue;
    for (int64_t parts = 1; parts <= std::min(layer.input.channels, kMaxChannelParts); ++parts) {
      tile.channels = ceil_div(layer.input.channels, parts);
      if (tile.channels > kMaxTileChannels || (layer.sums_channels && !has_a_mode(layer, tile))) continue;
      const int64_t output_parts = layer.sums_channels ? ceil_div(layer.output.channels, kMaxTileChannels) : 1;
      return Tiling{ceil_div(layer.output.height, rows), across, parts * output_parts, rows * row_bytes};
    }
  }
  return std::nullopt;
}

// The functions below fill in `layer`, and give the rule that it breaks, or null.

const char* read_window(const Node& node, const WindowAttributes& window, Geometry& layer) {
  layer.input = extent_of(node.input(0));
  layer.output = extent_of(node.output());
  layer.stride = window.stride(0);
  if (window.stride(0) != window.stride(1)) return "its strides differ";
  if (layer.stride > kMaxStride) return "its stride is above 8";
  if (window.dilation(0) != 1 || window.dilation(1) != 1) return "it is dilated";
  const bool splits_in_two = layer.sums_channels && layer.kernel_width == kMaxKernel + 1 && layer.kernel_height == 1;
  if (splits_in_two) layer.kernel_width /= 2;
  return std::max(layer.kernel_height, layer.kernel_width) > kMaxKernel ? "its kernel is above 15x15" : nullptr;
}

const char* read_convolution(const Node& node, Geometry& layer) {
  const Shape weights = node.input(1).shape.to_shape();
  layer.kernel_height = weights[weights.size() - 2];
  layer.kernel_width = weights.back();
  const char* broken = read_window(node, node.attributes<ConvolutionAttributes>(), layer);
  layer.input.channels = weights[weights.size() - 3];  // each group is a convolution of its own
  return broken;
}

const char* read_pooling(const Node& node, Geometry& layer) {
  const auto& pool = node.attributes<PoolAttributes>();
  layer = {.kernel_height = pool.kernel[0], .kernel_width = pool.kernel[1], .sums_channels = false};
  if (const char* broken = read_window(node, pool.window, layer)) return broken;
  const bool is_even = layer.kernel_height % 2 == 0 || layer.kernel_width % 2 == 0;
  if (is_even && (layer.input.width > 1000 || layer.input.height > 700)) return "its kernel is even, on a large input";
  if (node.is("MaxPool")) return nullptr;
  const auto is = [&](int64_t size) { return layer.kernel_height == size && layer.kernel_width == size; };
  if (is(1) || (is(3) && layer.stride == 2) || (is(5) && layer.stride == 3))
    return "the NCE cannot average this window";
  if (is_even && (layer.input.height % 2 || layer.input.width % 2)) return "it averages an even kernel on an odd input";
  const Padding rows = window_padding(pool.window, 0, layer.input.height, layer.kernel_height);
  const Padding columns = window_padding(pool.window, 1, layer.input.width, layer.kernel_width);
  const bool is_padded = rows.begin || rows.end || columns.begin || columns.end;
  const bool is_small = layer.output.height <= 5 && layer.output.width <= 5;
  return pool.exclude_pad && is_padded && is_small ? "it excludes its padding, on a small output" : nullptr;
}

const char* read_fully_connected(const Node& node, Geometry& layer) {
  const Shape output = node.output().shape.to_shape();
  const bool has_rows = output.size() > 2 && element_count(output, 1, output.size() - 1) > 1;
  if (node.input(1).shape.size() != 2 || output.empty() || has_rows) return "it is no fully connected layer";
  layer.output.channels = output.back();
  layer.input.channels = element_count(node.input(1).shape).min / output.back();
  return element_count(output) == 1 ? "its output is a single number" : nullptr;
}

const char* read_layer(const Node& node, const Phases& phases, Geometry& layer) {
  for (const Value* input : node.inputs()) {
    if (!input->shape.is_static()) return "its shapes are dynamic";
    if (element_count(input->shape) == 0) return "it is empty";
  }
  if (element_count(node.output().shape).min == 0) return "it is empty";
  if (!is_real(node.output().type)) return "it is not f16";
  if (node.input_count() > 1 && !phases.is_constant(node.input(1))) return "its weights are computed";
  if (node.is("MatMul")) return read_fully_connected(node, layer);
  if (node.output().shape.size() != 4) return "it is not 2-D";
  return is_pooling(node) ? read_pooling(node, layer) : read_convolution(node, layer);
}

}  // namespace

void try_nce(Stage& stage, const Phases& phases, int cmx_slices) {
  const Node& node = *stage.layers[0];
  if (!is_one_of(node, "Convolution GroupConvolution MaxPool AvgPool MatMul")) return;
  Geometry layer;
  if (const char* broken = read_layer(node, phases, layer)) {
    stage.why_not_nce = broken;
  } else if (const auto tiling = find_tiling(layer, cmx_slices / 2 * kCmxSliceBytes + kCmxSliceBytes / 2)) {
    stage.engine = Engine::nce;
    stage.tiling = *tiling;
  } else {
    stage.why_not_nce = "no tile of it fits";
  }
}

}  // namespace ovtrim::vpu
