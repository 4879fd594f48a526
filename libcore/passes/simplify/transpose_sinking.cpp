// Finds each connected region of layers that can work in any order of axes, and gives it the order that leaves the
// fewest Transposes on its border. Unlike moving Transposes one step at a time, this sees through residual branches,
// and never leaves one in a worse place.
#include "libcore/ops/math/attributes.h"
#include "libcore/ops/tensor/attributes.h"
#include "libcore/ops/vision/attributes.h"
#include "libcore/passes/passes.h"
#include "libcore/passes/rewriting/building.h"
#include "libcore/passes/rewriting/matching.h"
#include "libcore/passes/rewriting/weights.h"

namespace ovtrim::passes {
namespace {

constexpr size_t kMostCandidates = 4;

// The input that lists axes, or -1.
int axes_input_of(const Node& node) {
  if (node.is("Interpolate")) return node.attributes<InterpolateAttributes>().axes_input();
  return is_reduction(node) || node.is_any_of({"Split", "VariadicSplit"}) ? 1 : -1;
}

// How many inputs, from the first, follow the layout.
int data_input_count(const Node& node) {
  return is_broadcasting(node) || node.is_any_of({"Concat", "PRelu"}) ? node.input_count() : 1;
}

bool is_scalar_operand(const Node& node, int input) {
  return has_one_element(node.input(input)) && rank_of(node.input(input)) < rank_of(node.output());
}

bool has_movable_axes(const Node& node) {
  if (node.is("Pad")) return node.input(1).constant() && node.input(2).constant();
  if (node.is("Interpolate")) {
    const auto& attributes = node.attributes<InterpolateAttributes>();
    const auto is_zero = [](int64_t pad) { return pad == 0; };
    if (attributes.version == 1 || !std::ranges::all_of(attributes.pads_begin, is_zero) ||
        !std::ranges::all_of(attributes.pads_end, is_zero)) {
      return false;
    }
  }
  if (is_reduction(node) && !node.attributes<ReduceAttributes>().keep_dims) return false;
  if (const int axes = axes_input_of(node); axes >= 0) return axes < node.input_count() && node.input(axes).constant();
  // A slope of rank 1 may lie along the channels or along the last axis.
  if (node.is("PRelu")) return rank_of(node.input(1)) > 1 || has_one_element(node.input(1));
  return is_unary(node) || is_broadcasting(node) || node.is("Concat");
}

class Sinker {
 public:
  explicit Sinker(Rewriter& rewriter) : rewriter_(rewriter), region_of_(rewriter.graph().id_limit()) {
    position_.resize(region_of_.size());
    for (size_t i = 0; i < rewriter.nodes().size(); ++i) position_[rewriter.nodes()[i]->id()] = static_cast<int>(i);
  }

  void visit(Node& node) {
    if (!is_free(node)) return;
    gather_region(node);
    int best_gain = 0;
    Shape best;
    for (const Shape& order : candidates_) {
      if (const int gain = gain_of(order); gain > best_gain) {
        best_gain = gain;
        best = order;
      }
    }
    if (best_gain > 0) rebuild(best);
  }

 private:
  // It works in any layout, and belongs to no region yet.
  bool is_free(const Node& node) const {
    if (node.id() >= std::ssize(region_of_) || region_of_[node.id()] || node.input_count() == 0) return false;
    if (!has_movable_axes(node) || rewriter_.is_constant_expression(node.output())) return false;
    const int rank = rank_of(node.output());
    for (int i = 0; i < data_input_count(node); ++i) {
      const Value& input = node.input(i);
      if (rank_of(input) != rank && !is_scalar_operand(node, i) && !stored_constant(input)) return false;
    }
    return rank >= 2;
  }

  bool is_inside(const Node& node) const {
    return node.id() < std::ssize(region_of_) && region_of_[node.id()] == region_count_;
  }

  bool follows_layout(const Node& node, int input) const {
    return input < data_input_count(node) && !is_scalar_operand(node, input);
  }

  bool stays_inside(const Use& use) const { return is_inside(*use.node) && follows_layout(*use.node, use.input); }

  void gather_region(Node& seed) {
    ++region_count_;
    region_.clear();
    entries_.clear();
    candidates_.clear();
    std::unordered_set<const Value*> seen_entries;
    const auto join = [&](Node& node) {
      if (!is_free(node) || rank_of(node.output()) != rank_of(seed.output())) return;
      region_of_[node.id()] = region_count_;
      region_.push_back(&node);
    };
    join(seed);
    for (size_t next = 0; next < region_.size(); ++next) {
      const Node& node = *region_[next];
      for (int i = 0; i < node.input_count(); ++i) {
        Value& input = node.input(i);
        if (!follows_layout(node, i) || stored_constant(input)) continue;
        join(*input.producer);
        if (is_inside(*input.producer) || !seen_entries.insert(&input).second) continue;
        entries_.push_back(&input);
        if (const auto order = order_if_transpose(*input.producer)) propose(*order, *input.producer);
      }
      for (int i = 0; i < node.output_count(); ++i) {
        for (const Use use : node.output(i).uses()) {
          if (follows_layout(*use.node, use.input)) join(*use.node);
          if (const auto order = order_if_transpose(*use.node)) propose(inverse(*order), *use.node);
        }
      }
    }
    std::ranges::sort(region_, {}, [&](const Node* node) { return position_[node->id()]; });
  }

