#pragma once

#include <unordered_set>

#include "libcore/base/function_ref.h"
#include "libcore/graph/graph.h"
#include "libcore/passes/options.h"
#include "libcore/passes/report.h"
#include "libcore/passes/rewriting/size_ledger.h"

namespace ovtrim::passes {

// What the rewriters of a model and of its bodies share.
struct RewriteContext {
  const PassOptions& options;
  PassReport& report;
  SizeLedger ledger;
  int64_t rewrites = 0;

  // How much xml + bin may still grow.
  int64_t spare_bytes() const;
};

struct Replacement {
  Value* old_value;
  Value* new_value;
};

// Makes every edit to one graph. A rule builds what it proposes beside the old nodes, and asks for a replacement. That
// is refused if the model would end up with more bytes or layers than it began with, and whatever is left unused is
// taken away, so a rule may give up at any point. Counts of uses are exact whenever a rule starts.
class Rewriter {
 public:
  Rewriter(Graph& graph, RewriteContext& context);

  RewriteContext& context() const { return *context_; }
  const Graph& graph() const { return *graph_; }
  // As they were when this rewriter was made.
  const std::vector<Node*>& nodes() const { return order_; }

  // Visits the nodes that are still alive, producers first, each inferred anew if its inputs have changed.
  void sweep(FunctionRef<void(Node&)> visit);

  Value& add(OpName op, const std::vector<Value*>& inputs) { return adopt(create(op, inputs)); }
  template <class Attributes>
  Value& add(OpName op, const std::vector<Value*>& inputs, const Attributes& attributes) {
    Node& node = create(op, inputs);
    node.attributes<Attributes>() = attributes;
    return adopt(node);
  }
  // A node with the op, name and attributes of `original`, which may lie in another graph.
  Value& add_like(const Node& original, const std::vector<Value*>& inputs) { return adopt(copy(original, inputs)); }
  // In two steps, for a change in between.
  Node& create(OpName op, const std::vector<Value*>& inputs) { return graph_->create(op, inputs); }
  Node& copy(const Node& original, const std::vector<Value*>& inputs);
  Value& adopt(Node& node);

  Value& constant(Constant value);
  Value& list(const std::vector<int64_t>& values) { return constant(Constant::list(values)); }
  Value& list(const Shape& values) { return list(std::vector(values.begin(), values.end())); }

  // All or none. `is_paid_for` skips the check on size, for a caller with a policy of its own.
  bool replace(const std::vector<Replacement>& replacements, bool is_paid_for = false);
  bool replace(Value& old_value, Value& new_value) { return replace({{&old_value, &new_value}}); }
  // Each output of `old_node` by that of `new_node`.
  bool replace(Node& old_node, Node& new_node);
  // What the model would lose if nothing read the node's outputs.
  ModelSize freed_without(Node& node);

  static bool is_alive(const Node& node);
  // It depends on Constants alone, as weights behind their Convert do.
  bool is_constant_expression(const Value& value) const { return facts_[value.producer->id()].is_constant; }
  // It reaches a Floor, a comparison or the like, where an error in the last bit can grow to a whole unit.
  bool needs_exact_result(const Node& node) const { return facts_[node.id()].needs_exact_result; }

 private:
  struct Facts {
    bool is_constant = false;
    bool needs_exact_result = false;
    bool is_stale = false;
    bool is_fresh = false;
  };

  void note_constness(const Node& node);
  void refresh(Node& node);
  void mark_consumers_stale(const Value& value);
  bool keeps_outputs_apart(const std::vector<Replacement>& replacements) const;
  std::vector<Node*> dying_nodes(const std::vector<Replacement>& replacements) const;
  void move_uses(const Replacement& replacement);
  void release(const std::vector<Node*>& nodes);
  void discard_proposal();

  Graph* graph_;
  RewriteContext* context_;
  std::vector<Node*> order_;
  std::vector<Facts> facts_;
  std::unordered_set<const Value*> outputs_;  // the values that Results read
  std::vector<Node*> fresh_;                  // the proposal
  int64_t stale_count_ = 0;
};

}  // namespace ovtrim::passes
