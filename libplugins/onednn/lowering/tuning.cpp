#include "libplugins/onednn/lowering/tuning.h"

namespace ovtrim::onednn {
namespace {

// A near tie is not worth a dependency on oneDNN, and would fall differently in every tuning.
constexpr double kLeastGain = 1.05;

// A native step may compute several layers in a row, under the name of the first. Those are chosen together.
const std::string& native_step_of(const Node* layer, const LayerTimes& native) {
  while (!native.contains(layer->name) && layer->input_count() > 0) layer = layer->input(0).producer;
  return layer->name;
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
