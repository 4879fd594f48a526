#include "libcore/passes/rewriting/building.h"

#include <cstring>

#include "libcore/ops/tensor/attributes.h"
#include "libcore/passes/rewriting/matching.h"

namespace ovtrim::passes {
namespace {

float broadcast_element(const Constant& reals, const Shape& full, int64_t index) {
  int64_t offset = 0;
  int64_t stride = 1;
  for (int i = 1; i <= reals.shape.size(); ++i) {
    const int64_t size = reals.shape[reals.shape.size() - i];
    offset += index % size * stride;
    stride *= size;
    index /= full[full.size() - i];
  }
  return reinterpret_cast<const float*>(reals.bytes.data.get())[offset];
}

}  // namespace

Constant combine(const Constant& a, const Constant& b, float (*operation)(float, float)) {
  const Shape shape = broadcast(a.shape, b.shape).to_shape();
  std::vector<float> values(element_count(shape));
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    values[i] = operation(broadcast_element(a, shape, i), broadcast_element(b, shape, i));
  }
  return Constant::of(shape, values);
}

Constant negated(const Constant& reals) {
  return combine(reals, reals, [](float value, float) { return -value; });
}

bool all_elements(const Constant& reals, bool (*holds)(float)) { return std::ranges::all_of(reals.floats(), holds); }

std::optional<Constant> exactly_as(const Constant& reals, ElementType type) {
  if (reals.type == type) return reals;
  Constant narrow = reals.converted(type);
  const SharedBytes again = narrow.converted(reals.type).bytes;
  if (again.size > 0 && std::memcmp(again.data.get(), reals.bytes.data.get(), again.size) != 0) return {};
  return narrow;
}

Value* add_reals(Rewriter& rewriter, const Constant& reals, ElementType type) {
  const auto constant = exactly_as(reals, type);
  return constant ? &rewriter.constant(*constant) : nullptr;
}

Value* add_binary(Rewriter& rewriter, OpName op, Value& data, const Constant& reals) {
  Value* constant = add_reals(rewriter, reals, data.type);
  return constant ? &rewriter.add(op, {&data, constant}) : nullptr;
}

Value* add_reshape(Rewriter& rewriter, Value& data, const PartialShape& shape) {
  if (!shape.has_rank()) return nullptr;
  if (shape.is_static() && data.shape == shape) return &data;
  std::vector<int64_t> pattern;
  for (const Dim dim : shape) pattern.push_back(dim.is_static() ? dim.min : -1);
  if (std::ranges::count(pattern, -1) + std::ranges::count(pattern, 0) > 1) return nullptr;
  return &rewriter.add("Reshape", {&data, &rewriter.list(pattern)}, ReshapeAttributes{});
}

Shape inverse(const Shape& order) {
  Shape undone(order.size());
  for (int i = 0; i < order.size(); ++i) undone[order[i]] = i;
  return undone;
}

Shape compose(const Shape& first, const Shape& second) {
  Shape both;
  for (const int64_t axis : second) both.push_back(first[axis]);
  return both;
}

bool is_identity(const Shape& order) { return std::ranges::is_sorted(order); }

Shape matrix_transposition(int rank) {
  Shape order;
  for (int axis = 0; axis < rank; ++axis) order.push_back(axis);
  if (rank >= 2) std::swap(order[rank - 1], order[rank - 2]);
  return order;
}

Value& add_transpose(Rewriter& rewriter, Value& data, const Shape& order) {
  const Node* earlier = produced_by(data, "Transpose");
  const auto first = earlier ? order_of(*earlier) : std::nullopt;
  Value& source = first ? earlier->input(0) : data;
  const Shape both = first ? compose(*first, order) : order;
  return is_identity(both) ? source : rewriter.add("Transpose", {&source, &rewriter.list(both)});
}

}  // namespace ovtrim::passes
