#include "libplugins/vpu/host_program.h"

#include "libcore/lowering/lowering.h"
#include "libcore/ops/math/attributes.h"
#include "libplugins/cpu/lowering/cpu_lowering.h"
#include "libplugins/vpu/op_families.h"
#include "libplugins/vpu/stages.h"

namespace ovtrim::vpu {
namespace {

using StageIndex = std::unordered_map<const Node*, const Stage*>;

class HostLowering final : public Lowering {
 public:
  HostLowering(ProgramBuilder& builder, const Graph& graph, const StageIndex& stages)
      : Lowering(builder, graph), stages_(stages) {}

  ElementType stored_type(ElementType type) const override {
    return is_within_stage_ && is_real(type) ? ElementType::f32 : vpu::stored_type(type);
  }

 private:
  void survey(const std::vector<Node*>& /*nodes*/) override {
    // The loop's kernel holds a body's inputs itself.
    for (const Node* parameter : graph().parameters) {
      if (stages_.at(parameter)->engine != Engine::none) store_outputs(*stages_.at(parameter));
    }
  }

  void lower(const Node& node) override {
    const auto found = stages_.find(&node);
    if (found == stages_.end()) return Lowering::lower(node);  // it depends on constants or shapes alone
    const Stage& stage = *found->second;
    if (&node != stage.layers.back()) return;
    // Or a stage would read an earlier one's f32 copy of a tensor, and not the planned buffer.
    forget_conversions();
    is_within_stage_ = stage.layers[0]->op().definition->types != TypeSet::ANY && !is_view(node);
    if (is_convolution(*stage.layers[0]) || is_pooling(*stage.layers[0]) || stage.layers[0]->is("MatMul")) {
      lower_on_tuned_kernels(stage);
    } else {
      for (const Node* layer : stage.layers) Lowering::lower(*layer);
    }
    is_within_stage_ = false;
    store_outputs(stage);
  }

  uint32_t lower_body(const Graph& body) override { return HostLowering(builder(), body, stages_).lower_block(); }

  // The CPU plugin gets the stage as a graph of its own, so that it fuses nothing across the stores.
  void lower_on_tuned_kernels(const Stage& stage) {
    const cpu::Options options;
    Graph alone;
    cpu::CpuLowering tuned(builder(), alone, options);
    std::unordered_map<const Value*, Value*> copies;
    for (const Node* layer : stage.layers) {
      std::vector<Value*> inputs;
      for (const Value* input : layer->inputs()) {
        Value*& copy = copies[input];
        if (!copy && constant_of(*input)) copy = &alone.add_constant(constant_of(*input)->converted(input->type));
        if (!copy) {
          copy = &alone.add_parameter(input->type, input->shape);
          tuned.define(*copy, slot_as(*input, stored_type(input->type)));
        }
        inputs.push_back(copy);
      }
      const Node& node = alone.copy(*layer, inputs);
      for (int i = 0; i < node.output_count(); ++i) copies[&layer->output(i)] = &node.output(i);
    }
    for (const StageOutput& output : stage.outputs) alone.add_result(*copies.at(output.value));
    builder().credit_steps_to(stage.layers[0]);
    tuned.lower_nodes();
    for (const StageOutput& output : stage.outputs) define(*output.value, tuned.slot_of(*copies.at(output.value)));
    builder().credit_steps_to(nullptr);
  }

  void store_outputs(const Stage& stage) {
    for (const StageOutput& output : stage.outputs) {
      const Value& value = *output.value;
      SlotId slot = slot_as(value, stored_type(value.type));
      place(slot, output.location);
      if (output.spill) {
        StepSpec copy{"Convert_any", value.producer, {slot}, {builder().add_slot(builder().type_of(slot))}};
        copy.set_parameters(ConvertAttributes{builder().type_of(slot)});
        place(slot = copy.outputs[0], *output.spill);
        builder().add_step(std::move(copy));
      }
      define(value, slot);
    }
  }

  void place(SlotId slot, const Location& location) {
    builder().place(slot, static_cast<uint32_t>(location.area), location.offset, location.bytes);
  }

  const StageIndex& stages_;
  bool is_within_stage_ = false;
};

}  // namespace

Program lower_for_host(const Graph& graph, const Plan& plan) {
  StageIndex stages;
  for (const Stage& stage : plan.stages) {
    for (const Node* layer : stage.layers) stages[layer] = &stage;
  }
  ProgramBuilder builder;
  HostLowering(builder, graph, stages).lower_block();
  return std::move(builder).finish(graph, "VPU");
}

}  // namespace ovtrim::vpu
