// Several layers of one kind that a single layer can stand for.
#include "libcore/ops/math/attributes.h"
#include "libcore/ops/tensor/attributes.h"
#include "libcore/passes/passes.h"
#include "libcore/passes/rewriting/building.h"
#include "libcore/passes/rewriting/matching.h"

namespace ovtrim::passes {
namespace {

bool is_mergeable_reduction(const Node& node) {
  return node.is_any_of({"ReduceSum", "ReduceMax", "ReduceMin"}) ||
         (node.is("ReduceMean") && is_real(node.output().type));
}

Value* keep_reduced_axes(Rewriter& rewriter, const Node& reduction, const Node& reshaping) {
  if (reduction.attributes<ReduceAttributes>().keep_dims) return nullptr;
  Value& kept = rewriter.add({reduction.type(), reduction.version()}, reduction.inputs(), ReduceAttributes{true});
  const int rank = rank_of(kept);
  const auto axes = axes_of(reduction.input(1), rank);
  const bool restores =
      kept.shape.is_static() || (reshaping.is("Unsqueeze") && axes && axes == axes_of(reshaping.input(1), rank));
  return restores && kept.shape == reshaping.output().shape ? &kept : nullptr;
}

// A slice that takes consecutive elements of one axis, and all of the others.
struct Piece {
  Value* value;
  int axis;
  int64_t begin, size;
};

std::optional<Piece> piece_of(const Node& node) {
  const PartialShape& whole = node.input(0).shape;
  const PartialShape& part = node.output().shape;
  if (!whole.is_static() || !part.is_static() || whole.size() != part.size()) return {};
  const int axis = static_cast<int>(std::ranges::mismatch(whole, part).in1 - whole.begin());
  if (axis == whole.size() || !std::equal(whole.begin() + axis + 1, whole.end(), part.begin() + axis + 1)) return {};
  const auto begins = integers_of(node.input(1));
  const auto steps = node.input_count() > 3 ? integers_of(node.input(3)) : std::vector<int64_t>();
  const auto axes = node.input_count() > 4 ? integers_of(node.input(4)) : std::vector<int64_t>();
  if (!begins || !steps || !axes || std::ranges::count(*steps, 1) != std::ssize(*steps)) return {};
  const StridedSliceAttributes masks =
      node.is("Slice") ? StridedSliceAttributes{} : node.attributes<StridedSliceAttributes>();
  if (masks.new_axis_mask || masks.shrink_axis_mask) return {};
  // An ellipsis stands for the axes that have no item, and so shifts the items after it.
  int shift = 0;
  for (int item = 0; item < std::ssize(*begins); ++item) {
    if (masks.ellipsis_mask & bit_set(item)) {
      shift = whole.size() - static_cast<int>(begins->size());
    } else if ((axes->empty() ? item + shift : normalize_axis((*axes)[item], whole.size())) == axis) {
      const int64_t begin = masks.begin_mask & bit_set(item) ? 0 : (*begins)[item];
      return Piece{&node.output(), axis, begin < 0 ? std::max<int64_t>(begin + whole[axis].min, 0) : begin,
                   part[axis].min};
    }
  }
  return {};
}

void split_if_divided(Rewriter& rewriter, Value& whole, std::vector<Piece> pieces) {
  std::ranges::stable_sort(pieces, {}, &Piece::begin);
  std::vector<int64_t> sizes;
  int64_t end = 0;
  for (const Piece& piece : pieces) {
    if (piece.axis != pieces[0].axis || piece.begin != end || piece.size == 0) return;
    end += sizes.emplace_back(piece.size);
  }
  if (whole.shape[pieces[0].axis] != Dim(end)) return;
  Value& axis = rewriter.constant(Constant::scalar(ElementType::i64, pieces[0].axis));
  const Node& split = *rewriter.add("VariadicSplit", {&whole, &axis, &rewriter.list(sizes)}).producer;
  std::vector<Replacement> replacements;
  for (int i = 0; i < split.output_count(); ++i) replacements.push_back({pieces[i].value, &split.output(i)});
  rewriter.replace(replacements);
}

}  // namespace

Value* merge_reductions(Rewriter& rewriter, Node& node) {
  if (node.input_count() == 0 || !node.input(0).sole_consumer()) return nullptr;
  const Node& first = *node.input(0).producer;
  if (!is_mergeable_reduction(first)) return nullptr;
  if (is_reshaping(node)) return keep_reduced_axes(rewriter, first, node);
  if (!node.is(first.type())) return nullptr;
  const bool keeps_axes = first.attributes<ReduceAttributes>().keep_dims;
  auto axes = axes_of(first.input(1), rank_of(first.input(0)));
  const auto later = axes_of(node.input(1), rank_of(node.input(0)));
  if (!axes || !later || keeps_axes != node.attributes<ReduceAttributes>().keep_dims) return nullptr;
  const size_t earlier_count = axes->size();
  for (int64_t axis : *later) {
    for (size_t i = 0; i < earlier_count && !keeps_axes; ++i) axis += (*axes)[i] <= axis;
    if (std::ranges::count(*axes, axis) == 0) axes->push_back(axis);
  }
  std::ranges::sort(*axes);
  return &rewriter.add_like(node, {&first.input(0), &rewriter.list(*axes)});
}

Value* merge_concats(Rewriter& rewriter, Node& node) {
  const int rank = rank_of(node.output());
  const auto is_alike = [&](const Node* other) {
    return other && other->is("Concat") &&
           normalize_axis(other->attributes<ConcatAttributes>().axis, rank) ==
               normalize_axis(node.attributes<ConcatAttributes>().axis, rank);
  };
  // The outermost one takes in all the others at once, which keeps a long chain linear.
  if (rank < 1 || is_alike(node.output().sole_consumer())) return nullptr;
  std::vector<Value*> inputs;
  std::vector<Value*> open(node.inputs().rbegin(), node.inputs().rend());
  while (!open.empty()) {
    Value* input = open.back();
    open.pop_back();
    if (const Node* inner = only_for_us(*input, "Concat"); is_alike(inner)) {
      open.insert(open.end(), inner->inputs().rbegin(), inner->inputs().rend());
    } else {
      inputs.push_back(input);
    }
  }
  return inputs == node.inputs() ? nullptr : &rewriter.add_like(node, inputs);
}

void merge_slices(Rewriter& rewriter) {
  rewriter.sweep([&](Node& node) {
    for (int i = 0; i < node.output_count(); ++i) {
      std::vector<Piece> pieces;
      for (const Use use : node.output(i).uses()) {
        if (use.input != 0 || !use.node->is_any_of({"Slice", "StridedSlice"})) continue;
        if (const auto piece = piece_of(*use.node)) pieces.push_back(*piece);
      }
      if (pieces.size() > 1) return split_if_divided(rewriter, node.output(i), std::move(pieces));
    }
  });
}

}  // namespace ovtrim::passes
