// A Request as its caller sees it. request_steps.cpp runs the blocks.
#include "libcore/runtime/request.h"

#include <cstring>

#include "libcore/runtime/request_state.h"

namespace ovtrim {
namespace {

std::string describe(const Program& program, const Port& port, const char* kind, int index) {
  return port.names.count ? text("%s '%s'", kind, program.name_of(port, 0)) : text("%s %d", kind, index);
}

void check_index(int index, size_t count, const char* kind) {
  OVTRIM_CHECK(static_cast<size_t>(index) < count, "there is no %s %d: the model has %zu", kind, index, count);
}

}  // namespace

Request::Request(const Executable& executable, int threads)
    : executable_(executable),
      threads_(threads),
      tensors_(program().slots().size()),
      buffers_(std::make_unique<BufferState[]>(program().buffers().size())),
      blocks_(std::make_unique<BlockState[]>(program().blocks().size())),
      areas_(std::make_unique<Storage[]>(program().area_bytes().size())),
      variables_(std::make_unique<Variable[]>(program().variable_count())),
      caller_outputs_(std::make_unique<CallerMemory[]>(program().outputs().size())),
      inputs_(program().inputs().size()),
      outputs_(program().outputs().size()) {
  const Program& model = program();
  const Request* loader = executable.loader_.get();
  for (size_t i = 0; i < model.buffers().size(); ++i) {
    const Buffer& buffer = model.buffers()[i];
    std::byte*& data = buffers_[i].data;
    if (loader) data = loader->buffers_[i].data;
    if (buffer.kind == Buffer::kConstant) data = const_cast<std::byte*>(model.image().data.get()) + buffer.offset;
    if (buffer.kind == Buffer::kPlaced)
      data = areas_[buffer.area].reserve(model.area_bytes()[buffer.area]) + buffer.offset;
  }
  for (size_t i = 0; i < tensors_.size(); ++i) {
    const Slot& slot = model.slots()[i];
    const Buffer& buffer = model.buffers()[slot.buffer];
    tensors_[i] = {slot.type, loader ? loader->tensors_[i].shape : model.shape_of(slot.shape).to_shape(), nullptr,
                   slot.row_stride};
    OVTRIM_CHECK(
        !slot.shape.count || (slot.offset <= buffer.bytes && tensors_[i].bytes() <= buffer.bytes - slot.offset),
        "a constant is damaged");
  }
  size_t operand_count = 0;
  for (size_t i = 0; i < model.blocks().size(); ++i) {
    const size_t first = blocks_[i].first_operand = operand_count;
    for (const Step& step : model.steps().subspan(model.blocks()[i].steps.begin, model.blocks()[i].steps.count)) {
      operand_count = std::max(operand_count, first + step.inputs.count + step.outputs.count);
    }
  }
  operands_ = std::vector<Tensor*>(operand_count);
}

Request::~Request() = default;

void Request::run_load_block() {
  run_block(Program::kLoadBlock, {});
  Storage().swap(blocks_[Program::kLoadBlock].arena);
}

void Request::set_input(int index, const Shape& shape, const void* data) {
  check_index(index, inputs_.size(), "input");
  const Port& port = program().inputs()[index];
  if (!program().shape_of(port).contains(shape)) {
    fail("%s takes the shape %s, not %s", describe(program(), port, "input", index).c_str(),
         to_string(program().shape_of(port)).c_str(), to_string(shape).c_str());
  }
  const Tensor input{port.type, shape, const_cast<void*>(data)};
  OVTRIM_CHECK(input.bytes() == 0 || data, "input %d has no data", index);
  inputs_[index] = input;
}

void Request::set_output_memory(int index, void* data, int64_t capacity) {
  check_index(index, outputs_.size(), "output");
  caller_outputs_[index] = {static_cast<std::byte*>(data), capacity};
  const uint32_t slot = program().indices(program().blocks()[Program::kMainBlock].outputs)[index];
  const uint32_t buffer = program().slots()[slot].buffer;
  if (program().buffers()[buffer].kind == Buffer::kOutput) buffers_[buffer].stand_in = &caller_outputs_[index];
}

void Request::infer() {
  has_outputs_ = false;
  for (int i = 0; i < std::ssize(inputs_); ++i) {
    if (inputs_[i].type == program().inputs()[i].type) continue;
    fail("%s is not set", describe(program(), program().inputs()[i], "input", i).c_str());
  }
  const std::unique_ptr<ThreadPool, void (*)(ThreadPool*)> rest_at_exit(&threads_,
                                                                        [](ThreadPool* pool) { pool->rest(); });
  const std::span variables(variables_.get(), program().variable_count());
  for (Variable& variable : variables) variable.is_assigned = false;
  run_block(Program::kMainBlock, inputs_);
  deliver_outputs();
  for (Variable& variable : variables) {
    if (!variable.is_assigned) continue;
    variable.value = variable.assigned;
    variable.storage.swap(variable.assigned_storage);
    variable.is_set = true;
  }
  has_outputs_ = true;
}

void Request::deliver_outputs() {
  for (int i = 0; i < std::ssize(outputs_); ++i) {
    Tensor& output = outputs_[i] = block_output(Program::kMainBlock, i);
    const CallerMemory& memory = caller_outputs_[i];
    if (!memory.data || memory.data == output.data) continue;
    if (output.bytes() > memory.capacity) {
      fail("%s needs %ld bytes for its shape %s, but was given %ld",
           describe(program(), program().outputs()[i], "output", i).c_str(), output.bytes(),
           to_string(output.shape).c_str(), memory.capacity);
    }
    if (output.bytes() > 0) std::memmove(memory.data, output.data, output.bytes());
    output.data = memory.data;
  }
}

const Tensor& Request::output(int index) const {
  check_index(index, outputs_.size(), "output");
  OVTRIM_CHECK(has_outputs_, "there are no outputs until an inference has succeeded");
  return outputs_[index];
}

void Request::reset_state() {
  for (uint32_t i = 0; i < program().variable_count(); ++i) variables_[i].is_set = false;
}

Variable& Request::variable(uint32_t index) {
  check_index(static_cast<int>(index), program().variable_count(), "variable");
  return variables_[index];
}

const Tensor& Request::block_output(uint32_t block, int index) {
  check_index(static_cast<int>(block), program().blocks().size(), "block");
  const auto slots = program().indices(program().blocks()[block].outputs);
  check_index(index, slots.size(), "output");
  return bound(block, slots[index]);
}

}  // namespace ovtrim