  static std::optional<Shape> order_if_transpose(const Node& node) {
    return node.is("Transpose") ? order_of(node) : std::nullopt;
  }

  void propose(const Shape& order, const Node& transpose) {
    some_transpose_ = &transpose;
    if (candidates_.size() < kMostCandidates && std::ranges::find(candidates_, order) == candidates_.end()) {
      candidates_.push_back(order);
    }
  }

  // How many Transposes go if each of the region's tensors is replaced by the one that `order` turns into it.
  int gain_of(const Shape& order) const {
    int gain = 0;
    for (const Value* entry : entries_) {
      const auto existing = order_if_transpose(*entry->producer);
      if (existing && is_inside(*entry->producer->input(0).producer)) return 0;
      const auto is_ours = [&](const Use& use) { return stays_inside(use); };
      gain += (existing && std::ranges::all_of(entry->uses(), is_ours)) - (existing != order);
    }
    const Shape undo = inverse(order);
    for (const Node* node : region_) {
      for (int i = 0; i < node->output_count(); ++i) {
        bool needs_old_layout = false;
        for (const Use use : node->output(i).uses()) {
          if (stays_inside(use)) continue;
          const auto existing = order_if_transpose(*use.node);
          gain += existing == undo;
          needs_old_layout |= !existing;
        }
        gain -= needs_old_layout;
      }
    }
    return gain;
  }

  void rebuild(const Shape& order) {
    std::unordered_map<const Value*, Value*> moved;
    for (Value* entry : entries_) moved[entry] = &add_transpose(rewriter_, *entry, inverse(order));
    std::vector<Replacement> replacements;
    for (const Node* node : region_) {
      const Node* rebuilt = rebuild_node(*node, order, moved);
      if (!rebuilt) return;
      for (int i = 0; i < node->output_count(); ++i) {
        Value& output = *(moved[&node->output(i)] = &rebuilt->output(i));
        bool needs_old_layout = false;
        for (const Use use : node->output(i).uses()) {
          if (stays_inside(use)) continue;
          const auto existing = order_if_transpose(*use.node);
          if (existing)
            replacements.push_back({&use.node->output(), &add_transpose(rewriter_, output, compose(order, *existing))});
          needs_old_layout |= !existing;
        }
        if (needs_old_layout) replacements.push_back({&node->output(i), &add_transpose(rewriter_, output, order)});
      }
    }
    rewriter_.replace(replacements);
  }

  const Node* rebuild_node(const Node& node, const Shape& order, std::unordered_map<const Value*, Value*>& moved) {
    const Shape undo = inverse(order);
    std::vector<Value*> inputs = node.inputs();
    for (int i = 0; i < node.input_count(); ++i) {
      if (!follows_layout(node, i)) continue;
      Value*& input = moved[inputs[i]];
      if (!input) input = add_transposed_weights(rewriter_, *inputs[i], undo, *some_transpose_);
      if (!(inputs[i] = input)) return nullptr;
    }
    if (const int listed = axes_input_of(node); listed >= 0) {
      const Constant& old_axes = *node.input(listed).constant();
      std::vector<int64_t> axes = old_axes.integers();
      for (int64_t& axis : axes) axis = order[normalize_axis(axis, order.size())];
      // OpenVINO resamples only the axes after the channels.
      if (node.is("Interpolate") && std::ranges::any_of(axes, [](int64_t axis) { return axis < 2; })) return nullptr;
      inputs[listed] = &rewriter_.constant(Constant::of(old_axes.shape, axes).converted(old_axes.type));
    }
    for (int i = 1; i <= 2 && node.is("Pad"); ++i) {
      const std::vector<int64_t> pads = node.input(i).constant()->integers();
      if (std::ssize(pads) != order.size()) return nullptr;
      inputs[i] = &rewriter_.list(compose(Shape(pads.begin(), pads.end()), undo));
    }
    Node& copy = rewriter_.copy(node, inputs);
    if (node.is("Concat")) {
      int64_t& axis = copy.attributes<ConcatAttributes>().axis;
      axis = order[normalize_axis(axis, order.size())];
    }
    for (int i = 0; i < copy.output_count(); ++i) copy.output(i).rt_info.clear();
    return rewriter_.adopt(copy).producer;
  }

  Rewriter& rewriter_;
  std::vector<int> region_of_;  // 0 for none
  std::vector<int> position_;
  int region_count_ = 0;
  std::vector<Node*> region_;
  std::vector<Value*> entries_;
  std::vector<Shape> candidates_;
  const Node* some_transpose_ = nullptr;
};

}  // namespace

void sink_transposes(Rewriter& rewriter) {
  Sinker sinker(rewriter);
  rewriter.sweep([&](Node& node) { sinker.visit(node); });
}

}  // namespace ovtrim::passes
