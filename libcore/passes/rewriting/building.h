// Pieces that several rules build their proposals from.
#pragma once

#include "libcore/passes/rewriting/rewriter.h"

namespace ovtrim::passes {

// `operation` on each pair of elements of two f32 constants, which broadcast.
Constant combine(const Constant& a, const Constant& b, float (*operation)(float, float));
Constant negated(const Constant& reals);
bool all_elements(const Constant& reals, bool (*holds)(float));
// Nothing if that would round an element.
std::optional<Constant> exactly_as(const Constant& reals, ElementType type);

// Null if `type` would round an element: an f16 graph runs in f32, so rounding a new constant would change results.
Value* add_reals(Rewriter& rewriter, const Constant& reals, ElementType type);
// `data` and a constant under a binary op, or null for the same reason.
Value* add_binary(Rewriter& rewriter, OpName op, Value& data, const Constant& reals);

// Null if no constant pattern gives that shape, whatever the input's: at most one dimension may be dynamic.
Value* add_reshape(Rewriter& rewriter, Value& data, const PartialShape& shape);

Shape inverse(const Shape& order);
// The order that does `first` and then `second`. It also permutes any list with an item per axis.
Shape compose(const Shape& first, const Shape& second);
bool is_identity(const Shape& order);
// The order that swaps the last two axes.
Shape matrix_transposition(int rank);
// Merges with a Transpose that produces `data`, and adds nothing where the two cancel.
Value& add_transpose(Rewriter& rewriter, Value& data, const Shape& order);

}  // namespace ovtrim::passes
