// Each input is given the type that its consumer wants: the new one, or the old one if the consumer is sensitive or
// its rule says so. Converts appear only where a producer gives another, so the graph stays in standard ops.
#include "libcore/passes/convert_precision.h"

#include <cmath>
#include <map>

#include "libcore/graph/inference.h"
#include "libcore/ir/weights.h"
#include "libcore/ops/math/attributes.h"
#include "libcore/passes/passes.h"
#include "libcore/passes/precision/rules.h"
#include "libcore/passes/precision/sensitivity.h"
#include "libcore/passes/report.h"
#include "libcore/passes/rewriting/matching.h"

namespace ovtrim {
namespace passes {
namespace {

// Large finite numbers become the largest of the new type; infinities stay.
Constant saturated(const Constant& constant, ElementType to) {
  if (is_lossless(constant.type, to)) return constant.converted(to);
  if (is_integer(to)) {
    const int magnitude_bits = std::min(bits_of(to) - is_signed(to), 63);
    const auto highest = static_cast<int64_t>((uint64_t{1} << magnitude_bits) - 1);
    std::vector<int64_t> values = constant.integers();
    for (int64_t& value : values) {
      value = value < 0 && !is_signed(constant.type) ? highest
                                                     : std::clamp(value, is_signed(to) ? -highest - 1 : 0, highest);
    }
    return Constant::of(constant.shape, values).converted(to);
  }
  const float highest = to == ElementType::f16 ? 65504 : to == ElementType::bf16 ? 0x1.fep127F : 0x1.fffffep127F;
  const auto clamp = [&](auto values) {
    for (auto& value : values) {
      if (std::isfinite(value) && std::abs(value) > highest) value = std::copysign(highest, value);
    }
    return Constant::of(constant.shape, values).converted(to);
  };
  if (constant.type != ElementType::f64) return clamp(constant.floats());
  const auto* doubles = constant.view().as<const double>();
  return clamp(std::vector(doubles, doubles + constant.size()));
}

bool is_index_type(ElementType type) { return type == ElementType::i32 || type == ElementType::i64; }

bool is_half(ElementType type) { return type == ElementType::f16 || type == ElementType::bf16; }

class Retyper {
 public:
  Retyper(Graph& graph, const PrecisionOptions& options, std::vector<std::string>* kept, std::string& missing_rules)
      : graph_(graph), options_(options), kept_(kept), missing_rules_(missing_rules) {}

  // A body's interface changes with it, except for booleans, which steer it.
  int64_t run(bool is_body) {
    const ElementType narrow = target_of(ElementType::f32);
    if (options_.keep_sensitive_parts && is_half(narrow)) sensitive_ = find_sensitive_nodes(graph_, narrow);
    const std::vector<Node*> order = graph_.ordered_nodes();
    old_types_.resize(graph_.id_limit());
    for (const Node* node : order) {
      for (const Value* input : node->inputs()) old_types_[node->id()].push_back(input->type);
    }
    const auto keeps_type = [&](ElementType type) { return is_body ? !crosses_bodies(type) : options_.keep_interface; };
    for (Node* node : order) {
      if (node->is("Parameter")) {
        ElementType& type = node->attributes<ParameterAttributes>().type;
        if (!keeps_type(type)) changes_ += std::exchange(type, target_of(type)) != type;
      } else if (node->is("Result")) {
        const ElementType type = old_types_[node->id()][0];
        give(*node, 0, keeps_type(type) ? type : target_of(type));
      } else if (!node->constant) {
        retype(*node);
      }
      infer(*node);
      if (node->is("Convert") && node->input(0).type == node->output().type &&
          !node->input(0).producer->is("Parameter")) {
        node->output().replace_with(node->input(0));
      }
    }
    graph_.remove_dead_nodes();
    return changes_;
  }

 private:
  ElementType target_of(ElementType type) const { return converted_type(options_.conversions, type); }

  bool crosses_bodies(ElementType type) const {
    return type != ElementType::boolean && (!is_index_type(type) || is_index_type(target_of(type)));
  }

  bool is_touched(const Node& node) const {
    for (int i = 0; i < node.output_count(); ++i) {
      if (target_of(node.output(i).type) != node.output(i).type) return true;
    }
    return std::ranges::any_of(old_types_[node.id()], [&](ElementType type) { return target_of(type) != type; });
  }

