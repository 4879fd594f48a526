// Reads arithmetic with scalar constants as the formula that it spells, however that is bracketed. Only layers with
// one consumer are read, since a fusion removes no others.
#pragma once

#include <array>

#include "libcore/graph/graph.h"

namespace ovtrim::passes {

// scale * x + offset
struct Affine {
  Value* x = nullptr;
  double scale = 1;
  double offset = 0;
};
Affine affine_of(Value& value);
// For the root of a pattern, which may have any number of consumers.
Affine affine_of(Node& root);

struct Product {
  double coefficient = 1;
  std::vector<Value*> factors;
};
// No factors if the product goes on in the root's consumer, which is then the better root.
Product product_of(Node& root);

// The coefficients of 1, x, x^2 and x^3, if the value is such a function of `x`.
using Polynomial = std::array<double, 4>;
std::optional<Polynomial> polynomial_of(const Value& value, const Value& x);

// The x of x * x or of Power(x, 2); otherwise null.
Value* root_of_square(const Value& value);

// The constant of an op between a tensor and a scalar, with that tensor.
struct WithScalar {
  Value* data = nullptr;
  double scalar = 0;

  explicit operator bool() const { return data != nullptr; }
};
WithScalar with_scalar(const Node& node);
WithScalar with_scalar(const Value& value, std::string_view type);

// By default, as close as the ways of spelling one constant in f32.
bool is_near(double value, double wanted, double relative_tolerance = 1e-5);

}  // namespace ovtrim::passes
