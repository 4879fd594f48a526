#pragma once

#include <unordered_map>

#include "libcore/graph/graph.h"

namespace ovtrim::passes {

struct ModelSize {
  int64_t weights = 0;
  int64_t xml = 0;
  int64_t layers = 0;

  int64_t bytes() const { return weights + xml; }
  ModelSize operator-(const ModelSize& other) const {
    return {weights - other.weights, xml - other.xml, layers - other.layers};
  }
};

// Follows how far a model's files have grown while nodes come and go. Bytes that constants share count once.
class SizeLedger {
 public:
  // Starts again from no growth.
  void open(const Graph& graph);

  // A node takes its bodies along.
  void add(const Node& node) { enter(node, 1); }
  void remove(const Node& node) { enter(node, -1); }
  const ModelSize& growth() const { return growth_; }

  // The least xml that a Constant takes.
  static constexpr int64_t kConstantXmlBytes = 165;

 private:
  void enter(const Node& node, int sign);

  ModelSize growth_;
  std::unordered_map<const std::byte*, int64_t> sharers_;
};

}  // namespace ovtrim::passes
