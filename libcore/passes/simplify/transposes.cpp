#include "libcore/ops/math/attributes.h"
#include "libcore/passes/passes.h"
#include "libcore/passes/rewriting/building.h"
#include "libcore/passes/rewriting/matching.h"

namespace ovtrim::passes {

Value* merge_transposes(Rewriter& rewriter, Node& node) {
  const Node* first = produced_by(node.input(0), "Transpose");
  const auto order = first && order_of(*first) ? order_of(node) : std::nullopt;
  return order ? &add_transpose(rewriter, node.input(0), *order) : nullptr;
}

Value* transpose_into_matmul(Rewriter& rewriter, Node& node) {
  for (const int side : {0, 1}) {
    const Node* transpose = produced_by(node.input(side), "Transpose");
    const int rank = rank_of(node.input(side));
    if (!transpose || rank < 2 || order_of(*transpose) != matrix_transposition(rank)) continue;
    Node& product = rewriter.copy(node, node.inputs());
    product.set_input(side, transpose->input(0));
    auto& flags = product.attributes<MatMulAttributes>();
    (side == 0 ? flags.transpose_a : flags.transpose_b) ^= true;
    return &rewriter.adopt(product);
  }
  return nullptr;
}

Value* transpose_past_reduction(Rewriter& rewriter, Node& node) {
  const Node* transpose = is_reduction(node) ? only_for_us(node.input(0), "Transpose") : nullptr;
  const auto order = transpose ? order_of(*transpose) : std::nullopt;
  auto axes = order ? axes_of(node.input(1), order->size()) : std::nullopt;
  if (!axes || axes->empty()) return nullptr;
  for (int64_t& axis : *axes) axis = (*order)[axis];
  std::ranges::sort(*axes);
  Shape rest = *order;
  if (!node.attributes<ReduceAttributes>().keep_dims) {
    rest = {};
    for (const int64_t axis : *order) {
      const auto place = std::ranges::lower_bound(*axes, axis);
      if (place == axes->end() || *place != axis) rest.push_back(axis - (place - axes->begin()));
    }
  }
  return &add_transpose(rewriter, rewriter.add_like(node, {&transpose->input(0), &rewriter.list(*axes)}), rest);
}

}  // namespace ovtrim::passes
