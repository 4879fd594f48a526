#pragma once

#include <vector>

#include "libcore/graph/graph.h"

namespace ovtrim::vpu {

// What a node's outputs depend on.
enum class Phase : uint8_t { constants, shapes, data };

// Of the nodes that a graph has now, without those of its bodies.
class Phases {
 public:
  explicit Phases(const Graph& graph);

  // A node that was added since counts as data.
  Phase of(const Node& node) const { return node.id() < std::ssize(phases_) ? phases_[node.id()] : Phase::data; }
  bool is_constant(const Value& value) const { return of(*value.producer) == Phase::constants; }

 private:
  std::vector<Phase> phases_;
};

}  // namespace ovtrim::vpu
