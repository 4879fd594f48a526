// A node whose fold is declined stays pending: a consumer with a smaller result may still fold, and take it along.
#include "libcore/graph/evaluate.h"
#include "libcore/graph/inference.h"
#include "libcore/passes/passes.h"
#include "libcore/passes/rewriting/building.h"
#include "libcore/passes/rewriting/matching.h"
#include "libcore/passes/rewriting/weights.h"

namespace ovtrim::passes {
namespace {

using Reason = DeclinedFold::Reason;

// Limits on one fold, and on the pending nodes behind it.
constexpr int64_t kMostPendingBytes = int64_t{256} << 20;
constexpr int kLongestPendingChain = 256;
constexpr int64_t kLargestResultBytes = int64_t{2} << 30;
constexpr int64_t kHugeBytes = int64_t{1} << 56;

// Later ones prevail when a node has inputs of several.
enum class Origin : uint8_t { constants, compressed_weights, quantised_weights, run_time };

struct Pending {
  Origin origin = Origin::run_time;
  int depth = 0;
};

int64_t capped_bytes(const Value& value, ElementType type) {
  const int64_t count = value.shape.has_rank() ? element_count(value.shape).max : 0;
  return count == Dim::kInfinity && !value.shape.is_static() ? 0 : bytes_of(type, std::min(count, kHugeBytes / 8));
}

bool has_kernel_for_its_type(const Node& node) {
  const int deciding = node.traits().typed_by;
  const ElementType type = arithmetic_type((deciding == OpTraits::kOutput ? node.output() : node.input(deciding)).type);
  switch (node.op().definition->types) {
    case TypeSet::REAL: return is_real(type);
    case TypeSet::BOOLEAN: return type == ElementType::boolean;
    case TypeSet::INTEGER: return is_integer(type);
    case TypeSet::BITS: return !is_real(type);
    case TypeSet::NUMERIC: return type != ElementType::boolean;
    default: return true;
  }
}

// FakeQuantize stays visible to plugins, and portable arithmetic is too coarse for f64.
bool is_foldable(const Node& node) {
  if (!can_evaluate(node) || node.input_count() == 0 || node.is("FakeQuantize")) return false;
  const bool moves_data = node.op().definition->types == TypeSet::ANY;
  const auto is_beyond_us = [&](const Value* value) {
    return value->type == ElementType::string || (value->type == ElementType::f64 && !moves_data);
  };
  return std::ranges::none_of(node.inputs(), is_beyond_us) && has_kernel_for_its_type(node) &&
         !(node.is("Convert") && node.output().type == ElementType::f64);
}

class Folder {
 public:
  explicit Folder(Rewriter& rewriter) : rewriter_(rewriter), pending_(rewriter.graph().id_limit()) {}

  void run() {
    rewriter_.sweep([&](Node& node) { visit(node); });
    for (const auto& [node, fold] : declined_) {
      if (Rewriter::is_alive(*node)) rewriter_.context().report.declined_folds.push_back(fold);
    }
  }

 private:
  void visit(Node& node) {
    if (!is_foldable(node)) return;
    const Pending pending = pending_[node.id()] = describe(node);
    try {
      if (pending.origin == Origin::run_time || node.traits().reads_only_shapes) {
        fold_known_elements(node);
      } else {
        fold(node, pending);
      }
    } catch (const Error& error) {
      // The layer may lie on a branch that never runs. A kernel that was trimmed away is another matter.
      if (std::string_view(error.what()).contains("this runtime")) throw;
      pending_[node.id()] = {};
    }
  }

  Pending describe(const Node& node) const {
    Pending result{Origin::constants};
    for (const Value* input : node.inputs()) {
      const Pending source = input->constant() ? Pending{Origin::constants} : pending_[input->producer->id()];
      result = {std::max(result.origin, source.origin), std::max(result.depth, source.depth + 1)};
    }
    // A single real is a parameter of an op rather than weights.
    const bool is_parameter = is_real(node.input(0).type) && has_one_element(node.output());
    if (is_widening(node) && is_real(node.output().type) && node.input(0).constant() && !is_parameter) {
      result.origin = is_integer(node.input(0).type) ? Origin::quantised_weights : Origin::compressed_weights;
    }
    return result.depth > kLongestPendingChain ? Pending{} : result;
  }

