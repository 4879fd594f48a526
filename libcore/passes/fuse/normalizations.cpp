#include <cmath>

#include "libcore/ops/math/attributes.h"
#include "libcore/ops/nn/attributes.h"
#include "libcore/passes/passes.h"
#include "libcore/passes/rewriting/building.h"
#include "libcore/passes/rewriting/formulas.h"
#include "libcore/passes/rewriting/matching.h"
#include "libcore/passes/rewriting/weights.h"

namespace ovtrim::passes {
namespace {

// A reduction that keeps its axes, so that its result lines up with its input.
struct Reduced {
  Value* data = nullptr;
  std::vector<int64_t> axes;
};

Reduced reduced_by(const Value& value, std::string_view type) {
  const Node* node = produced_by(value, type);
  if (!node || !node->attributes<ReduceAttributes>().keep_dims || !is_real(value.type)) return {};
  const auto axes = axes_of(node->input(1), rank_of(value));
  return axes && !axes->empty() ? Reduced{&node->input(0), *axes} : Reduced{};
}

// The operands of x - reduction(x).
Reduced centred_by(const Value& value, std::string_view type) {
  const Node* subtract = produced_by(value, "Subtract");
  if (!subtract || !is_broadcasting(*subtract)) return {};
  const Reduced centre = reduced_by(subtract->input(1), type);
  return centre.data == &subtract->input(0) ? centre : Reduced{};
}

// What a divisor is the square root of, with the guard that keeps it from 0.
struct Root {
  Value* radicand = nullptr;
  double guard = 0;
  bool is_guard_outside = false;
  bool is_guard_added = true;
  bool is_norm = false;  // `radicand` is a ReduceL2, which takes the root itself
};

Value& strip_guard(Value& value, Root& root) {
  for (const bool is_added : {true, false}) {
    const WithScalar guard = with_scalar(value, is_added ? "Add" : "Maximum");
    if (!guard || guard.scalar <= 0) continue;
    root.guard = guard.scalar;
    root.is_guard_added = is_added;
    return *guard.data;
  }
  return value;
}

// `exponent` is 1 for a divisor, and -1 for a factor.
Root root_of(Value& value, int exponent) {
  Root root;
  if (exponent < 0) {
    if (const WithScalar inverse = with_scalar(value, "Power"); inverse.scalar == -1) return root_of(*inverse.data, 1);
    const Node* reciprocal = only_for_us(value, "Divide");
    if (reciprocal && is_broadcasting(*reciprocal) && uniform_value(reciprocal->input(0)) == 1.0 &&
        broadcasts_into(reciprocal->input(0).shape, reciprocal->input(1).shape)) {
      return root_of(reciprocal->input(1), 1);
    }
  }
  Value& bare = exponent > 0 ? strip_guard(value, root) : value;
  root.is_guard_outside = root.guard > 0;
  const WithScalar power = with_scalar(bare, "Power");
  const Node* sqrt = exponent > 0 ? only_for_us(bare, "Sqrt") : nullptr;
  if (sqrt || power.scalar == 0.5 * exponent) {
    Value& inside = sqrt ? sqrt->input(0) : *power.data;
    root.radicand = root.is_guard_outside ? &inside : &strip_guard(inside, root);
  } else if (exponent > 0 && only_for_us(bare, "ReduceL2")) {
    root.radicand = &bare;
    root.is_norm = true;
  }
  return root.guard > 0 ? root : Root{};
}

// Offers `fuse` each way to read the node as a numerator over a root.
Value* fuse_quotient(const Node& node, FunctionRef<Value*(Value& numerator, const Root& root)> fuse) {
  if (!is_broadcasting(node)) return nullptr;
  for (int side = 0; side < (node.is("Divide") ? 1 : 2); ++side) {
    const Root root = root_of(node.input(1 - side), node.is("Divide") ? 1 : -1);
    if (Value* fused = root.radicand ? fuse(node.input(side), root) : nullptr) return fused;
  }
  return nullptr;
}

}  // namespace

Value* fuse_mvn(Rewriter& rewriter, Node& node) {
  return fuse_quotient(node, [&](Value& deviation, const Root& root) -> Value* {
    const Reduced mean = centred_by(deviation, "ReduceMean");
    const Reduced variance = reduced_by(*root.radicand, "ReduceMean");
    if (!mean.data || !variance.data || variance.axes != mean.axes || !root.is_guard_added) return nullptr;
    const Node* difference = only_for_us(*variance.data, "SquaredDifference");
    const bool is_variance = root_of_square(*variance.data) == &deviation ||
                             (difference && difference->inputs() == deviation.producer->inputs());
    if (!is_variance) return nullptr;
    const MvnAttributes attributes{
        .eps = static_cast<float>(root.guard),
        .eps_mode = root.is_guard_outside ? MvnEpsMode::outside_sqrt : MvnEpsMode::inside_sqrt};
    return &rewriter.add("MVN", {mean.data, &rewriter.list(mean.axes)}, attributes);
  });
}

Value* fuse_group_norm(Rewriter& rewriter, Node& node) {
  const WithConstant bias = with_constant(node);
  const WithConstant scale = bias ? with_constant(*bias.data, "Multiply") : WithConstant{};
  const Node* restore = scale ? only_for_us(*scale.data, "Reshape") : nullptr;
  const Node* mvn = restore ? only_for_us(restore->input(0), "MVN") : nullptr;
  const Node* group = mvn && mvn->input_count() == 2 ? only_for_us(mvn->input(0), "Reshape") : nullptr;
  if (!group) return nullptr;
  Value& x = group->input(0);
  const PartialShape& groups = group->output().shape;
  const Node* shape_of = produced_by(restore->input(1), "ShapeOf");
  const bool is_restored =
      (x.shape.is_static() && x.shape == restore->output().shape) || (shape_of && &shape_of->input(0) == &x);
  const auto pattern = integers_of(group->input(1));
  const auto& attributes = mvn->attributes<MvnAttributes>();
  if (!is_restored || rank_of(x) < 3 || groups.size() != 3 || !pattern || !x.shape[1].is_static() ||
      (*pattern)[1] <= 0 || x.shape[1].min % (*pattern)[1] != 0 ||
      ((*pattern)[0] != 0 && Dim((*pattern)[0]) != x.shape[0]) ||
      axes_of(mvn->input(1), 3) != std::vector<int64_t>{2} || !attributes.normalize_variance ||
      attributes.eps_mode != MvnEpsMode::inside_sqrt) {
    return nullptr;
  }
  std::vector<Value*> inputs{&x};
  for (Value* operand : {scale.constant, bias.constant}) {
    const Shape shape = aligned(operand->shape.to_shape(), rank_of(x));
    if (shape[1] != x.shape[1].min || element_count(shape) != shape[1]) return nullptr;
    if (!inputs.emplace_back(add_reshaped_weights(rewriter, *operand, {shape[1]}))) return nullptr;
  }
  return &rewriter.add("GroupNormalization", inputs, GroupNormalizationAttributes{(*pattern)[1], attributes.eps});
}

Value* fuse_normalize_l2(Rewriter& rewriter, Node& node) {
  return fuse_quotient(node, [&](Value& x, const Root& root) -> Value* {
    const Reduced sum = reduced_by(*root.radicand, root.is_norm ? "ReduceL2" : "ReduceSum");
    if (!sum.data || (root.is_norm ? sum.data : root_of_square(*sum.data)) != &x) return nullptr;
    // NormalizeL2 guards the sum. A maximum can move under the root; an addition cannot.
    const auto eps = static_cast<float>(root.is_guard_outside ? root.guard * root.guard : root.guard);
    if ((root.is_guard_outside && root.is_guard_added) || !std::isnormal(eps)) return nullptr;
    return &rewriter.add("NormalizeL2", {&x, &rewriter.list(sum.axes)},
                         NormalizeL2Attributes{eps, root.is_guard_added ? NormEpsMode::add : NormEpsMode::max});
  });
}

Value* fuse_softmax(Rewriter& rewriter, Node& node) {
  const Node* exp = produced_by(node.input(0), "Exp");
  const Reduced sum = reduced_by(node.input(1), "ReduceSum");
  if (!exp || !is_broadcasting(node) || sum.data != &node.input(0) || sum.axes.size() != 1) return nullptr;
  const Reduced peak = centred_by(exp->input(0), "ReduceMax");
  return &rewriter.add("Softmax", {peak.axes == sum.axes ? peak.data : &exp->input(0)}, SoftmaxAttributes{sum.axes[0]});
}

}  // namespace ovtrim::passes
