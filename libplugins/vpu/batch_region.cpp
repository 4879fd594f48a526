// The search grows a side up and a side down from the target, and bars nodes until nothing is left to object to.
// It ends, since each round bars a node and the target alone is a region.
#include "libplugins/vpu/batch_region.h"

#include <unordered_map>
#include <unordered_set>

#include "libcore/graph/traversal.h"

namespace ovtrim::vpu {
namespace {

enum class Direction : uint8_t { up, down };

class RegionSearch {
 public:
  RegionSearch(Node& target, const Phases& phases) : target_(target), phases_(phases) {}

  std::vector<Node*> run() {
    for (size_t barred_before = SIZE_MAX; std::exchange(barred_before, barred_.size()) != barred_.size();) {
      upper_ = side(Direction::up);
      lower_ = side(Direction::down);
      bar_outside_connections();
      if (barred_.size() != barred_before) continue;
      bar_past_common_ancestor(upper_, Direction::up);
      bar_past_common_ancestor(lower_, Direction::down);
      if (barred_.size() == barred_before) bar_other_batches();
    }
    return region();
  }

 private:
  std::vector<Node*> region() const {
    std::vector<Node*> nodes(upper_.rbegin(), upper_.rend());
    nodes.insert(nodes.end(), lower_.begin() + 1, lower_.end());
    return nodes;
  }

  // Parameters and constants can be had anywhere in a body. A Result counts: only the exit's values get out.
  std::vector<Node*> neighbours(const Node& node, Direction direction) const {
    if (direction == Direction::down) return consumers_of(node);
    std::vector<Node*> producers = producers_of(node);
    std::erase_if(producers,
                  [&](const Node* one) { return one->is("Parameter") || phases_.of(*one) == Phase::constants; });
    return producers;
  }

  bool may_join(const Node& node) {
    const auto [entry, is_new] = is_sliceable_.try_emplace(&node);
    if (is_new) entry->second = slice_configuration_of(node, phases_).is_sliceable();
    return entry->second && !barred_.contains(&node);
  }

  // Nothing for a leaf, which is a node with any neighbour that cannot join.
  std::vector<Node*> onward(const Node& node, Direction direction) {
    std::vector<Node*> next = neighbours(node, direction);
    if (!std::ranges::all_of(next, [&](const Node* one) { return may_join(*one); })) next.clear();
    return next;
  }

  // From the target outwards.
  std::vector<Node*> side(Direction direction) {
    return breadth_first(target_, [&](const Node& node) { return onward(node, direction); });
  }

  void bar_outside_connections() {
    const std::vector<Node*> nodes = region();
    const std::unordered_set<const Node*> inside(nodes.begin(), nodes.end());
    const auto bar_in = [&](const std::vector<Node*>& side, Direction backwards) {
      for (const Node* node : std::span(side).subspan(1)) {
        const auto is_inside = [&](const Node* other) { return inside.contains(other); };
        if (!std::ranges::all_of(neighbours(*node, backwards), is_inside)) barred_.insert(node);
      }
    };
    bar_in(upper_, Direction::down);
    bar_in(lower_, Direction::up);
  }

  // The leaves' lowest common ancestor is the furthest node on all paths from the target to them. Since a side lists
  // each node after those that lead to it, that is the last one which no edge leaps over, up to the first leaf.
  void bar_past_common_ancestor(const std::vector<Node*>& side, Direction direction) {
    std::unordered_map<const Node*, size_t> positions;
    for (const Node* node : side) positions.emplace(node, positions.size());
    size_t ancestor = 0;
    for (size_t position = 0, reach = 0; position < side.size(); ++position) {
      if (reach == position) ancestor = position;
      const std::vector<Node*> next = onward(*side[position], direction);
      if (next.empty()) break;
      for (const Node* node : next) reach = std::max(reach, positions.at(node));
    }
    barred_.insert(side.begin() + static_cast<ptrdiff_t>(ancestor) + 1, side.end());
  }

  // Two dynamic batches may differ when the model runs, say 1 and 5: a layer broadcasts that, but a Loop cannot.
  void bar_other_batches() {
    const std::vector<Node*> nodes = region();
    const Value* batch = nullptr;
    for (const Node* node : nodes) {
      const SliceConfiguration configuration = slice_configuration_of(*node, phases_);
      for (int i = 0; i < node->input_count(); ++i) {
        const Value& input = node->input(i);
        const bool comes_in = node == nodes[0] || input.producer->is("Parameter");
        if (!comes_in || configuration.inputs()[i] != SliceMode::slice) continue;
        if (!batch) batch = &input;
        if (&input == batch) continue;
        barred_.insert(node);
        return;
      }
    }
  }

  Node& target_;
  const Phases& phases_;
  std::vector<Node*> upper_, lower_;  // both begin with the target
  std::unordered_set<const Node*> barred_;
  std::unordered_map<const Node*, bool> is_sliceable_;
};

}  // namespace

std::vector<Node*> find_batch_region(Node& target, const Phases& phases) { return RegionSearch(target, phases).run(); }

}  // namespace ovtrim::vpu
