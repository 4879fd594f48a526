#pragma once

#include "libplugins/cpu/lowering/cpu_lowering.h"

namespace ovtrim::cpu {

// Gathers the element-wise nodes that follow a value into a Chain.
class ChainBuilder {
 public:
  // The chain's input is `start`, with its axes in `order`.
  ChainBuilder(CpuLowering& lowering, const Value& start, Shape order)
      : lowering_(&lowering), end_(&start), order_(order) {}

  // Where the input is levels or integer sums, or lacks a scale.
  void start_with(Affine affine);
  // Takes in the node, which reads end(), if it can. Only a chain that runs alone may broadcast its operands cheaply.
  bool take(const Node& node, bool may_broadcast);
  // Takes in nodes for as long as each is the only reader of end(), and its other input is there already.
  void extend(bool may_broadcast = false);
  void extend_without_operands();
  const Value& end() const { return *end_; }

  // Removes a leading addition of constants, and gives its offset among the constants; zeros if there is none.
  uint32_t take_bias(int64_t columns);
  // If the chain ends in a FakeQuantize of up to 256 levels, how to read them. stop_at_levels() leaves them unscaled.
  std::optional<Affine> final_levels() const;
  void stop_at_levels();
  // A link that is not part of the chain, but shares its constants.
  Link side_link(const Affine& affine);

  // Makes column i of the chain what column sources[i] was. Only for a chain without operands.
  void pick_columns(const std::vector<int64_t>& sources);
  bool has_operands() const;
  // Then none of them can turn out to broadcast.
  bool has_static_operands() const;

  // Appends the constants and the operands to a step's inputs.
  Chain bind(std::vector<SlotId>& inputs);

  // Adds a step whose `parameters.chain` is this one, and stores end() as its output.
  template <class Parameters>
  void emit(const std::string& family, const Node& layer, Parameters parameters, std::vector<SlotId> inputs) {
    settle_output();
    parameters.chain = bind(inputs);
    emit_step(lowering_->tuned_step(family, layer, parameters), std::move(inputs));
  }
  // Keeps the output as levels if its consumers gain from that.
  void settle_output();
  void emit_step(StepSpec step, std::vector<SlotId> inputs);
  // The chain as a step of its own, which gives reals.
  SlotId emit_alone(const Node& layer, SlotId source);

 private:
  struct Step {
    Link::Kind kind;
    Columns a{0}, b{0};
    float alpha = 0;
    const Value* operand = nullptr;
    bool follows_levels = false;  // an affine step on small integers
  };

  std::optional<Columns> columns_of(const Value& constant, int first_axis = -1) const;
  bool take_binary(const Node& node, bool may_broadcast);
  bool take_operand(Link::Kind kind, const Value& operand, bool may_broadcast);
  bool take_fake_quantize(const Node& node);
  bool take_activation(const Node& node);
  void add_affine(const Columns& scale, const Columns& shift);
  uint32_t add_constants(const Columns& values, size_t count);
  Link link_of(const Step& step);

  CpuLowering* lowering_;
  const Value* end_;
  Shape order_;
  int most_operands_ = Chain::kMaxOperands;
  std::vector<Step> steps_;
  std::vector<float> constants_;
  std::optional<Affine> output_levels_;
};

inline float column(const Columns& values, size_t index) { return values[values.size() == 1 ? 0 : index]; }
// Shortens equal values to one.
Columns collapsed(Columns values);

}  // namespace ovtrim::cpu
