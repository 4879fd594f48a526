#include "libplugins/onednn/primitives/problem.h"

#include "libcore/ops/nn/window.h"

namespace ovtrim::onednn {
namespace {

View dense(Dims sizes) {
  Dims strides(sizes.size());
  int64_t stride = 1;
  for (size_t axis = sizes.size(); axis-- > 0; stride *= sizes[axis]) {
    sizes[axis] = std::max<int64_t>(sizes[axis], 1);
    strides[axis] = stride;
  }
  return {std::move(sizes), std::move(strides)};
}

// With leading axes of size 1 up to `rank`.
View dense(const Shape& shape, int rank = 0) {
  Dims sizes(std::max(rank - shape.size(), 0), 1);
  sizes.insert(sizes.end(), shape.begin(), shape.end());
  return dense(std::move(sizes));
}

View as_rows(const Shape& shape) { return dense(Dims{element_count(shape, 0, shape.size() - 1), shape.back()}); }

View channels_first(const Shape& shape) {
  View view = dense(shape);
  for (Dims* dims : {&view.sizes, &view.strides}) std::rotate(dims->begin() + 1, dims->end() - 1, dims->end());
  return view;
}

}  // namespace

Views::Views(const LayerParameters& layer, const KernelContext& context) {
  const Shape& input = context.input(0).shape;
  const Shape& output = context.output(0).shape;
  const bool is_matmul = layer.operation == Operation::matmul;
  if (!is_matmul) {
    source = channels_first(input);
    target = channels_first(output);
  } else if (layer.has_constant_weights) {
    source = as_rows(input);
    target = as_rows(output);
  } else {
    source = dense(input, output.size());
    target = dense(output);
    channel_axis = output.size() - 1;
  }
  weights = dense(context.input(1).shape, static_cast<int>(target.sizes.size()));
  const bool drops_groups = !is_matmul && weights.sizes[0] == 1;
  const size_t first = is_matmul ? weights.sizes.size() - 2 : 1;
  for (Dims* dims : {&weights.sizes, &weights.strides}) {
    if (layer.swaps_weights) std::swap((*dims)[first], (*dims)[first + 1]);
    if (drops_groups) dims->erase(dims->begin());
  }
}

View Views::broadcast(bool per_channel) const {
  Dims sizes(target.sizes.size(), 1);
  if (per_channel) sizes[channel_axis] = target.sizes[channel_axis];
  return dense(std::move(sizes));
}

Problem problem_of(const LayerParameters& layer, const Views& views) {
  Problem problem;
  if (layer.operation == Operation::matmul) return problem;
  const WindowAttributes& window = layer.attributes.window;
  const bool is_transposed = layer.operation == Operation::deconvolution;
  const int rank = static_cast<int>(views.source.sizes.size()) - 2;
  for (int axis = 0; axis < rank; ++axis) {
    const int64_t input = views.source.sizes[2 + axis];
    const int64_t output = views.target.sizes[2 + axis];
    const int64_t taps = views.weights.sizes.end()[axis - rank];
    const int64_t begin = is_transposed ? transposed_padding(layer.attributes, axis, input, taps).begin
                                        : window_padding(window, axis, input, taps).begin;
    const int64_t span =
        ((is_transposed ? input : output) - 1) * window.stride(axis) + (taps - 1) * window.dilation(axis);
    problem.strides.push_back(window.stride(axis));
    problem.dilations.push_back(window.dilation(axis) - 1);
    problem.pads_begin.push_back(begin);
    problem.pads_end.push_back(is_transposed ? span + 1 - output - begin
                                             : std::max<int64_t>(span + 1 - input - begin, 0));
  }
  return problem;
}

}  // namespace ovtrim::onednn
