// Runs a model in f32 and as compiled for the VPU, and compares what each stage stores.
#pragma once

#include "libcore/graph/graph.h"
#include "libcore/passes/options.h"
#include "libcore/runtime/request.h"
#include "libplugins/vpu/options.h"

namespace ovtrim::vpu {

// The share of a tensor's largest value that f16 may cost before it counts as drift.
constexpr double kDriftLimit = 0.02;

struct LayerComparison {
  std::string name, type;
  double largest = 0;  // the largest finite magnitude on the CPU
  double error = 0;    // the largest difference, as a share of `largest`; infinite if the shapes differ
  bool overflows = false;

  bool differs() const { return error > kDriftLimit; }
  // A layer that ranks boxes gives them in another order after the least change to a near tie.
  bool ranks() const;
  bool drifts() const { return differs() && !ranks(); }
};

// Two Programs of one graph, whose layers have the same unique names.
struct ComparablePrograms {
  Program cpu, vpu;
};

// Takes a graph as it was read.
ComparablePrograms compile_for_comparison(Graph graph, PassOptions passes, const Options& options);

// Runs both Requests, which must have the same inputs. The layers are in the order in which the VPU runs them.
std::vector<LayerComparison> compare_layers(Request& cpu, Request& vpu);

}  // namespace ovtrim::vpu
