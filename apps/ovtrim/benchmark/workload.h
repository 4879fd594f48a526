// The inputs that a benchmark cycles through.
#pragma once

#include "apps/ovtrim/benchmark/benchmark.h"
#include "libcore/graph/graph.h"
#include "libcore/runtime/request.h"

namespace ovtrim::benchmark {

struct InputInfo {
  std::vector<std::string> names;
  PartialShape shape;
  std::string layout;  // a letter for each axis, as in "NCHW"; empty if unknown

  // Negative if it has none.
  int axis_of(char letter) const { return static_cast<int>(layout.find(letter)); }
};

// Layouts come from -layout, else from the model, else from the shape. `graph` is null for a .ovt.
std::vector<InputInfo> describe_inputs(const Program& program, const Graph* graph, const Flags& flags);

// The shapes with which the graph has the batch size of -b.
std::vector<InputShape> shapes_with_batch(const Graph& graph, const Flags& flags);

struct InputSet {
  std::vector<Constant> tensors;
  int64_t frames = 1;  // the batch size
  std::string shapes;  // "ids: [1,8] mask: [1,8]"
};

// From -i and -data_shape, with seeded data for the rest. Where sizes are left open, `request` tries some.
std::vector<InputSet> make_input_sets(Request& request, const std::vector<InputInfo>& inputs, const Flags& flags);

}  // namespace ovtrim::benchmark
