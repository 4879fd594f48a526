#include "libcore/passes/precision/sensitivity.h"

#include <cmath>

#include "libcore/ir/weights.h"
#include "libcore/passes/rewriting/formulas.h"
#include "libcore/passes/rewriting/matching.h"

namespace ovtrim::passes {
namespace {

constexpr double kSmallestNormalHalf = 0x1p-14;
constexpr int64_t kFewElements = 16;

// How much rounding a consumer can take, from most to least.
enum class Tolerance : uint8_t {
  against_largest,  // it sums or selects, so an element that is tiny beside the others may vanish
  per_element,      // each element must keep its leading digits
  none,
};

// Whether the value goes where 0 is not just another small number.
bool must_not_be_zero(const Value& value) {
  return std::ranges::any_of(value.uses(), [](const Use& use) {
    return use.node->is("Divide") ? use.input == 1 : use.node->is_any_of({"Sqrt", "Log", "Power"});
  });
}

Tolerance tolerance_of(const Use& use) {
  const Node& node = *use.node;
  const bool is_shape = use.input < 32 && (node.traits().shape_inputs & bit_set(use.input));
  const bool is_limit = node.is("FakeQuantize") && use.input > 0;
  if (is_shape || is_limit || (node.is("Convert") && !is_real(node.output().type)) ||
      node.is_any_of({"Equal", "NotEqual", "Mod", "FloorMod", "Bucketize", "Floor", "Ceiling", "Round"})) {
    return Tolerance::none;
  }
  if (node.is_any_of({"Add", "Subtract"}) && must_not_be_zero(node.output())) return Tolerance::per_element;
  return node.is_any_of({"Multiply", "Divide", "Power", "Log", "Sqrt", "Maximum", "BatchNormInference", "Less",
                         "LessEqual", "Greater", "GreaterEqual"})
             ? Tolerance::per_element
             : Tolerance::against_largest;
}

// Sensitivity spreads through these, and stops at all else.
bool carries_sensitivity(const Node& node) {
  return (is_unary(node) && !node.is("Convert")) || is_reshaping(node) ||
         node.is_any_of({"Add",       "Subtract",          "Multiply",  "Divide",   "Power", "Maximum",
                         "Minimum",   "SquaredDifference", "Mod",       "FloorMod", "MVN",   "NormalizeL2",
                         "ReduceSum", "ReduceMean",        "Broadcast", "Tile",     "Slice", "StridedSlice",
                         "Split",     "VariadicSplit",     "Concat"});
}

// An Add or Maximum with a constant that is there to keep a divisor from 0.
bool is_guard(const Node& node) {
  const WithScalar guard = node.is_any_of({"Add", "Maximum"}) ? with_scalar(node) : WithScalar{};
  return guard && guard.scalar > 0 && guard.scalar <= kSmallestNormalHalf;
}

bool is_guarded(const Value& value) {
  const Node* sqrt = produced_by(value, "Sqrt");
  return is_guard(*(sqrt ? sqrt->input(0) : value).producer);
}

bool starts_sensitive_part(const Node& node) {
  if (node.is("Divide")) return is_guarded(node.input(1));
  if (node.is("Power")) return is_guarded(node.input(0)) && uniform_value(node.input(1)) < 0.0;
  if (node.is("Log")) return is_guarded(node.input(0));
  return node.is_any_of({"Range", "RandomUniform"}) && is_real(node.output().type);
}

class Marker {
 public:
  explicit Marker(const Graph& graph) : order_(graph.ordered_nodes()), marks_(graph.id_limit()) {}

  std::vector<bool> run(ElementType narrow) {
    mark_summed_exponentials();
    for (const Node* node : order_) {
      if (starts_sensitive_part(*node)) marks_[node->id()] = true;
      if (!node->constant || node->constant->type != ElementType::f32 ||
          !(is_marked_precise(*node) || is_harmed_by(*node, narrow)))
        continue;
      for (const Use use : node->output().uses()) marks_[use.node->id()] = true;
    }
    spread_down();
    spread_up(marks_);
    mark_shape_arithmetic();
    for (const Node* node : order_) {
      if (is_marked_precise(*node)) marks_[node->id()] = true;
    }
    return marks_;
  }

