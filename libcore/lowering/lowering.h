#pragma once

#include <unordered_map>

#include "libcore/lowering/program_builder.h"

namespace ovtrim {

// Turns one graph into one block of portable steps. A plugin derives from it, and takes over the nodes that it has
// better kernels for.
class Lowering {
 public:
  Lowering(ProgramBuilder& builder, const Graph& graph) : builder_(builder), graph_(graph) {}
  virtual ~Lowering() = default;

  // The main block's inputs and outputs have the types that the user sees; a body's have their stored_type().
  uint32_t lower_block();
  // Adds the steps to the block that is open. The caller define()s the Parameters, and asks for the slots it wants.
  void lower_nodes();

  ProgramBuilder& builder() const { return builder_; }
  // The type in which a tensor of the graph's `type` lies between steps.
  virtual ElementType stored_type(ElementType type) const;
  // Dense and in the IR's axis order. A Constant's slot has the constant's own type.
  virtual SlotId slot_of(const Value& value);
  // As slot_of(), converted where needed.
  SlotId slot_as(const Value& value, ElementType type);
  SlotId converted(SlotId slot, ElementType type, const Node& layer);
  void define(const Value& value, SlotId slot);
  bool is_defined(const Value& value) const { return slots_.contains(&value); }
  // Non-null for a Constant, and for a small tensor that was computed from constants while lowering.
  const Constant* constant_of(const Value& value) const;

 protected:
  // Called for each node but Parameters, Results and those that constant_of() knows, in order.
  virtual void lower(const Node& node);
  // Called once, after constant_of() has its answers and before the first lower().
  virtual void survey(const std::vector<Node*>& /*nodes*/) {}
  // Lowers a body with a new object of the plugin's class, and gives its block.
  virtual uint32_t lower_body(const Graph& body) = 0;

  const Graph& graph() const { return graph_; }
  // Later steps convert a slot anew, where they would have shared an earlier conversion.
  void forget_conversions() { conversions_.clear(); }

 private:
  bool fold_if_small(const Node& node);
  void lower_portably(const Node& node);
  void lower_loop(const Node& node);
  void lower_if(const Node& node);
  void lower_state(const Node& node);

  ProgramBuilder& builder_;
  const Graph& graph_;
  std::unordered_map<const Value*, SlotId> slots_;
  std::unordered_map<const Value*, Constant> folded_;
  std::map<std::pair<SlotId, ElementType>, SlotId> conversions_;
};

}  // namespace ovtrim
