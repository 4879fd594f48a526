#include "libcore/ops/tensor/attributes.h"
#include "libcore/passes/passes.h"
#include "libcore/passes/rewriting/building.h"
#include "libcore/passes/rewriting/matching.h"

namespace ovtrim::passes {
namespace {

// Whether a Reshape gives the same for every input with that many elements.
bool ignores_input_shape(const Node& node) {
  if (!node.is("Reshape")) return false;
  if (!node.attributes<ReshapeAttributes>().special_zero) return true;
  const auto pattern = integers_of(node.input(1));
  return pattern && std::ranges::count(*pattern, 0) == 0;
}

// The positions, in the longer of its two shapes, of the axes that a Squeeze or an Unsqueeze removes or adds.
std::optional<std::vector<int64_t>> unit_axes(const Node& node) {
  if (node.is("Reshape") || node.input_count() < 2 || rank_of(node.output()) < 0) return {};
  const int before = rank_of(node.input(0));
  const int after = rank_of(node.output());
  auto axes = axes_of(node.input(1), std::max(before, after));
  return axes && before >= 0 && std::ssize(*axes) == std::abs(before - after) ? axes : std::nullopt;
}

Value* merge_unit_axes(Rewriter& rewriter, const Node& first, const Node& second) {
  const auto first_axes = unit_axes(first);
  const auto second_axes = unit_axes(second);
  if (!first_axes || !second_axes) return nullptr;
  if (!first.is(second.type())) return first_axes == second_axes ? &first.input(0) : nullptr;
  std::vector<int64_t> axes = second.is("Unsqueeze") ? *second_axes : *first_axes;
  const size_t outer_count = axes.size();
  for (int64_t axis : second.is("Unsqueeze") ? *first_axes : *second_axes) {
    for (size_t i = 0; i < outer_count; ++i) axis += axes[i] <= axis;
    axes.push_back(axis);
  }
  return &rewriter.add_like(second, {&first.input(0), &rewriter.list(axes)});
}

Value* reshape_directly(Rewriter& rewriter, const Node& node, Value& source) {
  if (node.output().shape.is_static() && source.shape == node.output().shape) return &source;
  Value* direct = ignores_input_shape(node) ? &rewriter.add_like(node, {&source, &node.input(1)})
                                            : add_reshape(rewriter, source, node.output().shape);
  // The skipped layer may have known the shape better.
  return direct && direct->shape == node.output().shape ? direct : nullptr;
}

}  // namespace

Value* merge_reshapes(Rewriter& rewriter, Node& node) {
  const Node& before = *node.input(0).producer;
  if (is_reshaping(before)) {
    Value* merged = merge_unit_axes(rewriter, before, node);
    return merged ? merged : reshape_directly(rewriter, node, before.input(0));
  }
  // An activation between two Reshapes moves up, where it can join the layer that made its input.
  if (!is_unary(before) || !node.input(0).sole_consumer() || rewriter.is_constant_expression(node.output())) {
    return nullptr;
  }
  const Node& first = *before.input(0).producer;
  if (!is_reshaping(first) || !before.input(0).sole_consumer()) return nullptr;
  std::vector<Value*> inputs = before.inputs();
  inputs[0] = &first.input(0);
  return reshape_directly(rewriter, node, rewriter.add_like(before, inputs));
}

Value* transpose_to_reshape(Rewriter& rewriter, Node& node) {
  const auto order = order_of(node);
  if (!order) return nullptr;
  Shape long_axes;
  for (const int64_t axis : *order) {
    if (node.input(0).shape[axis] != Dim(1)) long_axes.push_back(axis);
  }
  return is_identity(long_axes) ? add_reshape(rewriter, node.input(0), node.output().shape) : nullptr;
}

}  // namespace ovtrim::passes
