#pragma once

#include "libplugins/vpu/plan.h"

namespace ovtrim::vpu {

// Gives the plan's stages their buffers and SHAVEs, and sizes the areas. A dynamic tensor gets room for its upper
// bound.
void plan_memory(const Graph& graph, Plan& plan);

}  // namespace ovtrim::vpu
