// What a 16-bit real type would harm.
#pragma once

#include "libcore/graph/graph.h"

namespace ovtrim::passes {

// By node id: the layers that must go on computing in f32 when the rest changes to `narrow`.
std::vector<bool> find_sensitive_nodes(const Graph& graph, ElementType narrow);

// Whether the model's author asked, in rt_info, that it stay as it is.
bool is_marked_precise(const Node& node);

// Whether storing a Constant as `narrow` would make it overflow, vanish or lose its meaning to one of its consumers.
bool is_harmed_by(const Node& constant, ElementType narrow);

}  // namespace ovtrim::passes
