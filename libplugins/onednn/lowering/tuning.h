// Which layers go to oneDNN, given the times of two Programs.
#pragma once

#include <chrono>
#include <map>
#include <set>

#include "libcore/graph/graph.h"

namespace ovtrim::onednn {

// By name. Layers that were fused into another, or did not run, have none.
using LayerTimes = std::map<std::string, std::chrono::nanoseconds>;

std::set<const Node*> faster_layers(std::vector<const Node*> candidates, const LayerTimes& native,
                                    const LayerTimes& with_onednn);

}  // namespace ovtrim::onednn
