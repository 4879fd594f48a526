// Gives each dynamic dimension a symbol, and follows the symbols through layers and through shape tensors.
#include "libcore/ops/math/attributes.h"
#include "libcore/ops/tensor/attributes.h"
#include "libcore/passes/passes.h"
#include "libcore/passes/rewriting/building.h"
#include "libcore/passes/rewriting/matching.h"

namespace ovtrim::passes {
namespace {

// A number, or below kUnknown a symbol. Equal terms are equal at run time.
using Terms = Shape;
constexpr int64_t kUnknown = -(int64_t{1} << 40);

bool is_symbol(int64_t term) { return term < kUnknown; }

std::string key_of(const Terms& terms) {
  return {reinterpret_cast<const char*>(terms.data()), terms.size() * sizeof(int64_t)};
}

Terms broadcast_terms(const Terms& a, const Terms& b) {
  const int rank = std::max(a.size(), b.size());
  Terms result = aligned(a, rank);
  const Terms other = aligned(b, rank);
  for (int i = 0; i < rank; ++i) {
    if (other[i] != 1 && other[i] != result[i]) result[i] = result[i] == 1 ? other[i] : kUnknown;
  }
  return result;
}

// What the -1 of a Reshape stands for, if it is a single dimension of the input.
int64_t remaining_term(Terms input, const Terms& output) {
  int64_t in_product = 1;
  int64_t out_product = 1;
  for (const int64_t term : output) {
    const int64_t* match = std::ranges::find(input, term);
    if (term == kUnknown || (is_symbol(term) && match == input.end())) return kUnknown;
    if (is_symbol(term)) input.erase(match - input.begin());
    if (term >= 0 && __builtin_mul_overflow(out_product, term, &out_product)) return kUnknown;
  }
  for (const int64_t term : input) {
    if (term >= 0 && __builtin_mul_overflow(in_product, term, &in_product)) return kUnknown;
  }
  const bool is_single = in_product == out_product && std::ranges::count_if(input, is_symbol) == 1;
  return is_single ? *std::ranges::find_if(input, is_symbol) : kUnknown;
}

class ShapeSimplifier {
 public:
  explicit ShapeSimplifier(Rewriter& rewriter) : rewriter_(rewriter) {}

  void visit(Node& node) {
    if (node.output_count() == 0 || node.constant || node.is("Result")) return;
    for (int i = 0; i < node.output_count(); ++i) note_dimensions(node.output(i));
    note_elements(node);
    Value* replacement = simplified(node);
    if (!replacement || replacement == &node.output()) return;
    for (auto* notes : {&dimensions_, &elements_}) {
      if (const auto found = notes->find(&node.output()); found != notes->end()) {
        notes->try_emplace(replacement, Terms(found->second));
      }
    }
    rewriter_.replace(node.output(), *replacement);
  }

 private:
  // Of a value with a rank.
  Terms dimensions(const Value& value) const {
    if (value.shape.is_static()) return value.shape.to_shape();
    return dimensions_.at(&value);
  }

  // Of a short vector or a scalar.
  std::optional<Terms> elements(const Value& value) const {
    if (!is_integer(value.type) || rank_of(value) > 1 || !value.shape.is_static()) return {};
    const int64_t count = element_count(value.shape).min;
    if (count > kMaxRank) return {};
    if (const auto found = elements_.find(&value); found != elements_.end()) return found->second;
    if (!value.constant()) return Terms(count, kUnknown);
    Terms terms;
    for (const int64_t number : value.constant()->integers()) terms.push_back(std::max(number, kUnknown));
    return terms;
  }

  void note_dimensions(Value& value) {
    if (rank_of(value) < 0 || value.shape.is_static()) return;
    const Node& node = *value.producer;
    const bool has_ranks = std::ranges::all_of(node.inputs(), [](const Value* input) { return rank_of(*input) >= 0; });
    Terms terms = value.index == 0 && node.input_count() > 0 && has_ranks ? inherited_dimensions(node) : Terms();
    terms.resize(rank_of(value), kUnknown);
    for (int i = 0; i < terms.size(); ++i) {
      if (value.shape[i].is_static()) {
        terms[i] = value.shape[i].min;
      } else if (!is_symbol(terms[i])) {
        terms[i] = --last_symbol_;
      }
    }
    dimensions_[&value] = terms;
    if (!node.constant) first_of_shape_.try_emplace(key_of(terms), &value);
  }

