// Turns the steps that chain_matching.cpp has gathered into a Chain.
#include "libplugins/cpu/lowering/chain_builder.h"

#include "libplugins/cpu/lowering/layer_plan.h"

namespace ovtrim::cpu {
namespace {

bool passes_levels_on(const Node& node) {
  return node.is_any_of({"MaxPool", "Concat", "Transpose"}) || node.traits().is_view;
}

bool feeds_integer_layer(const CpuLowering& lowering, const Value& value, int depth) {
  return std::ranges::any_of(value.uses(), [&](const Use& use) {
    if (passes_levels_on(*use.node)) return depth > 0 && feeds_integer_layer(lowering, use.node->output(), depth - 1);
    return use.input == 0 && has_integer_weights(lowering, *use.node);
  });
}

bool gains_from_levels(const CpuLowering& lowering, const Value& value) {
  return feeds_integer_layer(lowering, value, 3) || std::ranges::all_of(value.uses(), [](const Use& use) {
           return use.node->is_any_of({"Add", "Multiply", "ReduceMean", "FakeQuantize", "ShapeOf"});
         });
}

bool lower_in_order(CpuLowering& lowering, const Node& node, const Value& source, const Shape& order) {
  if (order.empty()) return false;
  const Stored form = lowering.arranged(source, order);
  ChainBuilder chain(lowering, source, order);
  if (form.levels) chain.start_with(*form.levels);
  if (!chain.take(node, true)) return false;
  chain.extend(true);
  chain.settle_output();
  std::vector<SlotId> inputs{form.slot};
  const Chain bound = chain.bind(inputs);
  chain.emit_step(lowering.tuned_step("chain", node, bound), std::move(inputs));
  return true;
}

}  // namespace

Columns collapsed(Columns values) {
  if (std::ranges::all_of(values, [&](float value) { return value == values[0]; })) values.resize(1);
  return values;
}

void ChainBuilder::start_with(Affine affine) {
  steps_.push_back(
      {.kind = Link::kAffine, .a = std::move(affine.scale), .b = std::move(affine.shift), .follows_levels = true});
}

uint32_t ChainBuilder::add_constants(const Columns& values, size_t count) {
  const size_t offset = constants_.size();
  for (size_t i = 0; i < count; ++i) constants_.push_back(column(values, i));
  constants_.resize(offset + round_up(static_cast<int64_t>(count), kPanelColumns));
  return static_cast<uint32_t>(offset);
}

uint32_t ChainBuilder::take_bias(int64_t columns) {
  Columns bias{0};
  if (!steps_.empty() && steps_[0].kind == Link::kAffine && steps_[0].a == Columns{1}) {
    bias = std::move(steps_[0].b);
    steps_.erase(steps_.begin());
  }
  // Sums that start from +0 are the same whether or not products with zero are skipped.
  for (float& value : bias) value += 0.0F;
  return add_constants(bias, columns);
}

std::optional<Affine> ChainBuilder::final_levels() const {
  if (steps_.size() < 2) return std::nullopt;
  const Step& quantize = steps_[steps_.size() - 2];
  if (quantize.kind != Link::kQuantize || quantize.alpha > UINT8_MAX || steps_.back().kind != Link::kAffine)
    return std::nullopt;
  return Affine{steps_.back().a, steps_.back().b};
}

void ChainBuilder::stop_at_levels() {
  output_levels_ = final_levels();
  steps_.pop_back();
}

void ChainBuilder::settle_output() {
  if (final_levels() && gains_from_levels(*lowering_, *end_)) stop_at_levels();
}

bool ChainBuilder::has_operands() const {
  return std::ranges::any_of(steps_, [](const Step& step) { return step.operand; });
}

bool ChainBuilder::has_static_operands() const {
  return std::ranges::all_of(steps_, [](const Step& step) { return !step.operand || step.operand->shape.is_static(); });
}

void ChainBuilder::pick_columns(const std::vector<int64_t>& sources) {
  for (Step& step : steps_) {
    for (Columns* values : {&step.a, &step.b}) {
      Columns picked;
      for (const int64_t source : sources) picked.push_back(column(*values, source));
      if (values->size() > 1 || step.kind == Link::kPrelu) *values = std::move(picked);
    }
  }
}

Link ChainBuilder::link_of(const Step& step) {
  Link link{.kind = step.kind, .alpha = step.alpha};
  if (step.kind > Link::kAddAffine || step.kind == Link::kAdd) return link;
  const size_t count = std::max(step.a.size(), step.b.size());
  link.per_column = count > 1;
  link.a = add_constants(step.a, count > 1 ? count : kPanelColumns);
  link.b = add_constants(step.b, count > 1 ? count : kPanelColumns);
  return link;
}

Link ChainBuilder::side_link(const Affine& affine) { return link_of({Link::kAffine, affine.scale, affine.shift}); }

Chain ChainBuilder::bind(std::vector<SlotId>& inputs) {
  Chain chain{.first_input = static_cast<int32_t>(inputs.size())};
  inputs.emplace_back();
  for (Step& step : steps_) {
    if (step.operand) {
      const Stored operand = lowering_->arranged(*step.operand, order_);
      const bool adds_levels = step.kind == Link::kAdd && operand.levels;
      if (adds_levels) step = {Link::kAddAffine, operand.levels->scale, operand.levels->shift, 0, step.operand};
      inputs.push_back(adds_levels ? operand.slot : lowering_->reals(*step.operand, order_));
    }
    chain.links.push_back(link_of(step));
    if (step.operand) chain.links.back().operand = static_cast<uint8_t>(chain.operand_count++);
  }
  constants_.resize(constants_.size() + kPanelColumns);
  inputs[chain.first_input] =
      lowering_->builder().add_constant(Constant::of(Shape{std::ssize(constants_)}, constants_));
  return chain;
}

void ChainBuilder::emit_step(StepSpec step, std::vector<SlotId> inputs) {
  const ElementType type = output_levels_ ? ElementType::u8 : ElementType::f32;
  lowering_->store(*end_, {lowering_->emit(std::move(step), std::move(inputs), type), order_, output_levels_});
}

SlotId ChainBuilder::emit_alone(const Node& layer, SlotId source) {
  std::vector<SlotId> inputs{source};
  const Chain chain = bind(inputs);
  return lowering_->emit(lowering_->tuned_step("chain", layer, chain), std::move(inputs));
}

bool lower_elementwise(CpuLowering& lowering, const Node& node) {
  // Vectors this short are sizes and scales, where a fused multiply-add could tip a Floor.
  constexpr int64_t kShapeSized = 8;
  if (node.input_count() == 0 || node.output_count() != 1 || !is_real_tensor(node.output())) return false;
  const PartialShape& shape = node.output().shape;
  if (shape.size() <= 1 && element_count(shape).max <= kShapeSized) return false;

  // The chain runs over an input of full rank and, given the choice, a computed and large one.
  const auto merit = [&](const Value* input) {
    return std::tuple(is_real_tensor(*input) && input->shape.size() == shape.size(), !lowering.is_constant(*input),
                      element_count(input->shape).max);
  };
  const auto candidates = std::span(node.inputs()).first(node.input_count() == 2 && !node.is("PRelu") ? 2 : 1);
  const Value& source = **std::ranges::max_element(candidates, {}, merit);
  if (!std::get<0>(merit(&source))) return false;
  const Shape present = lowering.stored(source).order;
  const Shape plain = plain_order(shape.size());
  // A few channels would leave most lanes idle, for each operand again.
  const bool is_narrow = candidates.size() == 2 && !lowering.is_constant(node.input(0)) &&
                         !lowering.is_constant(node.input(1)) && !shape.empty() &&
                         shape[present.back()].max < kPanelColumns / 2 && shape.back().min >= kPanelColumns;
  return lower_in_order(lowering, node, source, is_narrow ? plain : present) ||
         (shape.size() > 2 && lower_in_order(lowering, node, source, channels_last(shape.size())));
}

}  // namespace ovtrim::cpu
