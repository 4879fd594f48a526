#include "libcore/lowering/lowering.h"

#include "libcore/base/convert.h"
#include "libcore/graph/evaluate.h"
#include "libcore/graph/interface.h"
#include "libcore/ops/math/attributes.h"

namespace ovtrim {
namespace {

// Widening a constant of this size adds about as many bytes as its layers took in the xml.
constexpr int64_t kSmallConstant = 2048;

void check_type(const Node& node) {
  const ElementType type = node.output().type;
  OVTRIM_CHECK(bits_of(type), "%s has the element type %s, which ovtrim cannot run", node.describe().c_str(),
               name_of(type));
}

}  // namespace

uint32_t Lowering::lower_block() {
  const uint32_t block = builder_.open_block();
  const bool is_main = block == Program::kMainBlock;
  for (const Node* node : graph_.parameters) {
    check_type(*node);
    const ElementType stored = stored_type(node->output().type);
    const SlotId input = builder_.add_block_input(is_main ? input_type(graph_, *node) : stored);
    define(node->output(), converted(input, stored, *node));
  }
  lower_nodes();
  std::vector<SlotId> outputs;
  for (const Node* node : graph_.results) {
    check_type(*node);
    outputs.push_back(slot_as(node->input(0), is_main ? output_type(graph_, *node) : stored_type(node->input(0).type)));
  }
  builder_.close_block(outputs);
  return block;
}

void Lowering::lower_nodes() {
  std::vector<Node*> nodes = graph_.ordered_nodes();
  std::vector<Node*> working;
  for (Node* node : nodes) {
    if (!node->is_any_of({"Parameter", "Constant", "Result"}) && !fold_if_small(*node)) working.push_back(node);
  }
  survey(working);
  for (const Node* node : working) lower(*node);
}

ElementType Lowering::stored_type(ElementType type) const {
  return is_real(type) && bits_of(type) >= 16 ? ElementType::f32 : type;
}

const Constant* Lowering::constant_of(const Value& value) const {
  const auto found = folded_.find(&value);
  return found == folded_.end() ? value.constant() : &found->second;
}

bool Lowering::fold_if_small(const Node& node) {
  if (!can_evaluate(node)) return false;
  for (int i = 0; i < node.output_count(); ++i) {
    if (element_count(node.output(i).shape).max > kSmallConstant) return false;
  }
  std::vector<Constant> inputs;
  for (const Value* input : node.inputs()) {
    const Constant* constant = constant_of(*input);
    if (!constant) return false;
    inputs.push_back(constant->converted(stored_type(constant->type)));
  }
  const std::vector<Constant> results = evaluate(node, inputs, Rounding::keep_wide);
  for (int i = 0; i < node.output_count(); ++i) {
    folded_.emplace(&node.output(i), results[i].converted(stored_type(node.output(i).type)));
  }
  return true;
}

void Lowering::define(const Value& value, SlotId slot) { slots_[&value] = slot; }

SlotId Lowering::slot_of(const Value& value) {
  if (!slots_.contains(&value)) {
    const Constant* constant = constant_of(value);
    OVTRIM_CHECK(constant, "internal error: %s was not lowered", value.producer->describe().c_str());
    define(value, builder_.add_constant(*constant));
  }
  return slots_.at(&value);
}

SlotId Lowering::slot_as(const Value& value, ElementType type) {
  const Constant* constant = constant_of(value);
  if (constant && constant->type != type && constant->size() <= kSmallConstant) {
    return builder_.add_constant(constant->converted(type));
  }
  return converted(slot_of(value), type, *value.producer);
}

SlotId Lowering::converted(SlotId slot, ElementType type, const Node& layer) {
  if (builder_.type_of(slot) == type) return slot;
  const auto [entry, is_new] = conversions_.try_emplace({slot, type});
  if (is_new) {
    entry->second = builder_.add_slot(type);
    const bool is_plain = is_plain_conversion(builder_.type_of(slot), type);
    StepSpec step{is_plain ? "Convert_plain" : "Convert_any", &layer, {slot}, {entry->second}};
    step.set_parameters(ConvertAttributes{type});
    builder_.add_step(std::move(step));
  }
  return entry->second;
}

void Lowering::lower(const Node& node) {
  if (node.is_any_of({"Convert", "ConvertLike"})) {
    // OpenVINO does round to bf16 here, though not to f16.
    const ElementType stored = stored_type(node.output().type);
    const ElementType rounded = node.output().type == ElementType::bf16 ? ElementType::bf16 : stored;
    return define(node.output(), converted(slot_as(node.input(0), rounded), stored, node));
  }
  if (node.is_any_of({"Loop", "TensorIterator"})) return lower_loop(node);
  if (node.is("If")) return lower_if(node);
  if (node.is_any_of({"ReadValue", "Assign"})) return lower_state(node);
  lower_portably(node);
}

void Lowering::lower_portably(const Node& node) {
  const OpTraits& traits = node.traits();
  const Value& deciding = traits.typed_by == OpTraits::kOutput ? node.output() : node.input(traits.typed_by);
  StepSpec step{portable_kernel_name(node, deciding.type), &node};
  step.traits = traits;
  step.parameters.assign(node.attribute_bytes().begin(), node.attribute_bytes().end());
  for (const Value* input : node.inputs()) {
    // Elements that decide shapes are read as f32 or as integers.
    const bool decides_shape = step.inputs.size() < 32 && traits.shape_inputs & bit_set(step.inputs.size());
    const ElementType type = portable_type(node, stored_type(input->type));
    step.inputs.push_back(slot_as(*input, decides_shape && is_real(type) ? ElementType::f32 : type));
  }
  for (int i = 0; i < node.output_count(); ++i) {
    step.outputs.push_back(builder_.add_slot(portable_type(node, stored_type(node.output(i).type))));
  }
  const std::vector<SlotId> outputs = step.outputs;
  builder_.add_step(std::move(step));
  for (int i = 0; i < node.output_count(); ++i) {
    define(node.output(i), converted(outputs[i], stored_type(node.output(i).type), node));
  }
}

}  // namespace ovtrim
