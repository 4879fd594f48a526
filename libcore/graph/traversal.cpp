#include "libcore/graph/traversal.h"

#include <unordered_map>
#include <unordered_set>

namespace ovtrim {

std::vector<Node*> producers_of(const Node& node) {
  std::vector<Node*> producers;
  for (const Value* input : node.inputs()) producers.push_back(input->producer);
  return producers;
}

std::vector<Node*> consumers_of(const Node& node) {
  std::vector<Node*> consumers;
  for (int i = 0; i < node.output_count(); ++i) {
    for (const Use use : node.output(i).uses()) consumers.push_back(use.node);
  }
  return consumers;
}

std::vector<Node*> depth_first(Node& root, NextNodes next) {
  std::vector<Node*> order;
  std::unordered_set<const Node*> seen;
  for (std::vector<Node*> stack{&root}; !stack.empty();) {
    Node* node = stack.back();
    stack.pop_back();
    if (!seen.insert(node).second) continue;
    order.push_back(node);
    const std::vector<Node*> followers = next(*node);
    stack.insert(stack.end(), followers.rbegin(), followers.rend());
  }
  return order;
}

std::vector<Node*> breadth_first(Node& root, NextNodes next) {
  std::unordered_map<const Node*, int> unvisited_edges;
  for (const Node* node : depth_first(root, next)) {
    for (const Node* follower : next(*node)) ++unvisited_edges[follower];
  }
  std::vector<Node*> order{&root};
  for (size_t i = 0; i < order.size(); ++i) {
    for (Node* follower : next(*order[i])) {
      if (--unvisited_edges[follower] == 0) order.push_back(follower);
    }
  }
  return order;
}

const Node& first_upstream(const Node& node, FunctionRef<bool(const Node&)> matches) {
  const Node* found = &node;
  while (!matches(*found) && found->input_count() > 0) found = found->input(0).producer;
  return *found;
}

}  // namespace ovtrim
