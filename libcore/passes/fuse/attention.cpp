#include "libcore/ops/math/attributes.h"
#include "libcore/ops/nn/attributes.h"
#include "libcore/passes/passes.h"
#include "libcore/passes/rewriting/building.h"
#include "libcore/passes/rewriting/formulas.h"
#include "libcore/passes/rewriting/matching.h"

namespace ovtrim::passes {
namespace {

// The value without its scalar factors, which join `scale`.
Value& unscaled(Value& value, double& scale) {
  const Affine affine = affine_of(value);
  if (affine.offset != 0) return value;
  scale *= affine.scale;
  return *affine.x;
}

// The attention op does not let a mask enlarge the scores, and ignores one that is a scalar.
bool is_mask_for(const Value& mask, const Value& scores) {
  if (rank_of(mask) < 2 || rank_of(mask) > rank_of(scores)) return false;
  for (int i = 1; i <= rank_of(mask); ++i) {
    const Dim dim = mask.shape[rank_of(mask) - i];
    const Dim wanted = scores.shape[rank_of(scores) - i];
    if (dim != Dim(1) && (wanted == Dim(1) || (dim.is_static() && dim != wanted))) return false;
  }
  return true;
}

bool have_equal_batches(const Value& a, const Value& b) {
  return rank_of(a) == rank_of(b) && std::equal(a.shape.begin(), a.shape.end() - 2, b.shape.begin());
}

Value* fuse(Rewriter& rewriter, Value& scores, Value* mask, Value& values) {
  double scale = 1;
  const Node* product = only_for_us(unscaled(scores, scale), "MatMul");
  if (!product || product->attributes<MatMulAttributes>().transpose_a || (mask && !is_mask_for(*mask, scores)))
    return nullptr;
  Value& queries = unscaled(product->input(0), scale);
  Value& stored_keys = unscaled(product->input(1), scale);
  for (const Value* operand : {&queries, &stored_keys, &values}) {
    // Integer kernels need to see their MatMul.
    if (!have_equal_batches(values, *operand) || produced_by(*operand, "FakeQuantize")) return nullptr;
  }
  Value& keys = product->attributes<MatMulAttributes>().transpose_b
                    ? stored_keys
                    : add_transpose(rewriter, stored_keys, matrix_transposition(rank_of(values)));
  Value* factor = add_reals(rewriter, Constant::scalar(ElementType::f32, scale), values.type);
  if (!mask) mask = &rewriter.constant(Constant::scalar(values.type, 0));
  return factor ? &rewriter.add("ScaledDotProductAttention", {&queries, &keys, &values, mask, factor}) : nullptr;
}

}  // namespace

Value* fuse_attention(Rewriter& rewriter, Node& node) {
  const Node* softmax = only_for_us(node.input(0), "Softmax");
  Value& values = node.input(1);
  const int rank = rank_of(values);
  const auto flags = node.attributes<MatMulAttributes>();
  if (!softmax || flags.transpose_a || flags.transpose_b || rank < 3 || rank > 4 || rank_of(node.input(0)) != rank ||
      normalize_axis(softmax->attributes<SoftmaxAttributes>().axis, rank) != rank - 1) {
    return nullptr;
  }
  const Node* add = only_for_us(softmax->input(0), "Add");
  if (!add || !is_broadcasting(*add)) return fuse(rewriter, softmax->input(0), nullptr, values);
  Value* fused = fuse(rewriter, add->input(0), &add->input(1), values);
  return fused ? fused : fuse(rewriter, add->input(1), &add->input(0), values);
}

}  // namespace ovtrim::passes