  // ShapeOf, and what picks static dimensions from its result. The threshold does not apply.
  void fold_known_elements(Node& node) {
    Value& output = node.output();
    if (node.output_count() != 1 || !is_integer(output.type) || !output.shape.is_static()) return;
    const bool may_be_known = node.traits().reads_only_shapes ||
                              (!rewriter_.is_constant_expression(output) && is_integer(node.input(0).type));
    if (!may_be_known) return;
    if (const auto& exact = known_elements(output).exact) {
      rewriter_.replace(output, rewriter_.constant(exact->converted(output.type)));
    }
  }

  void fold(Node& node, const Pending& pending) {
    const int64_t threshold = rewriter_.context().options.cf_threshold;
    const bool holds_weights = pending.origin != Origin::constants;
    // A view of a Constant shares its bytes.
    const bool is_free = node.traits().is_view && node.input(0).constant();
    int64_t bytes = 0;
    bool is_sized = true;
    for (int i = 0; i < node.output_count(); ++i) {
      if (node.output(i).uses().empty()) continue;
      is_sized &= node.output(i).shape.is_static();
      bytes = std::min(bytes + capped_bytes(node.output(i), node.output(i).type), kHugeBytes);
    }
    const ModelSize freed = rewriter_.freed_without(node);
    int64_t growth = is_free ? 0 : bytes - freed.weights;
    if (holds_weights && (growth > 0 || is_dequantisation(node, pending))) {
      return decline(node, Reason::compressed_weights, growth);
    }
    if (is_sized && growth > threshold) return decline(node, Reason::threshold, growth);
    if (is_sized && exceeds_budget(node, growth, freed)) return decline(node, Reason::budget, growth);
    if ((is_sized && !is_free && bytes > kLargestResultBytes) || !evaluate_with_sources(node))
      return decline(node, Reason::memory, growth);

    std::vector<Replacement> replacements;
    bytes = 0;
    for (int i = 0; i < node.output_count(); ++i) {
      Value& output = node.output(i);
      if (output.uses().empty()) continue;
      const Constant& wide = values_.at(&output);
      const auto constant = is_real(output.type) ? exactly_as(wide, output.type) : wide.converted(output.type);
      if (!constant) return decline(node, Reason::rounding, growth);
      bytes += constant->bytes.size;
      replacements.push_back({&output, &rewriter_.constant(*constant)});
    }
    if (!is_sized) growth = bytes - freed.weights;
    if (!is_sized && exceeds_budget(node, growth, freed)) return decline(node, Reason::budget, growth);
    if (!rewriter_.replace(replacements, true)) return;
    for (int i = 0; i < node.output_count(); ++i) values_.erase(&node.output(i));
  }

  static bool is_dequantisation(const Node& node, const Pending& pending) {
    return pending.origin == Origin::quantised_weights && (node.is("Convert") || is_broadcasting(node));
  }

  bool exceeds_budget(const Node& node, int64_t growth, const ModelSize& freed) const {
    int64_t constants = 0;
    for (int i = 0; i < node.output_count(); ++i) constants += !node.output(i).uses().empty();
    const int64_t total = growth + constants * SizeLedger::kConstantXmlBytes - freed.xml;
    const RewriteContext& context = rewriter_.context();
    const bool adds_layers = constants > freed.layers && context.ledger.growth().layers + constants > freed.layers;
    return adds_layers || (total > 0 && total > context.spare_bytes());
  }

  void decline(const Node& node, Reason reason, int64_t growth) {
    declined_.emplace_back(&node, DeclinedFold{node.name, std::string(node.type()), reason, growth});
  }

