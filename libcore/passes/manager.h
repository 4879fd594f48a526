#pragma once

#include "libcore/base/function_ref.h"
#include "libcore/graph/graph.h"
#include "libcore/passes/options.h"
#include "libcore/passes/report.h"

namespace ovtrim {

// Runs passes over one graph, and gives each the same services: switching off, timing, verification and dumps.
class PassManager {
 public:
  PassManager(Graph& graph, const PassOptions& options, PassReport& report)
      : graph_(graph), options_(options), report_(report) {}

  // A pass leaves the graph inferred, and returns how many rewrites it made; so does this. After a rewrite, dead
  // nodes are removed, nodes without a name get one, and the graph is verified. Bodies are the pass's own business.
  int64_t run(std::string_view name, FunctionRef<int64_t(Graph&)> pass);

  bool is_enabled(std::string_view name) const;

 private:
  PassRecord& record_of(std::string_view name);

  Graph& graph_;
  const PassOptions& options_;
  PassReport& report_;
};

}  // namespace ovtrim
