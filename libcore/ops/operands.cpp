#include "libcore/ops/operands.h"

namespace ovtrim {
namespace {

[[noreturn]] void fail_on_types(const ShapeContext& context, int first, int second) {
  fail("input %d is %s and input %d is %s, but they must have one type", first, name_of(context.type(first)), second,
       name_of(context.type(second)));
}

}  // namespace

Shape list_of(const Tensor& tensor) {
  Shape list;
  for (int64_t i = 0, count = tensor.size(); i < count; ++i) list.push_back(tensor.integer(i));
  return list;
}

PartialShape list_of(const ShapeContext& context, int input) {
  const std::vector<Dim> bounds = context.bounds(input);
  return {bounds.begin(), bounds.end()};
}

PartialShape sizes_of(const ShapeContext& context, int input) {
  PartialShape sizes = list_of(context, input);
  for (Dim& size : sizes) {
    OVTRIM_CHECK(size.max >= 0, "input %d holds %ld, but must not be negative", input, size.max);
    size.min = std::max<int64_t>(size.min, 0);
  }
  return sizes;
}

Dim size_in(const ShapeContext& context, int input) {
  check_one_element(context, input);
  return context.has_rank(input) && context.shape(input).is_static() ? sizes_of(context, input)[0] : Dim::dynamic();
}

AxisSet axis_set_of(const Tensor& axes, int rank) {
  // OpenVINO lets axis 0 stand for a scalar.
  rank = std::max(rank, 1);
  AxisSet set = 0;
  for (int64_t i = 0, count = axes.size(); i < count; ++i) set |= 1U << normalize_axis(axes.integer(i), rank);
  return set;
}

int axis_of(const Tensor& tensor, int rank) { return normalize_axis(tensor.integer(), rank); }

Dim divide_evenly(Dim whole, int64_t parts) {
  const Dim part(ceil_div(whole, parts).min, floor_div(whole, parts).max);
  OVTRIM_CHECK(part.min <= part.max, "a dimension of %s has no %ld equal parts", to_string(whole).c_str(), parts);
  return part;
}

void append(PartialShape& shape, const PartialShape& from, int first, int last) {
  for (int axis = first; axis < std::min(last, from.size()); ++axis) shape.push_back(from[axis]);
}

PartialShape broadcast_one_way(const PartialShape& from, const PartialShape& to) {
  PartialShape result = to;
  bool fits = from.size() <= to.size();
  for (int axis = 0; axis < from.size() && fits; ++axis) {
    Dim& dim = result[to.size() - from.size() + axis];
    if (from[axis].contains(1)) continue;
    fits = dim.overlaps(from[axis]);
    if (fits) dim = merge(dim, from[axis]);
  }
  OVTRIM_CHECK(fits, "the shape %s does not broadcast to %s", to_string(from).c_str(), to_string(to).c_str());
  return result;
}

void check_same_type(const ShapeContext& context, int first, int second) {
  if (context.type(first) != context.type(second)) fail_on_types(context, first, second);
}

void check_same_arithmetic(const ShapeContext& context, int first, int second) {
  if (arithmetic_type(context.type(first)) != arithmetic_type(context.type(second))) {
    fail_on_types(context, first, second);
  }
}

void check_one_element(const ShapeContext& context, int input) {
  OVTRIM_CHECK(!context.has_rank(input) || element_count(context.shape(input)).contains(1),
               "input %d must have one element", input);
}

void check_integers(const ShapeContext& context, int input) {
  OVTRIM_CHECK(is_integer(context.type(input)), "input %d is %s, but must hold integers", input,
               name_of(context.type(input)));
}

void set_index_type(ShapeContext& context, int output, ElementType type) {
  OVTRIM_CHECK(type == ElementType::i32 || type == ElementType::i64, "output %d must be i32 or i64", output);
  context.set_type(output, type);
}

void store_index(const Tensor& indices, int64_t index, int64_t value) {
  if (indices.type == ElementType::i32) {
    static_cast<int32_t*>(indices.data)[index] = static_cast<int32_t>(value);
  } else {
    indices.as<int64_t>()[index] = value;
  }
}

int64_t normalize_index(int64_t index, int64_t size) {
  OVTRIM_CHECK(index >= -size && index < size, "the index %ld is out of range for a dimension of %ld", index, size);
  return index < 0 ? index + size : index;
}

AroundAxis::AroundAxis(const Shape& shape, int axis)
    : outer(element_count(shape, 0, axis)), size(shape[axis]), inner(element_count(shape, axis + 1)) {}

}  // namespace ovtrim
