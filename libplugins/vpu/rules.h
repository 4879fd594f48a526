#pragma once

#include "libplugins/vpu/plan.h"

namespace ovtrim::vpu {

// Adds whatever the Myriad X cannot do to `problems`. Returns whether all shapes have upper bounds.
bool check_rules(const Graph& graph, std::vector<Problem>& problems);

}  // namespace ovtrim::vpu
