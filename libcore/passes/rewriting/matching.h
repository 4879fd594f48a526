// Questions that rules ask of a graph. Nothing here changes it.
#pragma once

#include "libcore/graph/graph.h"

namespace ovtrim::passes {

// The producer if it is of that type; otherwise null.
Node* produced_by(const Value& value, std::string_view type);
// As above, for a value with one use, whose producer a fusion therefore removes.
Node* only_for_us(const Value& value, std::string_view type);

// -1 if it is unknown.
int rank_of(const Value& value);
bool has_one_element(const Value& value);
// Whether broadcasting against `operand` is sure to leave `shape` as it is.
bool broadcasts_into(const PartialShape& operand, const PartialShape& shape);
// `shape` with ones in front.
Shape aligned(Shape shape, int rank);

// Whether `word` is one of `words`, which spaces separate.
bool lists(std::string_view words, std::string_view word);

// An element-wise op on one tensor, whose further inputs, if any, are scalars.
bool is_unary(const Node& node);
// Select, or an arithmetic, comparing, logical or bitwise op on two tensors.
bool has_binary_attributes(const Node& node);
// An element-wise op on several tensors that broadcast as in NumPy. PRelu has a rule of its own, and is not one.
bool is_broadcasting(const Node& node);
bool is_reduction(const Node& node);
bool is_convolution(const Node& node);
// Reshape, Squeeze or Unsqueeze.
bool is_reshaping(const Node& node);
// A Convert that widens numbers of fewer than 32 bits.
bool is_widening(const Node& node);
// Whether every number of one type is a number of the other.
bool is_lossless(ElementType from, ElementType to);

// The Constant that the value is, or that a lossless Convert makes it from; otherwise null.
const Constant* stored_constant(const Value& value);
// The number that fills a stored constant.
std::optional<double> uniform_value(const Value& value);
// The elements of a stored constant of reals, as f32. Nothing for f64, or for a tensor as large as weights are.
std::optional<Constant> reals_of(const Value& value);
std::optional<std::vector<int64_t>> integers_of(const Value& value);
// Counted from the front, in order and each once.
std::optional<std::vector<int64_t>> axes_of(const Value& axes, int rank);
// Of a Transpose whose order is known.
std::optional<Shape> order_of(const Node& transpose);

// An op between a tensor and a stored constant that does not enlarge it.
struct WithConstant {
  Value* data = nullptr;
  Value* constant = nullptr;

  explicit operator bool() const { return data != nullptr; }
};
// The constant may come first only if the op is commutative.
WithConstant with_constant(const Node& node);
// As above, for the producer of a value with one use, if it is of that type.
WithConstant with_constant(const Value& value, std::string_view type);

// As WithConstant, with the constant's elements as reals_of() gives them.
struct Scaling {
  Value* data = nullptr;
  Constant reals;

  explicit operator bool() const { return data != nullptr; }
};
Scaling scaling_of(const Node& node);

bool is_commutative(const Node& node);

}  // namespace ovtrim::passes
