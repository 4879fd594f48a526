// Works out the elements of shape tensors: exactly where possible, and otherwise as intervals.
#include "libcore/graph/evaluate.h"
#include "libcore/graph/inference.h"

namespace ovtrim {
namespace {

// Shape subgraphs are small and shallow. Past these limits a value counts as unknown, which is always safe.
constexpr int64_t kMaxElements = 1024;
constexpr int kMaxDepth = 256;

const KnownElements& lookup(const Value& value, int depth);

bool is_small(const Value& value) { return value.shape.is_static() && element_count(value.shape).max <= kMaxElements; }

std::vector<Dim> bounds_of(const Value& value, int depth) {
  const KnownElements& known = lookup(value, depth);
  if (known.exact) {
    const std::vector<int64_t> integers = known.exact->integers();
    return {integers.begin(), integers.end()};
  }
  return known.bounds.empty() ? std::vector(element_count(value.shape).min, Dim::any_integer()) : known.bounds;
}

// An op that only moves elements moves their lower and their upper bounds alike.
std::vector<Dim> move_bounds(const Value& value, int depth) {
  const Node& node = *value.producer;
  std::vector<int64_t> ends[2];
  for (const bool upper : {false, true}) {
    std::vector<Constant> inputs;
    for (const Value* input : node.inputs()) {
      if (!inputs.empty() && !node.is("Concat")) {
        if (!lookup(*input, depth).exact) return {};
        inputs.push_back(*lookup(*input, depth).exact);
        continue;
      }
      std::vector<int64_t> end;
      for (const Dim bound : bounds_of(*input, depth)) end.push_back(upper ? bound.max : bound.min);
      inputs.push_back(Constant::of(input->shape.to_shape(), end));
    }
    ends[upper] = evaluate(node, inputs, Rounding::keep_wide)[value.index].integers();
  }
  std::vector<Dim> bounds;
  for (size_t i = 0; i < ends[0].size(); ++i) bounds.emplace_back(ends[0][i], ends[1][i]);
  return bounds;
}

Dim combine(const Node& node, Dim a, Dim b) {
  if (node.is("Add")) return a + b;
  if (node.is("Subtract")) return a - b;
  if (node.is("Multiply")) return a * b;
  if (node.is("Maximum")) return {std::max(a.min, b.min), std::max(a.max, b.max)};
  if (node.is("Minimum")) return {std::min(a.min, b.min), std::min(a.max, b.max)};
  return a.min >= 0 && b.is_static() && b.min > 0 ? floor_div(a, b.min) : Dim::any_integer();
}

std::vector<Dim> derive_bounds(const Value& value, int depth) {
  const Node& node = *value.producer;
  if (node.is("ShapeOf")) return {node.input(0).shape.begin(), node.input(0).shape.end()};
  if (!is_integer(node.input(0).type) || bits_of(value.type) < 32) return {};
  if (node.traits().is_view || node.is("Convert")) return bounds_of(node.input(0), depth);
  if (node.is_any_of({"Concat", "Gather", "Slice", "StridedSlice", "Split", "VariadicSplit", "Broadcast"})) {
    return move_bounds(value, depth);
  }
  const auto count = static_cast<size_t>(element_count(value.shape).min);
  if (node.is("ReduceProd") && count == 1) {
    Dim product = 1;
    for (const Dim factor : bounds_of(node.input(0), depth)) product = product * factor;
    return {product};
  }
  if (!node.is_any_of({"Add", "Subtract", "Multiply", "Divide", "Maximum", "Minimum"})) return {};
  const std::vector<Dim> a = bounds_of(node.input(0), depth);
  const std::vector<Dim> b = bounds_of(node.input(1), depth);
  if ((a.size() != 1 && a.size() != count) || (b.size() != 1 && b.size() != count)) return {};
  std::vector<Dim> bounds;
  for (size_t i = 0; i < count; ++i) bounds.push_back(combine(node, a[i % a.size()], b[i % b.size()]));
  return bounds;
}

KnownElements derive(const Value& value, int depth) {
  const Node& node = *value.producer;
  if (node.constant) return {node.constant->converted(arithmetic_type(value.type)), {}};
  if (!is_small(value) || !can_evaluate(node) || depth > kMaxDepth) return {};
  if (!node.is("ShapeOf")) {
    std::vector<Constant> inputs;
    for (const Value* input : node.inputs()) {
      if (!is_small(*input)) return {};
      if (const auto& exact = lookup(*input, depth).exact) inputs.push_back(*exact);
    }
    if (inputs.size() == node.inputs().size()) {
      const Constant result = evaluate(node, inputs, Rounding::keep_wide)[value.index];
      return {result.converted(arithmetic_type(value.type)), {}};
    }
  }
  if (!is_integer(value.type)) return {};
  std::vector<Dim> bounds = derive_bounds(value, depth);
  if (std::ssize(bounds) != element_count(value.shape).min) return {};
  if (!std::ranges::all_of(bounds, &Dim::is_static)) return {std::nullopt, std::move(bounds)};
  std::vector<int64_t> exact;
  for (const Dim bound : bounds) exact.push_back(bound.min);
  return {Constant::of(value.shape.to_shape(), exact).converted(arithmetic_type(value.type)), {}};
}

const KnownElements& lookup(const Value& value, int depth) {
  if (!value.known) value.known = std::make_unique<KnownElements>(derive(value, depth + 1));
  return *value.known;
}

}  // namespace

const KnownElements& known_elements(const Value& value) { return lookup(value, 0); }

}  // namespace ovtrim
