#include "libplugins/onednn/lowering/tuning.h"

#include "libcore/graph/traversal.h"

namespace ovtrim::onednn {
namespace {

// A near tie is not worth a dependency on oneDNN, and would fall differently in every tuning.
constexpr double kLeastGain = 1.05;

// The layers of one native step are chosen together.
const std::string& native_step_of(const Node* layer, const LayerTimes& native) {
  return first_upstream(*layer, [&](const Node& node) { return native.contains(node.name); }).name;
}

}  // namespace

std::set<const Node*> faster_layers(std::vector<const Node*> candidates, const LayerTimes& native,
                                    const LayerTimes& with_onednn) {
  std::erase_if(candidates, [&](const Node* layer) { return !with_onednn.contains(layer->name); });
  LayerTimes rivals;
  for (const Node* layer : candidates) rivals[native_step_of(layer, native)] += with_onednn.at(layer->name);
  std::set<const Node*> faster;
  for (const Node* layer : candidates) {
    const auto own = native.find(native_step_of(layer, native));
    if (own != native.end() && rivals.at(own->first) * kLeastGain < own->second) faster.insert(layer);
  }
  return faster;
}

}  // namespace ovtrim::onednn
