#pragma once

#include "libcore/graph/graph.h"

namespace ovtrim {

// Sets the number, types and shapes of a node's outputs. Errors name the layer and its input shapes.
void infer(Node& node);
void infer(Graph& graph);

// Follows constants and ShapeOf towards a small tensor, as far as they tell its elements. Exact reals are f32.
const KnownElements& known_elements(const Value& value);

}  // namespace ovtrim
