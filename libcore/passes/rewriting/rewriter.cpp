#include "libcore/passes/rewriting/rewriter.h"

#include "libcore/graph/inference.h"
#include "libcore/ir/weights.h"

namespace ovtrim::passes {
namespace {

int64_t use_count(const Node& node) {
  int64_t count = 0;
  for (int i = 0; i < node.output_count(); ++i) count += std::ssize(node.output(i).uses());
  return count;
}

bool is_root(const Node& node) { return node.is_any_of({"Result", "Parameter", "Assign"}); }

bool magnifies_rounding(const Node& node, int input) {
  if (!is_real(node.input(input).type) || node.traits().reads_only_shapes) return false;
  if (input < 32 && (node.traits().shape_inputs & bit_set(input))) return true;
  if (node.is("Convert")) return !is_real(node.output().type);
  return node.is_any_of({"Floor", "Ceiling", "Round", "Sign", "Mod", "FloorMod", "Equal", "NotEqual", "Less",
                         "LessEqual", "Greater", "GreaterEqual", "Bucketize", "NonZero", "Unique"});
}

// A long sum has a rounding error of its own, which no model can rely on.
bool hides_rounding(const Node& node) {
  return node.traits().reads_only_shapes || node.is_any_of({"Convolution", "GroupConvolution", "MatMul"});
}

}  // namespace

int64_t RewriteContext::spare_bytes() const {
  const int64_t by_default = options.cf_threshold > CF_BYTE_THRESHOLD ? kUnlimitedBytes : 0;
  return std::min(options.cf_budget < 0 ? by_default : options.cf_budget, kUnlimitedBytes / 2) -
         ledger.growth().bytes();
}

Rewriter::Rewriter(Graph& graph, RewriteContext& context)
    : graph_(&graph), context_(&context), order_(graph.ordered_nodes()), facts_(graph.id_limit()) {
  for (const Node* node : order_) note_constness(*node);
  for (auto it = order_.rbegin(); it != order_.rend(); ++it) {
    const Node& node = **it;
    const bool passes_on = needs_exact_result(node) && !hides_rounding(node);
    for (int i = 0; i < node.input_count(); ++i) {
      facts_[node.input(i).producer->id()].needs_exact_result |= passes_on || magnifies_rounding(node, i);
    }
  }
  for (const Node* result : graph.results) outputs_.insert(&result->input(0));
}

bool Rewriter::is_alive(const Node& node) { return use_count(node) > 0 || is_root(node); }

void Rewriter::note_constness(const Node& node) {
  const auto is_constant = [&](const Value* input) { return is_constant_expression(*input); };
  facts_[node.id()].is_constant =
      node.constant || (node.input_count() > 0 && !node.traits().is_impure && node.variable.empty() &&
                        std::ranges::all_of(node.inputs(), is_constant));
}

void Rewriter::mark_consumers_stale(const Value& value) {
  for (const Use use : value.uses()) stale_count_ += !std::exchange(facts_[use.node->id()].is_stale, true);
}

void Rewriter::refresh(Node& node) {
  if (!std::exchange(facts_[node.id()].is_stale, false)) return;
  --stale_count_;
  const bool was_constant = facts_[node.id()].is_constant;
  std::vector<PartialShape> shapes;
  bool may_tell_more = false;
  for (int i = 0; i < node.output_count(); ++i) {
    shapes.push_back(node.output(i).shape);
    may_tell_more |= node.output(i).known && !node.output(i).known->exact;
  }
  infer(node);
  note_constness(node);
  may_tell_more |= was_constant != facts_[node.id()].is_constant;
  for (int i = 0; i < node.output_count(); ++i) {
    if (may_tell_more || node.output(i).shape != shapes[i]) mark_consumers_stale(node.output(i));
  }
}

void Rewriter::sweep(FunctionRef<void(Node&)> visit) {
  for (Node* node : order_) {
    if (!is_alive(*node)) continue;
    refresh(*node);
    visit(*node);
    discard_proposal();
    // Rules read the biases, and that maps the weights around them.
    if (node->constant) ir::release_pages(node->constant->bytes);
  }
  if (stale_count_ == 0) return;
  for (Node* node : graph_->ordered_nodes()) refresh(*node);
}

Node& Rewriter::copy(const Node& original, const std::vector<Value*>& inputs) {
  Node& node = graph_->copy(original, inputs);
  for (int i = 0; i < node.output_count(); ++i) node.output(i).names.clear();
  return node;
}

Value& Rewriter::adopt(Node& node) {
  infer(node);
  facts_.resize(graph_->id_limit());
  facts_[node.id()].is_fresh = true;
  note_constness(node);
  fresh_.push_back(&node);
  return node.output();
}

Value& Rewriter::constant(Constant value) {
  Node& node = create("Constant", {});
  node.constant = std::move(value);
  return adopt(node);
}

// Two outputs, or an output and an input, that became one tensor would have to share their names and layout.
bool Rewriter::keeps_outputs_apart(const std::vector<Replacement>& replacements) const {
  std::unordered_set<const Value*> claimed;
  return std::ranges::none_of(replacements, [&](const Replacement& replacement) {
    const Value* target = replacement.new_value;
    return outputs_.contains(replacement.old_value) &&
           (outputs_.contains(target) || target->producer->is_any_of({"Parameter", "ReadValue"}) ||
            !claimed.insert(target).second);
  });
}

std::vector<Node*> Rewriter::dying_nodes(const std::vector<Replacement>& replacements) const {
  std::unordered_map<const Node*, int64_t> remaining;
  std::unordered_map<const Value*, Value*> successors;
  const auto uses_left = [&](const Node* node) -> int64_t& {
    const auto [entry, is_new] = remaining.try_emplace(node);
    return is_new ? entry->second = use_count(*node) : entry->second;
  };
  std::vector<Node*> candidates = fresh_;
  for (const auto [old_value, new_value] : replacements) {
    successors[old_value] = new_value;
    uses_left(old_value->producer) -= std::ssize(old_value->uses());
    if (new_value) uses_left(new_value->producer) += std::ssize(old_value->uses());
    candidates.push_back(old_value->producer);
  }
  std::vector<Node*> dying;
  while (!candidates.empty()) {
    Node* node = candidates.back();
    candidates.pop_back();
    if (uses_left(node) != 0 || is_root(*node)) continue;
    uses_left(node) = -1;
    dying.push_back(node);
    for (Value* input : node->inputs()) {
      if (const auto successor = successors.find(input); successor != successors.end()) input = successor->second;
      if (input && --uses_left(input->producer) == 0) candidates.push_back(input->producer);
    }
  }
  return dying;
}

ModelSize Rewriter::freed_without(Node& node) {
  std::vector<Replacement> outputs;
  for (int i = 0; i < node.output_count(); ++i) outputs.push_back({&node.output(i), nullptr});
  const std::vector<Node*> dying = dying_nodes(outputs);
  SizeLedger& ledger = context_->ledger;
  for (const Node* lost : dying) ledger.remove(*lost);
  const ModelSize without = ledger.growth();
  for (const Node* lost : dying) ledger.add(*lost);
  return ledger.growth() - without;
}

void Rewriter::move_uses(const Replacement& replacement) {
  auto& [from, to] = replacement;
  OVTRIM_CHECK(from->type == to->type, "internal error: a pass changed the type of %s",
               from->producer->describe().c_str());
  merge(from->shape, to->shape);
  if (Facts& facts = facts_[to->producer->id()]; facts.is_fresh) {
    facts.needs_exact_result |= needs_exact_result(*from->producer);
    if (to->names.empty()) to->names = from->names;
    if (to->producer->name.empty()) {
      const bool needs_index = from->producer->output_count() > to->producer->output_count() && from->index > 0;
      to->producer->name = from->producer->name + (needs_index ? text(".%d", from->index) : "");
    }
  }
  if (outputs_.erase(from)) outputs_.insert(to);
  mark_consumers_stale(*from);
  from->replace_with(*to);
}

bool Rewriter::replace(const std::vector<Replacement>& replacements, bool is_paid_for) {
  if (!keeps_outputs_apart(replacements)) return false;
  const std::vector<Node*> dying = dying_nodes(replacements);
  SizeLedger& ledger = context_->ledger;
  const ModelSize before = ledger.growth();
  for (const Node* node : fresh_) ledger.add(*node);
  for (const Node* node : dying) ledger.remove(*node);
  const ModelSize growth = ledger.growth() - before;
  const bool has_bytes = growth.bytes() <= 0 || (growth.weights <= CF_BYTE_THRESHOLD && context_->spare_bytes() >= 0);
  const bool has_layers = growth.layers <= 0 || ledger.growth().layers <= 0;
  if (!is_paid_for && !(has_bytes && has_layers)) {
    for (const Node* node : dying) ledger.add(*node);
    for (const Node* node : fresh_) ledger.remove(*node);
    return false;
  }
  for (const Replacement& replacement : replacements) move_uses(replacement);
  release(dying);
  ++context_->rewrites;
  return true;
}

bool Rewriter::replace(Node& old_node, Node& new_node) {
  std::vector<Replacement> outputs;
  for (int i = 0; i < old_node.output_count(); ++i) outputs.push_back({&old_node.output(i), &new_node.output(i)});
  return replace(outputs);
}

void Rewriter::release(const std::vector<Node*>& nodes) {
  for (Node* node : nodes) {
    stale_count_ -= std::exchange(facts_[node->id()].is_stale, false);
    node->set_inputs({});
    node->constant.reset();
  }
  for (const Node* node : fresh_) facts_[node->id()].is_fresh = false;
  fresh_.clear();
}

void Rewriter::discard_proposal() {
  if (!fresh_.empty()) release(std::vector(fresh_));
}

}  // namespace ovtrim::passes
