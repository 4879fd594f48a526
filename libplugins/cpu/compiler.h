#pragma once

#include <functional>

#include "libcore/graph/graph.h"
#include "libcore/runtime/program.h"

namespace ovtrim::cpu {

enum class InferPrecision : uint8_t {
  f32,
  i16,   // products of scaled 16-bit integers, in the layers where they are faster
  bf16,  // only oneDNN's kernels have it
};

class CpuLowering;

struct Options {
  InferPrecision precision = InferPrecision::f32;
  // Another provider of kernels, which is offered each node first. It gives true if it has added the node's steps.
  std::function<bool(CpuLowering&, const Node&)> provider;
};

// The result does not depend on the machine that compiles.
Program compile(const Graph& graph, const Options& options);

}  // namespace ovtrim::cpu
