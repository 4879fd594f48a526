#include "libplugins/cpu/lowering/layer_plan.h"

#include <cmath>
#include <utility>

#include "libcore/ops/math/attributes.h"

namespace ovtrim::cpu {
namespace {

// Rows in the order of the input's memory: tap by tap, or channel by channel for Winograd.
MatrixMap map_of(const LayerParameters& layer, bool is_depth_major, bool is_winograd, int64_t rows_per_word) {
  const int64_t taps = layer.window.taps();
  const int64_t channels = layer.input_channels / layer.groups;
  const int64_t columns = layer.output_channels / layer.groups;
  const int64_t taps_per_run = layer.joins_taps ? layer.window.kernel[layer.window.rank == 2] : 1;
  MatrixMap map;
  for (int64_t tap = 0; tap < taps; ++tap) {
    is_winograd ? map.add_rows(tap * channels, channels, 1)
                : map.add_rows(tap, channels, is_depth_major ? columns : taps);
    if ((tap + 1) % taps_per_run == 0) map.rows.resize(round_up(std::ssize(map.rows), rows_per_word), MatrixMap::kGap);
  }
  const int64_t column_step = is_depth_major ? 1 : channels * taps;
  for (int64_t group = 0; group < layer.groups; ++group)
    map.add_columns(group * columns * column_step, columns, column_step);
  return map;
}

// From the map's columns to the output's, which lack the gaps between groups.
Columns without_gaps(const Columns& values, const MatrixMap& map) {
  Columns kept;
  for (size_t i = 0; i < map.columns.size(); ++i) {
    if (map.columns[i] != MatrixMap::kGap) kept.push_back(column(values, i));
  }
  return kept;
}

// One row of sums takes eight vectors, and a block of the input whole ones.
bool suits_skipping(const LayerParameters& layer, const LayerContext& context) {
  constexpr int64_t kFewestRows = 16;
  return context.has_many_zeros && layer.groups == 1 && layer.input_channels % kPanelColumns == 0 &&
         layer.input_channels >= 64 && layer.output_channels >= 128 &&
         element_count(context.output).max / layer.output_channels >= kFewestRows;
}

bool suits_winograd(const LayerParameters& layer, const LayerContext& context) {
  const Window& window = layer.window;
  for (const int axis : {0, 1}) {
    if (window.kernel[axis] != 3 || window.strides[axis] != 1 || window.dilations[axis] != 1) return false;
  }
  // With few tiles, transforming the weights costs more than it saves, or than skipping zeros does.
  const int64_t fewest_pixels = suits_skipping(layer, context) ? 100 : 36;
  return layer.groups == 1 && !layer.has_gaps && layer.input_channels % 8 == 0 &&
         element_count(context.output, 2).max >= fewest_pixels;
}

// In cycles of AVX-512: half the products are saved, and each row pays for its norm, its rounding and its scales.
bool suits_i16(const LayerParameters& layer) {
  const int64_t depth = layer.input_channels * layer.window.taps();
  const int64_t columns = layer.output_channels;
  return layer.groups == 1 && depth * columns / 64 > 60 + layer.window.kernel[0] * 15 + depth / 4 + columns / 6;
}

// The level that padding needs, if one stands for zero. Limits that were stored as f16 miss it by up to 1/16.
std::optional<uint8_t> zero_level(const Window& window, const Affine& levels) {
  bool is_padded = window.auto_pad == AutoPad::same_upper || window.auto_pad == AutoPad::same_lower;
  for (const int axis : {0, 1}) is_padded |= window.pads_begin[axis] > 0 || window.pads_end[axis] > 0;
  if (!is_padded || window.taps() * (window.auto_pad != AutoPad::explicit_pads) == 1) return 0;
  const float level = -levels.shift[0] / levels.scale[0];
  if (!(level >= 0 && level <= UINT8_MAX && std::fabs(level - std::rint(level)) <= 1.0F / 16)) return std::nullopt;
  return static_cast<uint8_t>(std::rint(level));
}

// After a Concat, stretches of channels differ in scale. Gives false if there are too many, or they split a word.
bool find_segments(LayerParameters& layer, const Affine& levels) {
  if (levels.scale.size() + levels.shift.size() == 2) return true;
  if (layer.groups > 1 || levels.shift != Columns{0} || levels.scale[0] == 0) return false;
  for (int32_t end = 1; end <= layer.input_channels; ++end) {
    if (end < layer.input_channels && levels.scale[end] == levels.scale[end - 1]) continue;
    if (end % 4 || layer.segments.size() == 4) return false;
    layer.segments.push_back({end, levels.scale[end - 1] / levels.scale[0]});
  }
  layer.joins_taps = false;
  return true;
}

bool plan_int8(LayerPlan& plan, const Weights& weights, bool is_depth_major, const Affine& levels) {
  LayerParameters layer = plan.parameters;
  const std::optional<uint8_t> padding = zero_level(layer.window, levels);
  if (!padding || !find_segments(layer, levels)) return false;
  MatrixMap map = map_of(layer, is_depth_major, false, 4);
  if (!layer.segments.empty()) {
    const std::vector<int64_t> by_tap = std::exchange(map.rows, {});
    for (int32_t first = 0; const Segment& segment : layer.segments) {
      for (auto tap = by_tap.begin(); tap != by_tap.end(); tap += layer.input_channels) {
        map.rows.insert(map.rows.end(), tap + first, tap + segment.end);
      }
      first = segment.end;
    }
  }
  const std::optional<PackedWeights> packed = weights.pack_int8(map);
  if (!packed) return false;
  layer.method = Method::int8;
  layer.padding_level = *padding;
  plan = {layer, *packed, {without_gaps(packed->scales, map), without_gaps(packed->sums, map)}};
  for (size_t i = 0; i < plan.epilogue.scale.size(); ++i) {
    plan.epilogue.shift[i] =
        static_cast<float>(double{plan.epilogue.shift[i]} * plan.epilogue.scale[i] * levels.shift[0]);
    plan.epilogue.scale[i] *= levels.scale[0];
  }
  return true;
}

PackedWeights pack_depthwise(const LayerParameters& layer, const Weights& weights) {
  const std::vector<float> values = weights.reals();
  const int64_t taps = layer.window.taps();
  const int64_t padded = round_up(layer.output_channels, kPanelColumns);
  std::vector<float> packed(taps * padded);
  for (int64_t i = 0; i < std::ssize(values); ++i) packed[i % taps * padded + i / taps] = values[i];
  return {Constant::of(Shape{std::ssize(packed)}, packed), {}, "f32"};
}

}  // namespace

std::optional<Window> window_of(const WindowAttributes& attributes, const Shape& kernel) {
  constexpr int64_t kLargest = 1 << 15;
  if (kernel.size() > 2) return std::nullopt;
  Window window{.rank = kernel.size(), .auto_pad = attributes.auto_pad, .rounding = attributes.rounding};
  for (int axis = 0; axis < kernel.size(); ++axis) {
    const auto pad = [&](const Shape& pads) {
      return attributes.auto_pad == AutoPad::explicit_pads && axis < pads.size() ? pads[axis] : 0;
    };
    const std::pair<int32_t*, int64_t> fields[] = {{window.kernel, kernel[axis]},
                                                   {window.strides, attributes.stride(axis)},
                                                   {window.dilations, attributes.dilation(axis)},
                                                   {window.pads_begin, pad(attributes.pads_begin)},
                                                   {window.pads_end, pad(attributes.pads_end)}};
    for (const auto& [field, value] : fields) {
      if (value < 0 || value > kLargest) return std::nullopt;
      field[axis] = static_cast<int32_t>(value);
    }
  }
  return window;
}

bool always_meets_input(const Window& window) {
  for (const int axis : {0, 1}) {
    const int64_t reach =
        window.pads_end[axis] + (window.rounding == WindowRounding::floor ? 0 : window.strides[axis] - 1);
    if (window.dilations[axis] > 1 || std::max<int64_t>(window.pads_begin[axis], reach) >= window.kernel[axis])
      return false;
  }
  return true;
}

std::optional<LayerParameters> describe_layer(const CpuLowering& lowering, const Node& node) {
  if (!node.is_any_of({"Convolution", "GroupConvolution", "MatMul"})) return std::nullopt;
  const Value& weights = node.input(1);
  if (!is_real_tensor(node.input(0)) || !lowering.is_constant(weights) || !weights.shape.is_static())
    return std::nullopt;
  Shape shape = weights.shape.to_shape();
  if (element_count(shape) == 0 || std::ranges::max(shape) > INT32_MAX) return std::nullopt;
  LayerParameters layer;
  if (node.is("MatMul")) {
    const int rank = shape.size();
    if (rank < 2 || element_count(shape, 0, rank - 2) != 1 || rank > std::max(node.input(0).shape.size(), 2))
      return std::nullopt;
    const bool is_transposed = node.attributes<MatMulAttributes>().transpose_b;
    layer.input_channels = static_cast<int32_t>(shape[rank - 2 + is_transposed]);
    layer.output_channels = static_cast<int32_t>(shape[rank - 1 - is_transposed]);
    return layer;
  }
  if (node.is("Convolution")) shape.insert(0, 1);
  const std::optional<Window> window =
      window_of(node.attributes<ConvolutionAttributes>(), Shape(shape.begin() + 3, shape.end()));
  if (!window || element_count(shape) > INT32_MAX) return std::nullopt;
  layer.window = *window;
  layer.groups = static_cast<int32_t>(shape[0]);
  layer.output_channels = static_cast<int32_t>(shape[0] * shape[1]);
  layer.input_channels = static_cast<int32_t>(shape[0] * shape[2]);
  if (shape[0] > 1 && shape[1] == 1 && shape[2] == 1) {
    layer.method = Method::depthwise;
    layer.groups = 1;
  }
  return layer;
}

bool has_integer_weights(const CpuLowering& lowering, const Node& node) {
  return describe_layer(lowering, node) && Weights::are_quantized(node.input(1));
}

std::string LayerPlan::family() const {
  if (parameters.method == Method::depthwise) return "depthwise";
  return (is_winograd           ? "winograd_"
          : skips_zeros         ? "sparse_"
          : parameters.has_gaps ? "gapped_"
                                : "gemm_") +
         std::string(weights.format);
}

LayerPlan plan_layer(const LayerParameters& parameters, const Weights& weights, const LayerContext& context,
                     const Options& options) {
  LayerPlan plan{parameters};
  LayerParameters& layer = plan.parameters;
  if (layer.method == Method::depthwise) {
    plan.weights = pack_depthwise(layer, weights);
    return plan;
  }
  layer.joins_taps = layer.groups == 1 && layer.window.dilations[layer.window.rank == 2] == 1;
  if (!context.levels || !plan_int8(plan, weights, context.is_depth_major, *context.levels)) {
    plan.is_winograd = suits_winograd(layer, context) && weights.is_half_or_single() && weights.is_finite();
    const MatrixMap map = map_of(layer, context.is_depth_major, plan.is_winograd, 1);
    const bool has_even_runs = layer.input_channels / layer.groups % 2 == 0;
    if (plan.is_winograd) {
      plan.weights = weights.pack(map, {"f16"}, true);
    } else if (options.precision == InferPrecision::i16 && suits_i16(layer) && weights.is_finite()) {
      layer.method = Method::i16;
      plan.weights = weights.pack_i16(map);
    } else if (suits_skipping(layer, context) && weights.is_half_or_single() && weights.is_finite()) {
      plan.skips_zeros = true;
      plan.weights = weights.pack(map, {"f16"}, true);
    } else {
      plan.weights = has_even_runs ? weights.pack(map, {"f16", "bf16", "u8", "u4", "nf4"}, true)
                                   : weights.pack(map, {"f16", "bf16", "u8"}, true);
    }
    plan.epilogue.scale = collapsed(without_gaps(plan.weights.scales, map));
  }
  layer.weights = plan.weights.layout;
  return plan;
}

void LayerPlan::scale_sums(ChainBuilder& chain) const {
  if (epilogue.scale != Columns{1} || epilogue.shift != Columns{0}) chain.start_with(epilogue);
}

LayerParameters LayerPlan::bind(CpuLowering& lowering, ChainBuilder& chain, std::vector<SlotId>& inputs) const {
  LayerParameters layer = parameters;
  if (layer.method == Method::f32 || (layer.method == Method::depthwise && !layer.takes_maximum))
    layer.bias = chain.take_bias(layer.output_channels);
  layer.weights_input = static_cast<int32_t>(inputs.size());
  inputs.push_back(lowering.builder().add_constant(weights.bytes));
  layer.chain = chain.bind(inputs);
  return layer;
}

SlotId emit_inner_layer(CpuLowering& lowering, const Node& node, const LayerParameters& parameters,
                        const std::vector<float>& weights, ChainBuilder& chain, SlotId input) {
  // The chain is complete, and may have no room for the scales of i16.
  const LayerPlan plan = plan_layer(parameters, Weights::of(weights), {node.input(0).shape}, Options{});
  std::vector<SlotId> inputs{input};
  const LayerParameters layer = plan.bind(lowering, chain, inputs);
  return lowering.emit(lowering.tuned_step(plan.family(), node, layer), std::move(inputs));
}

}  // namespace ovtrim::cpu
