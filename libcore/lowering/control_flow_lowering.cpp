// Lowers the ops that hold bodies or state to the steps of libcore/runtime/control_flow.h.
#include "libcore/graph/control_flow.h"
#include "libcore/graph/evaluate.h"
#include "libcore/lowering/lowering.h"
#include "libcore/runtime/control_flow.h"

namespace ovtrim {
namespace {

StepSpec step_for(const Node& node) {
  StepSpec step{portable_kernel_name(node, ElementType::dynamic), &node};
  step.traits = node.traits();
  return step;
}

SlotId stored_slot(Lowering& lowering, const Value& value) {
  return lowering.slot_as(value, lowering.stored_type(value.type));
}

// Conditions and counts are read with Tensor::integer() and real().
SlotId scalar_slot(Lowering& lowering, const Value& value) {
  return lowering.slot_as(value, arithmetic_type(lowering.stored_type(value.type)));
}

// One for each Parameter. The counter, and one that nothing feeds or reads, get a zero.
void add_operands(Lowering& lowering, const Node& node, const Body& body, StepSpec& step) {
  std::vector<const Value*> sources(body.graph->parameters.size());
  for (const Body::Input& input : body.inputs) sources[input.parameter] = &node.input(input.outer);
  for (int i = 0; i < std::ssize(sources); ++i) {
    if (sources[i] && i != body.iteration_parameter) {
      step.inputs.push_back(stored_slot(lowering, *sources[i]));
      continue;
    }
    const Value& parameter = body.graph->parameters[i]->output();
    const Constant zero = Constant::scalar(lowering.stored_type(parameter.type), 0);
    step.inputs.push_back(lowering.builder().add_constant(zero.reshaped(Shape(parameter.shape.size(), 1))));
  }
}

void add_with_outputs(Lowering& lowering, StepSpec step) {
  for (int i = 0; i < step.layer->output_count(); ++i) {
    const Value& output = step.layer->output(i);
    lowering.define(output, step.outputs.emplace_back(lowering.builder().add_slot(lowering.stored_type(output.type))));
  }
  lowering.builder().add_step(std::move(step));
}

Constant loop_ports(const Node& loop) {
  const Body& body = loop.bodies[0];
  const size_t first_output = body.graph->parameters.size();
  std::vector<LoopPort> ports(first_output + loop.output_count());
  for (const Body::Input& input : body.inputs) {
    if (input.parameter == body.iteration_parameter) continue;
    LoopPort& port = ports[input.parameter];
    if (const auto& slicing = input.slicing) port = {slicing->axis, slicing->start, slicing->end, slicing->stride};
    port.result = input.back_edge;
  }
  for (const Body::Output& output : body.outputs) {
    LoopPort& port = ports[first_output + output.outer];
    port.result = output.result;
    port.empty_shape = smallest_shape(loop.output(output.outer).shape);
    if (output.slicing) {
      port.axis = output.slicing->axis;
      port.stride = output.slicing->stride < 0 ? -1 : 1;
    } else if (const Body::Input* carrier = carrier_of(body, output.result)) {
      port.first_value = carrier->parameter;
    }
  }
  const auto bytes = static_cast<int64_t>(ports.size() * sizeof(LoopPort));
  return {ElementType::i64, {bytes / 8}, SharedBytes::copy_of(ports.data(), bytes)};
}

}  // namespace

void Lowering::lower_loop(const Node& node) {
  const Body& body = node.bodies[0];
  const bool is_loop = node.is("Loop");
  StepSpec step = step_for(node);
  step.inputs = {
      builder_.add_constant(loop_ports(node)),
      is_loop ? scalar_slot(*this, node.input(0)) : builder_.add_constant(Constant::list({-1})),
      is_loop ? scalar_slot(*this, node.input(1)) : builder_.add_constant(Constant::list({1})),
  };
  add_operands(*this, node, body, step);
  step.set_parameters(LoopParameters{lower_body(*body.graph), body.iteration_parameter,
                                     never_stops_early(node) ? -1 : body.condition_result});
  add_with_outputs(*this, std::move(step));
}

void Lowering::lower_if(const Node& node) {
  const std::optional<int> taken = taken_branch(node);
  StepSpec step = step_for(node);
  step.inputs = {0, scalar_slot(*this, node.input(0))};
  IfParameters parameters;
  std::vector<int64_t> results(2 * static_cast<size_t>(node.output_count()));
  for (int branch = taken.value_or(0); branch <= taken.value_or(1); ++branch) {
    const Body& body = node.bodies[branch];
    add_operands(*this, node, body, step);
    if (branch == 0) parameters.then_operands = static_cast<uint32_t>(body.graph->parameters.size());
    parameters.blocks[branch] = lower_body(*body.graph);
    for (const Body::Output& output : body.outputs)
      results[branch * node.output_count() + output.outer] = output.result;
  }
  step.inputs[IfParameters::kResults] = builder_.add_constant(Constant::list(results));
  step.set_parameters(parameters);
  add_with_outputs(*this, std::move(step));
}

void Lowering::lower_state(const Node& node) {
  StepSpec step = step_for(node);
  if (node.input_count() > 0) step.inputs = {stored_slot(*this, node.input(0))};
  step.set_parameters(
      StateParameters{node.output().shape, builder_.variable_index(node, stored_type(node.output().type))});
  if (node.is("ReadValue")) return add_with_outputs(*this, std::move(step));
  define(node.output(), step.inputs[0]);
  builder_.add_step(std::move(step));
}

}  // namespace ovtrim