  // As many leading dimensions of output 0 as are known.
  Terms inherited_dimensions(const Node& node) const {
    Terms input = dimensions(node.input(0));
    if (is_unary(node) ||
        node.is_any_of({"MVN", "Softmax", "LogSoftmax", "NormalizeL2", "GroupNormalization", "PRelu"})) {
      return input;
    }
    if (is_broadcasting(node)) {
      for (const Value* other : node.inputs()) input = broadcast_terms(input, dimensions(*other));
      return input;
    }
    if (node.is("Transpose")) {
      const auto order = order_of(node);
      return order ? compose(input, *order) : Terms();
    }
    if (node.is("Reshape")) return reshaped_dimensions(node, input);
    if (node.is("Broadcast")) {
      const Terms target = elements(node.input(1)).value_or(Terms());
      if (target.size() != rank_of(node.output())) return {};
      return node.attributes<BroadcastAttributes>().mode == BroadcastMode::bidirectional
                 ? broadcast_terms(input, target)
                 : target;
    }
    if (node.is("Gather") && node.attributes<GatherAttributes>().batch_dims == 0 &&
        elements(node.input(2)) == Terms{0}) {
      return dimensions(node.input(1));
    }
    if (node.is("MatMul") && rank_of(node.input(1)) == 2 && input.size() >= 2) {
      input.resize(input.size() - (node.attributes<MatMulAttributes>().transpose_a ? 2 : 1));
      return input;
    }
    const bool keeps_batch = is_convolution(node) || node.is_any_of({"MaxPool", "AvgPool"});
    return keeps_batch ? Terms{input[0]} : Terms();
  }

  Terms reshaped_dimensions(const Node& node, const Terms& input) const {
    Terms terms = elements(node.input(1)).value_or(Terms());
    for (int i = 0; i < terms.size() && node.attributes<ReshapeAttributes>().special_zero; ++i) {
      // A symbol may turn out to be 0, and then copies as well.
      const int64_t copied = i < input.size() ? input[i] : kUnknown;
      if (terms[i] == 0) terms[i] = copied;
      if (is_symbol(terms[i]) && terms[i] != copied) terms[i] = kUnknown;
    }
    if (int64_t* rest = std::ranges::find(terms, -1); rest != terms.end()) *rest = remaining_term(input, terms);
    return terms;
  }

  void note_elements(const Node& node) {
    if (node.input_count() == 0 || !elements(node.output()) || bits_of(node.output().type) < 32) return;
    std::optional<Terms> terms;
    if (node.is("ShapeOf")) {
      if (rank_of(node.input(0)) >= 0) terms = dimensions(node.input(0));
    } else if (is_reshaping(node)) {
      terms = elements(node.input(0));
    } else if (node.is("Convert")) {
      terms = elements(node.input(0));
      if (terms && std::ranges::any_of(*terms, [](int64_t term) { return !is_symbol(term) && term != int32_t(term); }))
        return;
    } else if (node.is("Concat")) {
      terms.emplace();
      for (const Value* input : node.inputs()) {
        const auto part = elements(*input);
        if (!part) return;
        for (const int64_t term : *part) terms->push_back(term);
      }
    } else if (node.is("Gather")) {
      const auto source = elements(node.input(0));
      terms = elements(node.input(1));
      if (!source || !terms) return;
      for (int64_t& term : *terms) term = term >= 0 && term < source->size() ? (*source)[term] : kUnknown;
    }
    if (terms) elements_[&node.output()] = *terms;
  }

  Value* simplified(const Node& node) {
    Value& output = node.output();
    if (const auto found = elements_.find(&output); found != elements_.end()) {
      if (std::ranges::count(found->second, kUnknown) == 0 && std::ranges::any_of(found->second, is_symbol)) {
        Value*& first = first_with_elements_[key_of(found->second) + name_of(output.type) + to_string(output.shape)];
        if (first && Rewriter::is_alive(*first->producer)) return first;
        Value* earlier = node.is("ShapeOf") ? shape_of_earlier_tensor(node) : nullptr;
        return first = earlier ? earlier : &output;
      }
    }
    if (!node.is_any_of({"Reshape", "Broadcast"}) || rank_of(output) < 0 || rank_of(node.input(0)) < 0) return nullptr;
    if (dimensions(output) == dimensions(node.input(0))) return &node.input(0);
    return node.is("Reshape") && !node.input(1).constant() ? with_constant_pattern(node) : nullptr;
  }

