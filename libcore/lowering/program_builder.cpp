#include "libcore/lowering/program_builder.h"

namespace ovtrim {

ProgramBuilder::ProgramBuilder() : blocks_(Program::kLoadBlock + 1) {}

uint32_t ProgramBuilder::open_block() {
  blocks_.emplace_back();
  return open_blocks_.emplace_back(blocks_.size() - 1);
}

SlotId ProgramBuilder::add_block_input(ElementType type) {
  const SlotId slot = add_slot(type);
  slots_[slot].buffer.kind = Buffer::kExternal;
  slots_[slot].may_be_strided = false;
  return blocks_[open_blocks_.back()].inputs.emplace_back(slot);
}

void ProgramBuilder::close_block(const std::vector<SlotId>& outputs) {
  blocks_[open_blocks_.back()].outputs = outputs;
  open_blocks_.pop_back();
}

SlotId ProgramBuilder::add_slot(ElementType type) {
  const auto slot = static_cast<SlotId>(slots_.size());
  slots_.push_back({.type = type, .parent = slot});
  return slot;
}

SlotId ProgramBuilder::add_constant(const Constant& constant, bool is_lookup_table) {
  const SlotId slot = add_slot(constant.type);
  slots_[slot].phase = Phase::load;
  slots_[slot].buffer.kind = Buffer::kConstant;
  slots_[slot].constant = constant;
  slots_[slot].is_lookup_table = is_lookup_table;
  return slot;
}

ProgramBuilder::Phase ProgramBuilder::phase_of(const StepSpec& step) const {
  Phase phase = step.traits.is_impure ? Phase::run : Phase::load;
  for (const SlotId input : step.inputs) phase = std::max(phase, slots_[input].phase);
  return step.traits.reads_only_shapes ? std::min(phase, Phase::reshape) : phase;
}

void ProgramBuilder::add_step(StepSpec step) {
  if (credited_layer_) step.layer = credited_layer_;
  const Phase phase = phase_of(step);
  for (const SlotId output : step.outputs) slots_[output].phase = phase;
  if (step.traits.is_view) {
    slots_[step.outputs[0]].parent = step.inputs[0];
    step.only_shapes = true;
  }
  for (const auto* operands : {&step.inputs, &step.outputs}) {
    if (step.accepts_strides || (step.traits.reads_only_shapes && operands == &step.inputs)) continue;
    for (const SlotId slot : *operands) {
      OVTRIM_CHECK(is_dense(slot), "internal error: %s is given a strided tensor", step.kernel.c_str());
      slots_[slot].may_be_strided = false;
    }
  }
  blocks_[phase == Phase::load ? Program::kLoadBlock : open_blocks_.back()].steps.push_back(std::move(step));
}

uint32_t ProgramBuilder::variable_index(const Node& node, ElementType type) {
  const auto [entry, is_new] = variable_indices_.try_emplace(node.variable, variables_.size());
  if (is_new) variables_.emplace_back();
  if (is_new || node.is("ReadValue")) variables_[entry->second] = {&node, type};
  return entry->second;
}

int64_t ProgramBuilder::row_stride_of(SlotId slot) const {
  // Only dense slots are reshaped, so the chain of strided views ends at the first that takes no columns.
  int64_t stride = 0;
  for (; slots_[slot].columns; slot = slots_[slot].parent) stride = slots_[slot].columns;
  return stride;
}

bool ProgramBuilder::can_become_view(SlotId slot) const {
  const SlotSpec& spec = slots_[slot];
  return spec.phase == Phase::run && spec.parent == slot && spec.may_be_strided && spec.buffer.kind == Buffer::kArena;
}

void ProgramBuilder::make_view(SlotId part, SlotId whole, int64_t first_column, int64_t columns) {
  slots_[part].parent = whole;
  slots_[part].offset = bytes_of(type_of(part), first_column);
  slots_[part].columns = columns;
}

void ProgramBuilder::place(SlotId slot, uint32_t area, int64_t offset, int64_t capacity) {
  slots_[slot].buffer = {.kind = Buffer::kPlaced, .area = area, .offset = offset, .bytes = capacity};
  if (area >= area_bytes_.size()) area_bytes_.resize(area + 1);
  area_bytes_[area] = std::max(area_bytes_[area], offset + capacity);
}

}  // namespace ovtrim
