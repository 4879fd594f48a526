#include "libcore/ops/nn/window.h"
#include "libplugins/onednn/parameters.h"

namespace ovtrim::onednn {
namespace {

void check_channels(Dim given, Dim wanted) {
  OVTRIM_CHECK(given.overlaps(wanted), "the data has %s channels, but the weights are for %s", to_string(given).c_str(),
               to_string(wanted).c_str());
}

PartialShape convolved_shape(const LayerParameters& layer, PartialShape shape, const PartialShape& weights) {
  check_channels(shape.back(), weights[0] * weights[2 - layer.swaps_weights]);
  shape.back() = weights[0] * weights[1 + layer.swaps_weights];
  for (int axis = 0; axis < shape.size() - 2; ++axis) {
    Dim& size = shape[1 + axis];
    const int64_t taps = weights[3 + axis].min;
    size = layer.operation == Operation::convolution ? window_output_size(layer.attributes.window, axis, size, taps)
                                                     : transposed_output_size(layer.attributes, axis, size, taps);
  }
  return shape;
}

PartialShape multiplied_shape(const LayerParameters& layer, PartialShape left, PartialShape right) {
  Dim& depth = right[right.size() - 2];
  if (layer.swaps_weights) std::swap(depth, right.back());
  check_channels(left.back(), depth);
  left.back() = right.back();
  if (layer.has_constant_weights) return left;
  depth = 1;
  return broadcast(left, right);
}

}  // namespace

void infer_layer(const LayerParameters& layer, ShapeContext& context) {
  const PartialShape shape = layer.operation == Operation::matmul
                                 ? multiplied_shape(layer, context.shape(0), context.shape(1))
                                 : convolved_shape(layer, context.shape(0), context.shape(1));
  context.set_shape(0, shape);
}

}  // namespace ovtrim::onednn
