#include "libcore/passes/rewriting/weights.h"

#include "libcore/graph/evaluate.h"
#include "libcore/passes/rewriting/building.h"
#include "libcore/passes/rewriting/matching.h"

namespace ovtrim::passes {
namespace {

constexpr int kLongestChain = 6;

using Rearrangement = FunctionRef<std::optional<Constant>(const Constant&)>;

bool is_link(const Node& node) {
  return node.is("Convert") ||
         (node.is_any_of({"Subtract", "Multiply", "Add", "FakeQuantize"}) && is_broadcasting(node));
}

Value* rebuild(Rewriter& rewriter, Value& value, Rearrangement rearrange, int depth = 0) {
  const Node& node = *value.producer;
  if (node.constant) {
    const auto constant = rearrange(*node.constant);
    return constant ? &rewriter.constant(*constant) : nullptr;
  }
  if (depth == kLongestChain || !is_link(node)) return nullptr;
  std::vector<Value*> inputs = node.inputs();
  for (Value*& input : inputs) {
    const bool fits_any_shape = &input != inputs.data() && has_one_element(*input) && rank_of(*input) <= 1;
    if (!fits_any_shape && !(input = rebuild(rewriter, *input, rearrange, depth + 1))) return nullptr;
  }
  return &rewriter.add_like(node, inputs);
}

// The shape that an operand of a tensor must take when that tensor is reshaped. Dimensions fall into groups with equal
// products before and after, and the operand must vary along all of a group or along none of it.
std::optional<Shape> follow_reshape(const Shape& operand, const Shape& from, const Shape& to) {
  Shape result(to.size(), 1);
  for (int i = 0, j = 0; i < from.size();) {
    int64_t before = from[i];
    int64_t varying = operand[i++];
    const int first = j;
    for (int64_t after = 1; after != before;) {
      if (after < before) {
        after *= to[j++];
      } else {
        before *= from[i];
        varying *= operand[i++];
      }
    }
    if (varying != 1 && varying != before) return {};
    if (varying != 1) std::copy(to.begin() + first, to.begin() + j, result.begin() + first);
  }
  return result;
}

Value* if_shaped(Value* value, const Shape& shape) { return value && value->shape == shape ? value : nullptr; }

}  // namespace

Value* add_reshaped_weights(Rewriter& rewriter, Value& weights, const Shape& shape) {
  if (!weights.shape.is_static() || element_count(shape) == 0) return nullptr;
  const Shape from = weights.shape.to_shape();
  const auto reshape = [&](const Constant& part) -> std::optional<Constant> {
    const auto to = follow_reshape(aligned(part.shape, from.size()), from, shape);
    return to ? std::optional(part.reshaped(*to)) : std::nullopt;
  };
  return if_shaped(rebuild(rewriter, weights, reshape), shape);
}

Value* add_transposed_weights(Rewriter& rewriter, Value& weights, const Shape& order, const Node& transpose) {
  if (!weights.shape.is_static()) return nullptr;
  const Shape from = aligned(weights.shape.to_shape(), order.size());
  const bool may_copy = element_count(from) <= CF_BYTE_THRESHOLD || private_weights(weights);
  const auto permute = [&](const Constant& part) -> std::optional<Constant> {
    const Constant full = part.reshaped(aligned(part.shape, order.size()));
    Shape long_axes;
    for (const int64_t axis : order) {
      if (full.shape[axis] != 1) long_axes.push_back(axis);
    }
    if (is_identity(long_axes)) return full.reshaped(compose(full.shape, order));
    if (!may_copy) return {};
    const Constant axes = Constant::list({order.begin(), order.end()});
    return evaluate(transpose, {full, axes}, Rounding::keep_wide)[0].converted(part.type);
  };
  return if_shaped(rebuild(rewriter, weights, permute), compose(from, order));
}

const Constant* private_weights(const Value& weights) {
  const Value* value = &weights;
  for (int depth = 0; depth <= kLongestChain && value->sole_consumer(); ++depth) {
    if (value->constant()) return value->constant();
    if (!is_link(*value->producer) && !is_reshaping(*value->producer)) break;
    value = &value->producer->input(0);
  }
  return nullptr;
}

}  // namespace ovtrim::passes
