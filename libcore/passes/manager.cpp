#include "libcore/passes/manager.h"

#include <chrono>

namespace ovtrim {
namespace {

// Walking from consumers to producers names each new node after the nearest layer that the user knows.
void name_new_nodes(const std::vector<Node*>& order) {
  for (auto it = order.rbegin(); it != order.rend(); ++it) {
    Node& node = **it;
    if (node.name.empty()) node.name = node.type();
    for (const Value* input : node.inputs()) {
      Node& producer = *input->producer;
      if (producer.name.empty() && !producer.is("Parameter")) {
        constexpr size_t kLongestStem = 64;
        producer.name = node.name.substr(0, std::min(node.name.find('~'), kLongestStem)) + '~';
        producer.name += producer.constant ? "Const" : producer.type();
      }
    }
  }
}

void verify(const Node& node) {
  OVTRIM_CHECK(node.output_count() > 0 || node.is("Assign"), "%s was never inferred", node.describe().c_str());
  for (int i = 0; i < node.output_count(); ++i) {
    for (const Use use : node.output(i).uses()) {
      OVTRIM_CHECK(&use.node->input(use.input) == &node.output(i), "%s has a broken edge", node.describe().c_str());
    }
  }
  OVTRIM_CHECK(!node.is("Result") || node.input(0).type == node.output().type, "%s changed its type",
               node.describe().c_str());
}

// Ordering the nodes also finds cycles.
void tidy_and_verify(Graph& graph) {
  graph.remove_dead_nodes();
  const std::vector<Node*> order = graph.ordered_nodes();
  name_new_nodes(order);
  for (const Node* node : order) {
    verify(*node);
    for (const Body& body : node->bodies) tidy_and_verify(*body.graph);
  }
}

}  // namespace

bool PassManager::is_enabled(std::string_view name) const {
  return std::ranges::find(options_.disabled_passes, name) == options_.disabled_passes.end();
}

PassRecord& PassManager::record_of(std::string_view name) {
  const auto found = std::ranges::find(report_.passes, name, &PassRecord::name);
  return found != report_.passes.end() ? *found : report_.passes.emplace_back(PassRecord{std::string(name)});
}

int64_t PassManager::run(std::string_view name, FunctionRef<int64_t(Graph&)> pass) {
  if (!is_enabled(name)) return 0;
  const auto start = std::chrono::steady_clock::now();
  const int64_t rewrites = pass(graph_);
  if (rewrites > 0) {
    try {
      tidy_and_verify(graph_);
    } catch (const Error& error) {
      const std::string culprit(name);
      fail("internal error after the pass %s: %s. --disable-pass %s avoids it", culprit.c_str(), error.what(),
           culprit.c_str());
    }
  }
  PassRecord& record = record_of(name);
  record.runs += 1;
  record.rewrites += rewrites;
  record.seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  if (options_.after_pass) options_.after_pass(name, graph_);
  return rewrites;
}

}  // namespace ovtrim
