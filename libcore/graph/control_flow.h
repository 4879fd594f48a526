// What is known of Loop, TensorIterator and If before they run, and the attributes of ReadValue.
#pragma once

#include "libcore/graph/graph.h"

namespace ovtrim {

// The variable's type and shape, as far as the file declares them.
struct ReadValueAttributes {
  ElementType type = ElementType::dynamic;
  PartialShape shape = PartialShape::unknown_rank();
};

// Whether the body's condition is true in every iteration. It is for a TensorIterator, which has none.
bool never_stops_early(const Node& loop);
Dim iteration_count(const Node& loop);

// The input that feeds a result back into the body, or null.
const Body::Input* carrier_of(const Body& body, int result);

// The index of the body that an If runs, if its condition is known. The other body is then left as it was declared,
// since it need not make sense for these shapes.
std::optional<int> taken_branch(const Node& branch);

}  // namespace ovtrim