 private:
  void spread_down() {
    for (const Node* node : order_) {
      const auto is_marked = [&](const Value* input) { return is_real(input->type) && marks_[input->producer->id()]; };
      if (carries_sensitivity(*node) && std::ranges::any_of(node->inputs(), is_marked)) marks_[node->id()] = true;
    }
  }

  void spread_up(std::vector<bool>& marks) const {
    for (auto it = order_.rbegin(); it != order_.rend(); ++it) {
      for (const Value* input : (*it)->inputs()) {
        if (marks[(*it)->id()] && is_real(input->type) && carries_sensitivity(*input->producer)) {
          marks[input->producer->id()] = true;
        }
      }
    }
  }

  void mark_summed_exponentials() {
    std::vector<bool> reaches_sum(marks_.size());
    for (const Node* node : order_) reaches_sum[node->id()] = node->is_any_of({"ReduceSum", "ReduceMean"});
    spread_up(reaches_sum);
    for (const Node* node : order_) marks_[node->id()] = node->is("Exp") && reaches_sum[node->id()];
  }

  // Reals that are made from dimensions, or that decide them.
  void mark_shape_arithmetic() {
    std::vector<bool> is_from_shapes(marks_.size());
    for (const Node* node : order_) {
      bool has_shapes = false;
      bool has_data = false;
      for (const Value* input : node->inputs()) {
        has_shapes |= is_from_shapes[input->producer->id()];
        has_data |= !is_from_shapes[input->producer->id()] && !stored_constant(*input);
      }
      is_from_shapes[node->id()] = node->is("ShapeOf") || (has_shapes && !has_data && rank_of(node->output()) <= 1);
      if (is_from_shapes[node->id()] && !node->is("ShapeOf")) marks_[node->id()] = true;
    }
  }

  std::vector<Node*> order_;
  std::vector<bool> marks_;
};

}  // namespace

std::vector<bool> find_sensitive_nodes(const Graph& graph, ElementType narrow) { return Marker(graph).run(narrow); }

bool is_marked_precise(const Node& node) {
  return std::ranges::any_of(node.rt_info, [](const Annotation& mark) {
    return std::ranges::any_of(mark.attributes, [](const auto& attribute) {
      return attribute.first == "name" &&
             (attribute.second == "precise" || attribute.second == "DisablePrecisionConversion");
    });
  });
}

bool is_harmed_by(const Node& constant, ElementType narrow) {
  const Constant& stored = *constant.constant;
  Tolerance tolerance = stored.size() <= kFewElements ? Tolerance::per_element : Tolerance::against_largest;
  for (const Use use : constant.output().uses()) tolerance = std::max(tolerance, tolerance_of(use));
  const float allowed = tolerance == Tolerance::none ? 0 : narrow == ElementType::f16 ? 1e-3F : 8e-3F;
  const std::vector<float> values = stored.floats();
  const std::vector<float> rounded = stored.converted(narrow).floats();
  ir::release_pages(stored.bytes);
  int64_t nonzero = 0;
  int64_t blurred = 0;
  bool are_whole = true;
  bool is_exact = true;
  for (size_t i = 0; i < values.size(); ++i) {
    if (!std::isfinite(values[i]) || values[i] == 0) continue;
    if (std::isinf(rounded[i])) return true;
    ++nonzero;
    blurred += std::abs(rounded[i] - values[i]) > allowed * std::abs(values[i]);
    are_whole &= values[i] == std::floor(values[i]);
    is_exact &= values[i] == rounded[i];
  }
  // A table of whole numbers holds counts or positions.
  if (are_whole && !is_exact && stored.size() > 1) return true;
  return blurred > (tolerance == Tolerance::against_largest ? nonzero / 4 : 0);
}

}  // namespace ovtrim::passes
