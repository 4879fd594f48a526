#pragma once

#include "libcore/graph/graph.h"

namespace ovtrim {

// The arithmetic of one run of a layer by its textbook formula, a multiply-add counting as two. It covers convolutions,
// matrix products, attention and recurrent layers, and is 0 for the rest and where a shape is dynamic.
double flops_of(const Node& node);

}  // namespace ovtrim
