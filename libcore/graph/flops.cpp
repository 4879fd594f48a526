#include "libcore/graph/flops.h"

#include "libcore/ops/math/attributes.h"

namespace ovtrim {
namespace {

double product(const Value& value, int first = 0, int last = kMaxRank) {
  double result = 1;
  for (int axis = first; axis < std::min(last, value.shape.size()); ++axis) {
    result *= static_cast<double>(value.shape[axis].min);
  }
  return value.shape.is_static() ? result : 0;
}

double from_end(const Value& value, int place) {
  const int axis = std::max(value.shape.size() - place, 0);
  return product(value, axis, axis + 1);
}

double multiply_adds(const Node& node) {
  if (node.is("Convolution")) return product(node.output()) * product(node.input(1), 1);
  if (node.is("GroupConvolution")) return product(node.output()) * product(node.input(1), 2);
  if (node.is("ConvolutionBackpropData")) return product(node.input(0)) * product(node.input(1), 1);
  if (node.is("GroupConvolutionBackpropData")) return product(node.input(0)) * product(node.input(1), 2);
  if (node.is("MatMul")) {
    return product(node.output()) * from_end(node.input(0), node.attributes<MatMulAttributes>().transpose_a ? 2 : 1);
  }
  if (node.is("ScaledDotProductAttention")) {
    return (product(node.input(0)) + product(node.output())) * from_end(node.input(1), 2);
  }
  if (node.is_any_of({"LSTMSequence", "GRUSequence", "RNNSequence", "LSTMCell", "GRUCell", "RNNCell"})) {
    const bool is_sequence = node.type().ends_with("Sequence");
    const int weights = 2 + (node.type().starts_with("LSTM") ? 1 : 0) + (is_sequence ? 1 : 0);
    return product(node.input(0), 0, is_sequence ? 2 : 1) *
           (product(node.input(weights)) + product(node.input(weights + 1)));
  }
  return 0;
}

}  // namespace

double flops_of(const Node& node) { return 2 * multiply_adds(node); }

}  // namespace ovtrim
