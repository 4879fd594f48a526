#include "libcore/passes/pipeline.h"

namespace ovtrim {

PassReport optimize(Graph& graph, const PassOptions& /*options*/) {
  graph.remove_dead_nodes();
  return {};
}

std::vector<PassInfo> list_passes() { return {}; }

}  // namespace ovtrim
