#include "libcore/passes/rewriting/matching.h"

#include <cstring>

#include "libcore/base/convert.h"
#include "libcore/graph/inference.h"
#include "libcore/ops/math/attributes.h"

namespace ovtrim::passes {

Node* produced_by(const Value& value, std::string_view type) {
  return value.index == 0 && value.producer->is(type) ? value.producer : nullptr;
}

Node* only_for_us(const Value& value, std::string_view type) {
  return value.sole_consumer() ? produced_by(value, type) : nullptr;
}

int rank_of(const Value& value) { return value.shape.has_rank() ? value.shape.size() : -1; }

bool has_one_element(const Value& value) { return value.shape.has_rank() && element_count(value.shape) == Dim(1); }

bool broadcasts_into(const PartialShape& operand, const PartialShape& shape) {
  if (!operand.has_rank() || operand.size() > shape.size()) return false;
  for (int i = 1; i <= operand.size(); ++i) {
    const Dim dim = operand[operand.size() - i];
    if (dim != Dim(1) && !(dim.is_static() && dim == shape[shape.size() - i])) return false;
  }
  return true;
}

Shape aligned(Shape shape, int rank) {
  while (shape.size() < rank) shape.insert(0, 1);
  return shape;
}

bool lists(std::string_view words, std::string_view word) {
  for (size_t space = 0; (space = words.find(' ')) != std::string_view::npos; words.remove_prefix(space + 1)) {
    if (words.substr(0, space) == word) return true;
  }
  return words == word;
}

bool is_unary(const Node& node) {
  return lists(
      "Relu Convert Clamp Sigmoid Tanh Gelu Swish HSwish HSigmoid Elu Mish SoftPlus SoftSign Exp Log Sqrt Abs "
      "Negative Erf Floor Ceiling Round Sign Sin Cos Tan Asin Acos Atan Sinh Cosh Asinh Acosh Atanh Selu "
      "HardSigmoid LogicalNot BitwiseNot IsFinite IsInf IsNaN",
      node.type());
}

bool has_binary_attributes(const Node& node) {
  return lists(
      "Add Multiply Subtract Divide Power Maximum Minimum SquaredDifference Mod FloorMod Equal NotEqual Less "
      "LessEqual Greater GreaterEqual LogicalAnd LogicalOr LogicalXor Xor BitwiseAnd BitwiseOr BitwiseXor "
      "BitwiseLeftShift BitwiseRightShift Select",
      node.type());
}

bool is_broadcasting(const Node& node) {
  if (node.is("FakeQuantize")) {
    return node.attributes<FakeQuantizeAttributes>().broadcasting.auto_broadcast == AutoBroadcast::numpy;
  }
  return has_binary_attributes(node) && node.attributes<BinaryAttributes>().auto_broadcast == AutoBroadcast::numpy;
}

bool is_commutative(const Node& node) {
  return node.is_any_of(
      {"Add", "Multiply", "Maximum", "Minimum", "LogicalAnd", "LogicalOr", "BitwiseAnd", "BitwiseOr"});
}

bool is_reduction(const Node& node) { return node.type().starts_with("Reduce"); }

bool is_convolution(const Node& node) {
  return node.is_any_of({"Convolution", "GroupConvolution", "ConvolutionBackpropData", "GroupConvolutionBackpropData"});
}

bool is_reshaping(const Node& node) { return node.is_any_of({"Reshape", "Squeeze", "Unsqueeze"}); }

bool is_widening(const Node& node) {
  if (!node.is("Convert")) return false;
  const ElementType from = node.input(0).type;
  return from != ElementType::boolean && bits_of(from) < 32 && bits_of(node.output().type) > bits_of(from);
}

bool is_lossless(ElementType from, ElementType to) {
  if (from == to) return true;
  if (from == ElementType::boolean) return bits_of(to) >= 8 && to != ElementType::f8e8m0;
  if (is_integer(from) && is_integer(to)) return bits_of(to) > bits_of(from) && (is_signed(to) || !is_signed(from));
  if (is_integer(from)) return is_real(to) && bits_of(to) >= std::max(16, 2 * bits_of(from));
  return is_real(from) && is_real(to) && bits_of(to) >= 32 && bits_of(to) > bits_of(from);
}

const Constant* stored_constant(const Value& value) {
  const Node* convert = produced_by(value, "Convert");
  return convert && is_lossless(convert->input(0).type, value.type) ? convert->input(0).constant() : value.constant();
}

std::optional<double> uniform_value(const Value& value) {
  const Constant* constant = stored_constant(value);
  if (!constant || constant->size() == 0 || constant->type == ElementType::string) return {};
  const std::byte* data = constant->bytes.data.get();
  const int width = bits_of(constant->type) / 8;
  if (constant->size() > 1 && (width == 0 || std::memcmp(data, data + width, constant->bytes.size - width) != 0)) {
    return {};
  }
  double first = 0;
  convert_elements(constant->type, data, ElementType::f64, &first, 1);
  return first;
}

std::optional<Constant> reals_of(const Value& value) {
  constexpr int64_t kMostElements = 1 << 18;
  const Constant* constant = stored_constant(value);
  if (!constant || !is_real(value.type) || value.type == ElementType::f64 || constant->size() > kMostElements)
    return {};
  return constant->converted(ElementType::f32);
}

std::optional<std::vector<int64_t>> integers_of(const Value& value) {
  if (!is_integer(value.type)) return {};
  if (value.constant()) return value.constant()->integers();
  const KnownElements& known = known_elements(value);
  return known.exact ? std::optional(known.exact->integers()) : std::nullopt;
}

std::optional<std::vector<int64_t>> axes_of(const Value& axes, int rank) {
  const auto listed = integers_of(axes);
  if (!listed || rank < 0) return {};
  std::vector<int64_t> sorted;
  for (int axis = 0; axis < rank; ++axis) {
    if (std::ranges::any_of(*listed, [&](int64_t item) { return item == axis || item == axis - rank; })) {
      sorted.push_back(axis);
    }
  }
  return sorted;
}

std::optional<Shape> order_of(const Node& transpose) {
  const int rank = rank_of(transpose.input(0));
  const auto listed = integers_of(transpose.input(1));
  if (!listed || rank < 0) return {};
  Shape order;
  for (int i = 0; i < rank; ++i) order.push_back(listed->empty() ? rank - 1 - i : normalize_axis((*listed)[i], rank));
  return order;
}

WithConstant with_constant(const Node& node) {
  if (node.input_count() != 2 || !is_broadcasting(node)) return {};
  for (int side = 1; side >= (is_commutative(node) ? 0 : 1); --side) {
    Value& data = node.input(1 - side);
    Value& constant = node.input(side);
    if (stored_constant(constant) && broadcasts_into(constant.shape, data.shape)) return {&data, &constant};
  }
  return {};
}

Scaling scaling_of(const Node& node) {
  const WithConstant operands = with_constant(node);
  const auto reals = operands ? reals_of(*operands.constant) : std::nullopt;
  return reals ? Scaling{operands.data, *reals} : Scaling{};
}

WithConstant with_constant(const Value& value, std::string_view type) {
  const Node* node = only_for_us(value, type);
  return node ? with_constant(*node) : WithConstant{};
}

}  // namespace ovtrim::passes
