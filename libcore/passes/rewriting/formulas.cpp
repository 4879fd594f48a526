#include "libcore/passes/rewriting/formulas.h"

#include <cmath>

#include "libcore/passes/rewriting/matching.h"

namespace ovtrim::passes {
namespace {

constexpr int kDeepest = 6;

std::optional<Affine> affine_step(const Node& node) {
  if (node.is("Negative")) return Affine{&node.input(0), -1, 0};
  const auto [data, scalar] = with_scalar(node);
  if (!data) return {};
  if (node.is("Add")) return Affine{data, 1, scalar};
  if (node.is("Subtract")) return Affine{data, 1, -scalar};
  if (node.is("Multiply")) return Affine{data, scalar, 0};
  if (node.is("Divide") && scalar != 0) return Affine{data, 1 / scalar, 0};
  return {};
}

Affine extend(Affine outer, bool may_be_shared) {
  for (int depth = 0; depth < kDeepest && (outer.x->sole_consumer() || (may_be_shared && depth == 0)); ++depth) {
    const auto step = affine_step(*outer.x->producer);
    if (!step) break;
    outer = {step->x, outer.scale * step->scale, outer.offset + outer.scale * step->offset};
  }
  return outer;
}

bool is_scaling(const Node& node) { return node.is_any_of({"Multiply", "Divide"}) && affine_step(node); }

void collect_factors(Value& value, Product& product, int depth) {
  const Node& node = *value.producer;
  const bool may_open = depth == 0 || (depth < kDeepest && value.sole_consumer());
  if (may_open && is_scaling(node)) {
    const Affine step = *affine_step(node);
    product.coefficient *= step.scale;
    collect_factors(*step.x, product, depth + 1);
  } else if (may_open && node.is("Multiply") && is_broadcasting(node)) {
    for (Value* input : node.inputs()) collect_factors(*input, product, depth + 1);
  } else {
    product.factors.push_back(&value);
  }
}

std::optional<Polynomial> multiply(const Polynomial& a, const Polynomial& b) {
  Polynomial result{};
  for (size_t i = 0; i < a.size(); ++i) {
    for (size_t j = 0; j < b.size(); ++j) {
      if (a[i] * b[j] == 0) continue;
      if (i + j >= result.size()) return {};
      result[i + j] += a[i] * b[j];
    }
  }
  return result;
}

std::optional<Polynomial> read_polynomial(const Value& value, const Value& x, int depth) {
  if (&value == &x) return Polynomial{0, 1};
  const Node& node = *value.producer;
  if (depth > kDeepest || !value.sole_consumer()) return {};
  if (const auto step = affine_step(node)) {
    auto result = read_polynomial(*step->x, x, depth + 1);
    if (result && (result = multiply(*result, {step->scale}))) (*result)[0] += step->offset;
    return result;
  }
  if (const WithScalar power = with_scalar(value, "Power"); power.data == &x) {
    if (power.scalar == 2 || power.scalar == 3) return Polynomial{0, 0, 3 - power.scalar, power.scalar - 2};
  }
  if (!node.is_any_of({"Add", "Multiply"}) || !is_broadcasting(node)) return {};
  auto a = read_polynomial(node.input(0), x, depth + 1);
  const auto b = a ? read_polynomial(node.input(1), x, depth + 1) : std::nullopt;
  if (!b) return {};
  if (node.is("Multiply")) return multiply(*a, *b);
  for (size_t i = 0; i < a->size(); ++i) (*a)[i] += (*b)[i];
  return a;
}

}  // namespace

Affine affine_of(Value& value) { return extend({&value}, false); }

Affine affine_of(Node& root) { return extend({&root.output()}, true); }

Product product_of(Node& root) {
  Product product;
  const Node* consumer = root.output().sole_consumer();
  if (is_real(root.output().type) && !(consumer && is_scaling(*consumer))) collect_factors(root.output(), product, 0);
  return product;
}

std::optional<Polynomial> polynomial_of(const Value& value, const Value& x) { return read_polynomial(value, x, 0); }

Value* root_of_square(const Value& value) {
  if (const WithScalar power = with_scalar(value, "Power")) return power.scalar == 2 ? power.data : nullptr;
  const Node* product = only_for_us(value, "Multiply");
  return product && &product->input(0) == &product->input(1) ? &product->input(0) : nullptr;
}

WithScalar with_scalar(const Node& node) {
  const WithConstant operands = with_constant(node);
  if (!operands || !is_real(operands.data->type) || operands.data->type == ElementType::f64) return {};
  const auto scalar = uniform_value(*operands.constant);
  return scalar ? WithScalar{operands.data, *scalar} : WithScalar{};
}

WithScalar with_scalar(const Value& value, std::string_view type) {
  const Node* node = only_for_us(value, type);
  return node ? with_scalar(*node) : WithScalar{};
}

bool is_near(double value, double wanted, double relative_tolerance) {
  return std::abs(value - wanted) <= relative_tolerance * std::abs(wanted);
}

}  // namespace ovtrim::passes