  // A ShapeOf counts as a consumer, and so would keep its input from being fused.
  Value* shape_of_earlier_tensor(const Node& shape_of) {
    const auto first = first_of_shape_.find(key_of(dimensions(shape_of.input(0))));
    if (first == first_of_shape_.end() || first->second == &shape_of.input(0) || first->second->uses().empty())
      return nullptr;
    return first->second->shape == shape_of.input(0).shape ? &rewriter_.add_like(shape_of, {first->second}) : nullptr;
  }

  Value* with_constant_pattern(const Node& reshape) {
    const Terms input = dimensions(reshape.input(0));
    Terms pattern = dimensions(reshape.output());
    for (int i = 0; i < pattern.size(); ++i) {
      if (pattern[i] == 0) return nullptr;
      if (is_symbol(pattern[i])) pattern[i] = i < input.size() && pattern[i] == input[i] ? 0 : -1;
    }
    // Beside a copied dimension, which may be 0, a -1 has no answer.
    const int64_t rests = std::ranges::count(pattern, -1);
    const bool had_rest = std::ranges::count(elements(reshape.input(1)).value_or(Terms()), -1) > 0;
    if (rests > 1 || (rests == 1 && !had_rest && std::ranges::count(pattern, 0) > 0)) return nullptr;
    Value& result = rewriter_.add("Reshape", {&reshape.input(0), &rewriter_.list(pattern)}, ReshapeAttributes{true});
    return result.shape == reshape.output().shape ? &result : nullptr;
  }

  Rewriter& rewriter_;
  std::unordered_map<const Value*, Terms> dimensions_, elements_;
  std::unordered_map<std::string, Value*> first_of_shape_, first_with_elements_;
  int64_t last_symbol_ = kUnknown;
};

// The indices of a Gather that picks from a vector, and has no other consumer.
std::optional<std::vector<int64_t>> picked_indices(const Value& value) {
  const Node* gather = only_for_us(value, "Gather");
  const bool is_pick =
      gather && rank_of(gather->input(0)) == 1 && gather->attributes<GatherAttributes>().batch_dims == 0;
  return is_pick && gather->input(1).constant() ? integers_of(gather->input(1)) : std::nullopt;
}

Value& add_pick(Rewriter& rewriter, const Node& gather, const std::vector<int64_t>& indices) {
  return rewriter.add_like(gather, {&gather.input(0), &rewriter.list(indices), &gather.input(2)});
}

}  // namespace

void simplify_shapes(Rewriter& rewriter) {
  ShapeSimplifier simplifier(rewriter);
  rewriter.sweep([&](Node& node) { simplifier.visit(node); });
}

Value* merge_gathers(Rewriter& rewriter, Node& node) {
  if (rank_of(node.output()) != 1) return nullptr;
  if (!node.is("Concat")) {
    const auto indices = picked_indices(node.input(0));
    return indices ? &add_pick(rewriter, *node.input(0).producer, *indices) : nullptr;
  }
  std::vector<Value*> inputs;
  for (int first = 0, end = 1; first < node.input_count(); first = end++) {
    const Node& gather = *node.input(first).producer;
    auto indices = picked_indices(node.input(first));
    for (; indices && end < node.input_count(); ++end) {
      const auto more = picked_indices(node.input(end));
      const Node& next = *node.input(end).producer;
      if (!more || &next.input(0) != &gather.input(0) || next.version() != gather.version()) break;
      indices->insert(indices->end(), more->begin(), more->end());
    }
    inputs.push_back(end - first > 1 ? &add_pick(rewriter, gather, *indices) : &node.input(first));
  }
  if (inputs.size() == node.inputs().size()) return nullptr;
  return inputs.size() == 1 ? inputs[0] : &rewriter.add_like(node, inputs);
}

}  // namespace ovtrim::passes
