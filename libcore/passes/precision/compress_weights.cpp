#include "libcore/ir/weights.h"
#include "libcore/ops/math/attributes.h"
#include "libcore/passes/options.h"
#include "libcore/passes/passes.h"
#include "libcore/passes/precision/sensitivity.h"
#include "libcore/passes/report.h"
#include "libcore/passes/rewriting/matching.h"

namespace ovtrim::passes {
namespace {

// Fewer are parameters of an op rather than weights, and save less than their Convert costs.
constexpr int64_t kFewestWeights = 17;

// The scale or zero point of quantised weights, whose rounding would add to theirs, or weights with a FakeQuantize.
bool is_part_of_quantisation(const Use& use) {
  const Node* node = use.node;
  if (node->is("FakeQuantize")) return true;
  if (!node->is_any_of({"Multiply", "Subtract"})) return false;
  node = node->input(0).producer;
  if (node->is("Subtract")) node = node->input(0).producer;
  return is_widening(*node) && is_integer(node->input(0).type) && node->input(0).constant();
}

}  // namespace

int64_t compress_weights(Graph& graph, const PassOptions& options, PassReport& report) {
  const ElementType narrow = options.weight_type;
  int64_t count = 0;
  for (Node* node : graph.ordered_nodes()) {
    for (const Body& body : node->bodies) count += compress_weights(*body.graph, options, report);
    if (!node->constant || node->constant->type != ElementType::f32 || node->constant->size() < kFewestWeights)
      continue;
    if (std::ranges::any_of(node->output().uses(), is_part_of_quantisation) || is_marked_precise(*node) ||
        is_harmed_by(*node, narrow)) {
      report.kept_in_f32.push_back(node->name);
      continue;
    }
    Value& stored = graph.add_constant(node->constant->converted(narrow));
    ir::release_pages(node->constant->bytes);
    Value& weights = graph.add("Convert", {&stored}, ConvertAttributes{ElementType::f32});
    stored.producer->name = node->name + "_compressed";
    weights.producer->name = node->name;
    weights.producer->rt_info = {{"attribute", {{"name", "decompression"}, {"version", "0"}}, {}}};
    weights.names = node->output().names;
    node->output().replace_with(weights);
    node->constant.reset();
    ++count;
  }
  return count;
}

}  // namespace ovtrim::passes
