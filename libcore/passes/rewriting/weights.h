// Weights are a Constant behind a chain of Convert, Subtract, Multiply, Add and FakeQuantize with constant operands.
// These rebuild such a chain in another shape, so that what is stored keeps its type.
#pragma once

#include "libcore/passes/rewriting/rewriter.h"

namespace ovtrim::passes {

// Null if the value is no such chain, or a scale cannot follow, as when groups of weights are merged.
Value* add_reshaped_weights(Rewriter& rewriter, Value& weights, const Shape& shape);

// Weights of a lower rank than the order get ones in front. `transpose` is any Transpose; it lends its kernel.
// Null if the value is no such chain, or is large and has other uses.
Value* add_transposed_weights(Rewriter& rewriter, Value& weights, const Shape& order, const Node& transpose);

// The Constant at the start of the chain; null if the value is no such chain, or a link has other uses.
const Constant* private_weights(const Value& weights);

}  // namespace ovtrim::passes
