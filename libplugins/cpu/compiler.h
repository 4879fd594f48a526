#pragma once

#include "libcore/graph/graph.h"
#include "libcore/runtime/program.h"

namespace ovtrim::cpu {

struct Options {};

// The result does not depend on the machine that compiles.
Program compile(const Graph& graph, const Options& options);

}  // namespace ovtrim::cpu
