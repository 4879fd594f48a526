// Convolutions that are computed with other channels than the graph's.
#include "libcore/ops/nn/window.h"
#include "libcore/ops/tensor/attributes.h"
#include "libplugins/cpu/lowering/layer_plan.h"

namespace ovtrim::cpu {
namespace {

constexpr float kGap = -0.0F;

float not_a_gap(float weight) { return weight + 0.0F; }

SlotId emit_layer(CpuLowering& lowering, const Node& node, const LayerParameters& layer,
                  const std::vector<float>& weights, ChainBuilder& chain) {
  return emit_inner_layer(lowering, node, layer, weights, chain, lowering.reals(node.input(0), channels_last(4)));
}

// A few output channels leave most lanes idle, so neighbouring pixels are computed as one, with a wider window.
bool lower_folded(CpuLowering& lowering, const Node& node, const LayerPlan& plan, ChainBuilder& chain) {
  LayerParameters layer = plan.parameters;
  Window& window = layer.window;
  const int64_t columns = layer.output_channels;
  if (!node.input(0).shape.is_static() || window.kernel[1] <= window.strides[1] || window.dilations[1] > 1)
    return false;
  const Shape shape = node.output().shape.to_shape();
  int64_t pixels = kPanelColumns / columns;
  while (pixels > 1 && shape[3] % pixels) --pixels;
  if (pixels < (plan.is_winograd ? 4 : 2)) return false;

  for (const int axis : {0, 1}) {
    const Padding padding = window_padding(node.attributes<ConvolutionAttributes>(), axis,
                                           node.input(0).shape[axis + 2].min, window.kernel[axis]);
    window.pads_begin[axis] = static_cast<int32_t>(padding.begin);
    window.pads_end[axis] = static_cast<int32_t>(padding.end);
  }
  window.auto_pad = AutoPad::explicit_pads;
  const int64_t width = window.kernel[1];
  const int64_t stride = window.strides[1];
  window.kernel[1] = static_cast<int32_t>(width + (pixels - 1) * stride);
  window.strides[1] = static_cast<int32_t>(pixels * stride);
  layer.output_channels = static_cast<int32_t>(pixels * columns);

  const std::vector<float> weights = Weights(lowering, node.input(1)).reals();
  const int64_t lines = std::ssize(weights) / width;
  std::vector<float> widened(pixels * lines * window.kernel[1], kGap);
  layer.has_gaps = 1;
  std::vector<int64_t> sources;
  for (int64_t i = 0; i < pixels * lines; ++i) {
    std::ranges::transform(std::span(weights).subspan(i % lines * width, width),
                           widened.begin() + i * window.kernel[1] + i / lines * stride, not_a_gap);
  }
  for (int64_t i = 0; i < layer.output_channels; ++i) sources.push_back(i % columns);
  chain.pick_columns(sources);
  const SlotId folded = emit_layer(lowering, node, layer, widened, chain);
  lowering.store(chain.end(),
                 {lowering.reshaped(folded, {shape[0], shape[2], shape[3], columns}, node), channels_last(4)});
  return true;
}

// With its channels ordered by the pixel that they go to, a DepthToSpace moves whole runs.
bool lower_with_depth_to_space(CpuLowering& lowering, const Node& node, const LayerPlan& plan, ChainBuilder& chain) {
  const Node* shuffle = chain.end().sole_consumer();
  if (!shuffle || !shuffle->is("DepthToSpace")) return false;
  const auto& attributes = shuffle->attributes<DepthAttributes>();
  const int64_t block = attributes.block_size;
  const int64_t columns = plan.parameters.output_channels;
  const int64_t channels = columns / (block * block);
  const std::vector<float> weights = Weights(lowering, node.input(1)).reals();
  const int64_t depth = std::ssize(weights) / columns;
  std::vector<int64_t> sources;
  std::vector<float> ordered;
  for (int64_t i = 0; i < columns; ++i) {
    sources.push_back(
        attributes.mode == DepthAttributes::Mode::depth_first ? i % channels * block * block + i / channels : i);
    std::copy_n(weights.begin() + sources.back() * depth, depth, std::back_inserter(ordered));
  }
  chain.pick_columns(sources);
  const SlotId phases = emit_layer(lowering, node, plan.parameters, ordered, chain);

  InterleaveParameters interleave;
  interleave.attributes.window.strides = {block, block};
  interleave.window.kernel[0] = interleave.window.kernel[1] = static_cast<int32_t>(block);
  lowering.absorb(*shuffle);
  ChainBuilder rest(lowering, shuffle->output(), channels_last(4));
  rest.extend();
  rest.emit("interleave", *shuffle, interleave, {phases});
  return true;
}

}  // namespace

bool lower_regrouped(CpuLowering& lowering, const Node& node, const LayerPlan& plan, ChainBuilder& chain) {
  const LayerParameters& layer = plan.parameters;
  if (layer.window.rank != 2 || layer.groups > 1 || layer.method != Method::f32 || plan.epilogue.scale != Columns{1} ||
      chain.has_operands() || chain.final_levels() || Weights::are_quantized(node.input(1))) {
    return false;
  }
  return lower_with_depth_to_space(lowering, node, plan, chain) || lower_folded(lowering, node, plan, chain);
}

// The slices under each position of the window's depth become the channels of one image in a batch.
bool lower_volume_convolution(CpuLowering& lowering, const Node& node) {
  const Value& data = node.input(0);
  const Value& weights = node.input(1);
  if (!is_real_tensor(data) || data.shape.size() != 5 || !data.shape.is_static() || element_count(data.shape) == 0 ||
      !lowering.is_constant(weights) || element_count(weights.shape) == 0 || Weights::are_quantized(weights)) {
    return false;
  }
  const Shape from = data.shape.to_shape();
  const Shape to = node.output().shape.to_shape();
  const Shape kernel = weights.shape.to_shape();
  const auto& volume = node.attributes<ConvolutionAttributes>();
  WindowAttributes plane;
  for (const int axis : {1, 2}) {
    const Padding padding = window_padding(volume, axis, from[axis + 2], kernel[axis + 2]);
    plane.strides.push_back(volume.stride(axis));
    plane.dilations.push_back(volume.dilation(axis));
    plane.pads_begin.push_back(padding.begin);
    plane.pads_end.push_back(padding.end);
  }
  const std::optional<Window> window = window_of(plane, {kernel[3], kernel[4]});
  constexpr int64_t kMostSlices = 1 << 16;  // the Program lists them
  if (!window || element_count(kernel) > INT32_MAX || to[2] > kMostSlices / kernel[2]) return false;

  // Gather gives zeros for an index past the end, which serves as the padding.
  std::vector<int64_t> slices;
  const int64_t first = -window_padding(volume, 0, from[2], kernel[2]).begin;
  for (int64_t i = 0; i < to[2] * kernel[2]; ++i) {
    const int64_t slice = first + i / kernel[2] * volume.stride(0) + i % kernel[2] * volume.dilation(0);
    slices.push_back(slice < 0 ? from[2] : slice);
  }
  ProgramBuilder& builder = lowering.builder();
  SlotId images = lowering.emit(lowering.portable_step("Gather", node),
                                {lowering.dense(lowering.reals(data, channels_last(5)), node, 5),
                                 builder.add_constant(Constant::of(Shape{to[2], kernel[2]}, slices)),
                                 builder.add_constant(Constant::scalar(ElementType::i64, 1))});
  images = lowering.reshaped(lowering.transposed(images, {0, 1, 3, 4, 2, 5}, node),
                             {to[0] * to[2], from[3], from[4], kernel[2] * from[1]}, node);

  const std::vector<float> values = Weights(lowering, weights).reals();
  std::vector<float> by_slice;
  const int64_t channels = kernel[2] * from[1];
  for (int64_t i = 0; i < to[1] * channels; ++i) {
    const int64_t source = (i / channels * from[1] + i % from[1]) * kernel[2] + i % channels / from[1];
    std::copy_n(values.begin() + source * window->taps(), window->taps(), std::back_inserter(by_slice));
  }
  ChainBuilder chain(lowering, node.output(), channels_last(5));
  chain.extend_without_operands();
  const LayerParameters layer{.window = *window,
                              .input_channels = static_cast<int32_t>(channels),
                              .output_channels = static_cast<int32_t>(to[1])};
  const SlotId result = emit_inner_layer(lowering, node, layer, by_slice, chain, images);
  lowering.store(chain.end(), {lowering.reshaped(result, {to[0], to[2], to[3], to[4], to[1]}, node), channels_last(5)});
  return true;
}

// Output i * stride + phase sums input i - t times tap phase + t * stride: a convolution with a set of output channels
// for each phase.
bool lower_transposed_convolution(CpuLowering& lowering, const Node& node) {
  const Value& weights = node.input(1);
  const auto& attributes = node.attributes<TransposedConvolutionAttributes>();
  if (!is_real_tensor(node.input(0)) || node.input_count() > 2 || !lowering.is_constant(weights) ||
      weights.shape.size() != 4 || !weights.shape.is_static() || element_count(weights.shape) == 0 ||
      attributes.window.auto_pad != AutoPad::explicit_pads) {
    return false;
  }
  const Shape shape = weights.shape.to_shape();
  const std::optional<Window> window = window_of(attributes.window, {shape[2], shape[3]});
  if (!window || window->dilations[0] != 1 || window->dilations[1] != 1) return false;
  InterleaveParameters interleave{attributes, *window};
  LayerParameters layer{.window = {.rank = 2}, .input_channels = static_cast<int32_t>(shape[0])};
  for (const int axis : {0, 1}) {
    if (window->strides[axis] > window->kernel[axis]) return false;
    const int64_t extra = axis < attributes.output_padding.size() ? attributes.output_padding[axis] : 0;
    layer.window.kernel[axis] = static_cast<int32_t>(ceil_div(window->kernel[axis], window->strides[axis]));
    layer.window.pads_begin[axis] = layer.window.kernel[axis] - 1;
    layer.window.pads_end[axis] = layer.window.pads_begin[axis] +
                                  static_cast<int32_t>(ceil_div(std::max<int64_t>(extra, 0), window->strides[axis]));
    interleave.added[axis] = layer.window.pads_end[axis];
  }
  layer.output_channels = static_cast<int32_t>(window->strides[0] * window->strides[1] * shape[1]);

  const std::vector<float> values = Weights(lowering, weights).reals();
  std::vector<float> phased(layer.output_channels * shape[0] * layer.window.taps(), kGap);
  layer.has_gaps = phased.size() > values.size();
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    const int64_t y = i / shape[3] % shape[2];
    const int64_t x = i % shape[3];
    const int64_t plane = i / (shape[2] * shape[3]);
    const int64_t output =
        (y % window->strides[0] * window->strides[1] + x % window->strides[1]) * shape[1] + plane % shape[1];
    const int64_t reversed_tap = y / window->strides[0] * layer.window.kernel[1] + x / window->strides[1];
    phased[(output * shape[0] + plane / shape[1] + 1) * layer.window.taps() - 1 - reversed_tap] = not_a_gap(values[i]);
  }
  ChainBuilder none(lowering, node.output(), {});
  const SlotId phases = emit_layer(lowering, node, layer, phased, none);
  ChainBuilder chain(lowering, node.output(), channels_last(4));
  chain.extend();
  chain.emit("interleave", node, interleave, {phases});
  return true;
}

}  // namespace ovtrim::cpu
