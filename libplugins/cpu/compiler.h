#pragma once

#include "libcore/graph/graph.h"
#include "libcore/runtime/program.h"

namespace ovtrim::cpu {

enum class InferPrecision : uint8_t {
  f32,
  i16,  // products of scaled 16-bit integers, in the layers where they are faster
};

struct Options {
  InferPrecision precision = InferPrecision::f32;
};

// The result does not depend on the machine that compiles.
Program compile(const Graph& graph, const Options& options);

}  // namespace ovtrim::cpu
