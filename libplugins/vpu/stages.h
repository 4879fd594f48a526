#pragma once

#include "libplugins/vpu/plan.h"

namespace ovtrim::vpu {

// Every real is stored as f16.
inline ElementType stored_type(ElementType type) { return is_real(type) ? ElementType::f16 : type; }

// Whether its output is its input's buffer.
bool is_view(const Node& node);

// Fuses and places all layers that depend on data, in the order in which they run: in each graph the Parameters
// come first and the Results last. The stages have no memory yet.
std::vector<Stage> form_stages(const Graph& graph, const Options& resources);

}  // namespace ovtrim::vpu
