// Walks over part of a graph. `next` gives the nodes that follow one, and so sets the direction and the bounds.
#pragma once

#include "libcore/base/function_ref.h"
#include "libcore/graph/graph.h"

namespace ovtrim {

using NextNodes = FunctionRef<std::vector<Node*>(const Node&)>;

// Each gives a node once for every edge to it.
std::vector<Node*> producers_of(const Node& node);
std::vector<Node*> consumers_of(const Node& node);

// The nodes that `root` reaches, itself first, each once: a path is followed to its end before the next begins.
std::vector<Node*> depth_first(Node& root, NextNodes next);

// The same nodes level by level, each only after all those that lead to it.
std::vector<Node*> breadth_first(Node& root, NextNodes next);

// Goes up from `node` along first inputs, until one matches or has no input. Kernels that compute several layers in a
// row bear the name of the first, which this finds.
const Node& first_upstream(const Node& node, FunctionRef<bool(const Node&)> matches);

}  // namespace ovtrim