  void retype(Node& node) {
    for (const Body& body : node.bodies) changes_ += Retyper(*body.graph, options_, kept_, missing_rules_).run(true);
    if (!is_touched(node)) return;
    const std::vector<ElementType>& old_types = old_types_[node.id()];
    std::vector<PrecisionConversion> conversions = options_.conversions;
    if (!sensitive_.empty() && sensitive_[node.id()] && node.bodies.empty()) {
      std::erase_if(conversions,
                    [](const PrecisionConversion& conversion) { return conversion.from == ElementType::f32; });
      if (kept_ && node.output().type == ElementType::f32) kept_->push_back(node.name);
    }
    const uint32_t pinned = apply_rule(node, conversions);
    for (int i = 0; i < node.input_count(); ++i) {
      const ElementType old_type = old_types[i];
      const ElementType target = converted_type(conversions, old_type);
      const bool is_side_input =
          is_index_type(old_type) && !is_index_type(target) && i > 0 && !is_broadcasting(node) && !node.is("Concat");
      const bool stays =
          (i < 32 && (pinned & bit_set(i))) || is_side_input || (!node.bodies.empty() && !crosses_bodies(old_type));
      // These take any type, so a Convert before them would only round twice.
      if ((node.is("Convert") || node.is("ShapeOf")) && !node.input(i).constant()) continue;
      give(node, i, stays ? old_type : target);
    }
  }

  uint32_t apply_rule(Node& node, const std::vector<PrecisionConversion>& conversions) {
    if (!needs_precision_rule(node.type())) return 0;
    const PrecisionRule* rule = find_precision_rule(node.type());
    if (!rule) {
      const std::string name = ' ' + std::string(node.type());
      if (!(missing_rules_ + ' ').contains(name + ' ')) missing_rules_ += name;
      return ~0U;
    }
    ++changes_;
    // A rule reads the types that the inputs had.
    for (int i = 0; i < node.input_count(); ++i) {
      if (old_types_[node.id()][i] == ElementType::boolean && !node.is("Convert")) give(node, i, ElementType::boolean);
    }
    return rule->apply(node, conversions);
  }

  void give(Node& node, int input, ElementType type) {
    Value* source = &node.input(input);
    if (source->type == type) return;
    if (const auto made = origins_.find(source); made != origins_.end()) source = made->second;
    Value*& adapted = adapted_[{source, type}];
    if (!adapted) {
      adapted = source->type == type ? source : &adapt(*source, type);
      if (adapted != source) origins_[adapted] = source;
    }
    node.set_input(input, *adapted);
    ++changes_;
  }

  Value& adapt(Value& source, ElementType type) {
    if (!source.constant()) return graph_.add("Convert", {&source}, ConvertAttributes{type});
    Value& constant = graph_.add_constant(type == ElementType::boolean ? source.constant()->converted(type)
                                                                       : saturated(*source.constant(), type));
    ir::release_pages(source.constant()->bytes);
    constant.producer->name = source.producer->name;
    return constant;
  }

  Graph& graph_;
  const PrecisionOptions& options_;
  std::vector<std::string>* kept_;
  std::string& missing_rules_;
  std::vector<bool> sensitive_;
  std::vector<std::vector<ElementType>> old_types_;  // of each node's inputs
  std::map<std::pair<const Value*, ElementType>, Value*> adapted_;
  std::map<const Value*, Value*> origins_;
  int64_t changes_ = 0;
};

}  // namespace

int64_t convert_precision(Graph& graph, const PassOptions& options, PassReport& report) {
  return ovtrim::convert_precision(graph, PrecisionOptions{options.conversions}, &report.kept_in_f32);
}

}  // namespace passes

int64_t convert_precision(Graph& graph, const PrecisionOptions& options, std::vector<std::string>* kept) {
  std::string missing_rules;
  const int64_t changes = passes::Retyper(graph, options, kept, missing_rules).run(false);
  OVTRIM_CHECK(
      missing_rules.empty(),
      "this runtime lacks the precision rules for:%s. Collect the model's usage with the same options, and build again",
      missing_rules.c_str());
  return changes;
}

}  // namespace ovtrim
