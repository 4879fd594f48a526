// Runs a block, segment by segment: first the shapes and the memory plan, where they may have changed, then the steps.
#include "libcore/runtime/arena_planner.h"
#include "libcore/runtime/request_state.h"

namespace ovtrim {

class Request::StepHost final : public KernelHost {
 public:
  StepHost(Request& owner, uint32_t block, uint32_t step) : request(owner), block_(block), step_(step) {}

  void allocate_output(int output, const Shape& shape) override {
    const uint32_t slot = request.program().indices(request.program().steps()[step_].outputs)[output];
    shapes_changed |= request.size_output(step_, slot, shape);
    request.bound(block_, slot);
  }

  Request& request;
  bool shapes_changed = false;

 private:
  uint32_t block_;
  uint32_t step_;
};

Request& Request::running(const KernelContext& context) { return static_cast<StepHost&>(context.host).request; }

void Request::run_block(uint32_t block, std::span<const Tensor> inputs) {
  const Program& model = program();
  OVTRIM_CHECK(block < model.blocks().size() && !blocks_[block].is_running &&
                   inputs.size() == model.blocks()[block].inputs.count,
               "a body does not fit its layer");
  const Block& layout = model.blocks()[block];
  BlockState& state = blocks_[block];
  const std::unique_ptr<bool, void (*)(bool*)> running(&(state.is_running = true), [](bool* flag) { *flag = false; });
  const bool is_fresh = !std::exchange(state.is_shaped, false);
  bool changed = is_fresh;
  const Tensor* input = inputs.data();
  for (const uint32_t slot : model.indices(layout.inputs)) {
    OVTRIM_CHECK(input->type == tensors_[slot].type, "a body is given %s for %s", name_of(input->type),
                 name_of(tensors_[slot].type));
    changed |= tensors_[slot].shape != input->shape;
    tensors_[slot].shape = input->shape;
    buffers_[model.slots()[slot].buffer].data = input++->raw();
  }

  const auto steps = model.steps();
  const uint32_t last = layout.steps.begin + layout.steps.count;
  for (uint32_t first = layout.steps.begin, end = 0; first < last; first = end) {
    for (end = first + 1; end < last && !(steps[end].flags & Step::kStartsSegment);) ++end;
    if (changed || steps[first].flags & Step::kReadsValues) {
      const bool resized = reshape(block, first, end);
      if (resized || is_fresh) plan(block, first, end);
      changed |= resized;
    }
    for (uint32_t step = first; step < end; ++step) {
      if (!(steps[step].flags & (Step::kRunsAtReshape | Step::kView))) changed |= run_step(block, step);
    }
  }
  state.is_shaped = true;
}

bool Request::reshape(uint32_t block, uint32_t first, uint32_t end) {
  bool changed = false;
  for (uint32_t step = first; step < end; ++step) {
    changed |= infer_shapes(block, step);
    const uint32_t flags = program().steps()[step].flags;
    if (flags & Step::kRunsAtReshape && !(flags & Step::kView)) changed |= run_step(block, step);
  }
  return changed;
}

bool Request::infer_shapes(uint32_t block, uint32_t index) {
  const Step& step = program().steps()[index];
  input_infos_.resize(step.inputs.count);
  uint32_t by_value = step.shape_inputs;
  TensorInfo* info = input_infos_.data();
  for (const uint32_t slot : program().indices(step.inputs)) {
    *info++ = {tensors_[slot].type, tensors_[slot].shape, by_value & 1 ? &bound(block, slot) : nullptr, {}};
    by_value >>= 1;
  }
  bool changed = false;
  try {
    ShapeContext context(input_infos_, output_infos_);
    executable_.kernel(step.kernel).infer(program().parameters_of(step), context);
    if (step.flags & Step::kSizesOutputs) return false;
    OVTRIM_CHECK(output_infos_.size() == step.outputs.count, "its number of outputs has changed");
    info = output_infos_.data();
    for (const uint32_t slot : program().indices(step.outputs))
      changed |= size_output(index, slot, info++->shape.to_shape());
  } catch (const Error& error) {
    fail_in(step, error.what());
  }
  return changed;
}

bool Request::size_output(uint32_t step, uint32_t slot, const Shape& shape) {
  Tensor& tensor = tensors_[slot];
  const bool changed = tensor.shape != shape;
  tensor.shape = shape;
  if (program().steps()[step].flags & Step::kView) return changed;

  const uint32_t index = program().slots()[slot].buffer;
  const Buffer& buffer = program().buffers()[index];
  BufferState& state = buffers_[index];
  Shape extent = shape;
  if (tensor.row_stride && !extent.empty()) extent.back() = tensor.row_stride;
  const int64_t bytes = bytes_of(tensor.type, element_count(extent));
  state.bytes = step == buffer.first_step ? bytes : std::max(state.bytes, bytes);
  if (buffer.kind == Buffer::kOwned || buffer.kind == Buffer::kOutput) {
    state.data = state.own.reserve(state.bytes);
  } else if (buffer.kind != Buffer::kArena) {
    OVTRIM_CHECK(buffer.kind == Buffer::kPlaced && bytes <= buffer.bytes,
                 "the shape %s exceeds the bound that it was compiled for", to_string(shape).c_str());
  }
  return changed;
}

void Request::plan(uint32_t block, uint32_t first, uint32_t end) {
  ArenaPlanner planner;
  for (uint32_t index = first; index < end; ++index) {
    const auto update = [&](Range slots, bool starts) {
      for (const uint32_t slot : program().indices(slots)) {
        const Buffer& buffer = program().buffers()[program().slots()[slot].buffer];
        BufferState& state = buffers_[program().slots()[slot].buffer];
        if (buffer.kind != Buffer::kArena || index != (starts ? buffer.first_step : buffer.last_step)) continue;
        if (starts) state.offset = planner.allocate(state.bytes);
        if (std::exchange(state.is_planned, starts) && !starts) planner.release(state.offset, state.bytes);
      }
    };
    const Step& step = program().steps()[index];
    update(step.outputs, true);
    update(step.inputs, false);
    update(step.outputs, false);
  }
  blocks_[block].arena.reserve(planner.peak());
}

Tensor& Request::bound(uint32_t block, uint32_t index) {
  const Slot& slot = program().slots()[index];
  const BufferState& state = buffers_[slot.buffer];
  std::byte* base = state.data;
  if (program().buffers()[slot.buffer].kind == Buffer::kArena) base = blocks_[block].arena.data() + state.offset;
  if (state.stand_in && state.stand_in->data && state.bytes <= state.stand_in->capacity) base = state.stand_in->data;
  tensors_[index].data = base ? base + slot.offset : nullptr;  // an empty input may have no memory
  return tensors_[index];
}

bool Request::run_step(uint32_t block, uint32_t index) {
  const Step& step = program().steps()[index];
  Tensor** const operands = operands_.data() + blocks_[block].first_operand;
  Tensor** next = operands;
  bool has_work = step.flags & Step::kSizesOutputs || step.outputs.count == 0;
  for (const uint32_t slot : program().indices(step.inputs)) *next++ = &bound(block, slot);
  for (const uint32_t slot : program().indices(step.outputs)) {
    *next++ = &bound(block, slot);
    has_work = has_work || tensors_[slot].size() > 0;
  }
  StepHost host(*this, block, index);
  const KernelContext context{
      {operands, step.inputs.count}, {operands + step.inputs.count, next}, threads_, scratch_, host};
  try {
    if (observer_) observer_->before(index);
    if (has_work) executable_.kernel(step.kernel).run(program().parameters_of(step), context);
    if (observer_) observer_->after(index, context);
  } catch (const Error& error) {
    fail_in(step, error.what());
  }
  return host.shapes_changed;
}

void Request::fail_in(const Step& step, const char* cause) const {
  const Layer& layer = program().layers()[step.layer];
  fail("layer '%s' (%s): %s", program().text_of(layer.name), program().text_of(layer.type), cause);
}

}  // namespace ovtrim
