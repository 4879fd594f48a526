#pragma once

#include <unordered_map>
#include <unordered_set>

#include "libcore/graph/graph.h"

namespace ovtrim::ir {

// Decides which names a file gives to layers and ports, so that a reader finds the graph's inputs and outputs under
// their own names, whichever layers lie before the Results by now.
class Naming {
 public:
  // For a body, or a single layer: nothing is an input or output of the model.
  Naming() = default;
  explicit Naming(const Graph& model);

  const std::string& layer_name(const Node& node) const;
  // Ask once for each port: a name that an earlier one has is left out.
  std::vector<std::string> port_names(const Value& value);
  // Empty if the Result's names are those of the port before it.
  std::vector<std::string> output_names(const Node& result) const;
  std::vector<Annotation> port_rt_info(const Value& value) const;

 private:
  struct Port {
    std::vector<std::string> names;
    const Annotation* layout = nullptr;
  };

  void add_port(const Value& tensor, const Value& as_seen);
  void name_v10_layer(const Node& node);

  bool layers_name_ports_ = false;
  std::unordered_map<const Value*, Port> ports_;  // the tensors that are inputs or outputs
  std::unordered_set<std::string> taken_;
  std::unordered_map<const Node*, std::string> layer_names_;
};

}  // namespace ovtrim::ir
