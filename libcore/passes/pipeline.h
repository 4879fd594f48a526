// The one way from a model as it was read to the graph that is written, or that a plugin compiles.
#pragma once

#include "libcore/graph/graph.h"
#include "libcore/passes/options.h"
#include "libcore/passes/report.h"

namespace ovtrim {

// Takes an inferred graph and leaves one, with no dead nodes. The result depends on the graph and the options alone.
// In a trimmed runtime it fails, listing them all, if the graph needs passes that were left out.
PassReport optimize(Graph& graph, const PassOptions& options = {});

struct PassInfo {
  std::string name;
  std::string_view summary;
};

// In the order of their first runs.
std::vector<PassInfo> list_passes();
// Gives the name back; fails, listing the passes, if there is none of that name.
const std::string& checked_pass_name(const std::string& name);

}  // namespace ovtrim
