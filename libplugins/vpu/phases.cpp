#include "libplugins/vpu/phases.h"

namespace ovtrim::vpu {

Phases::Phases(const Graph& graph) : phases_(graph.id_limit(), Phase::data) {
  for (const Node* node : graph.ordered_nodes()) {
    Phase phase = node->is("Parameter") || node->traits().is_impure ? Phase::data : Phase::constants;
    for (const Value* input : node->inputs()) phase = std::max(phase, of(*input->producer));
    phases_[node->id()] = node->traits().reads_only_shapes ? std::min(phase, Phase::shapes) : phase;
  }
}

}  // namespace ovtrim::vpu