  // Appends the pending nodes that `node` needs, sources first, and gives the bytes of their outputs.
  int64_t collect_sources(const Node& node, std::unordered_set<const Node*>& seen, std::vector<const Node*>& order) {
    int64_t bytes = 0;
    for (const Value* input : node.inputs()) {
      const Node& source = *input->producer;
      if (source.constant || values_.contains(input) || !seen.insert(&source).second) continue;
      bytes += collect_sources(source, seen, order);
      for (int i = 0; i < source.output_count(); ++i) {
        bytes = std::min(bytes + capped_bytes(source.output(i), arithmetic_type(source.output(i).type)), kHugeBytes);
      }
      order.push_back(&source);
    }
    return bytes;
  }

  // The results of pending nodes are kept for their other consumers, as long as they fit the limit.
  bool evaluate_with_sources(const Node& node) {
    if (kept_bytes_ > kMostPendingBytes / 2) {
      values_.clear();
      kept_bytes_ = 0;
    }
    std::unordered_set<const Node*> seen;
    std::vector<const Node*> order;
    const int64_t bytes = collect_sources(node, seen, order);
    if (bytes > kMostPendingBytes) return false;
    kept_bytes_ += bytes;
    order.push_back(&node);
    for (const Node* step : order) {
      std::vector<Constant> inputs;
      for (const Value* input : step->inputs())
        inputs.push_back(input->constant() ? *input->constant() : values_.at(input));
      std::vector<Constant> outputs = evaluate(*step, inputs, Rounding::keep_wide);
      for (int i = 0; i < step->output_count(); ++i) values_[&step->output(i)] = std::move(outputs[i]);
    }
    return true;
  }

  Rewriter& rewriter_;
  std::vector<Pending> pending_;
  std::unordered_map<const Value*, Constant> values_;
  int64_t kept_bytes_ = 0;
  std::vector<std::pair<const Node*, DeclinedFold>> declined_;
};

// Concat, slices and the like, on the stored numbers behind one kind of Convert.
void move_stored_weights(Rewriter& rewriter, Node& node) {
  const Node* convert = produced_by(node.input(0), "Convert");
  const Constant* first = stored_constant(node.input(0));
  if (!convert || !first || !is_widening(*convert)) return;
  std::vector<Constant> inputs;
  int64_t room = std::min(rewriter.context().options.cf_threshold, CF_BYTE_THRESHOLD);
  for (const Value* input : node.inputs()) {
    const bool is_data = inputs.empty() || node.is("Concat");
    const Constant* constant = is_data ? stored_constant(*input) : input->constant();
    if (!constant || (is_data && constant->type != first->type)) return;
    if (is_data && private_weights(*input)) room += constant->bytes.size;
    inputs.push_back(*constant);
  }
  for (int i = 0; i < node.output_count(); ++i) {
    if (!node.output(i).uses().empty()) room -= capped_bytes(node.output(i), first->type);
  }
  if (room < 0) return;
  const std::vector<Constant> parts = evaluate(node, inputs, Rounding::keep_wide);
  std::vector<Replacement> replacements;
  for (int i = 0; i < node.output_count(); ++i) {
    Value& part = rewriter.add_like(*convert, {&rewriter.constant(parts[i].converted(first->type))});
    part.producer->name.clear();
    replacements.push_back({&node.output(i), &part});
  }
  rewriter.replace(replacements);
}

}  // namespace

void fold_constants(Rewriter& rewriter) { Folder(rewriter).run(); }

Value* rearrange_weights(Rewriter& rewriter, Node& node) {
  Value& weights = node.input(0);
  if (!rewriter.is_constant_expression(node.output()) || weights.constant()) return nullptr;
  if (is_reshaping(node)) {
    // A dequantisation that stays alive would be done twice.
    const bool may_rebuild = node.output().shape.is_static() && (weights.sole_consumer() || stored_constant(weights));
    return may_rebuild ? add_reshaped_weights(rewriter, weights, node.output().shape.to_shape()) : nullptr;
  }
  if (node.is("Transpose")) {
    const auto order = order_of(node);
    return order ? add_transposed_weights(rewriter, weights, *order, node) : nullptr;
  }
  move_stored_weights(rewriter, node);
  return nullptr;
}

}  // namespace ovtrim::passes
