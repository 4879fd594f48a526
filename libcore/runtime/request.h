#pragma once

#include <memory>
#include <vector>

#include "libcore/runtime/executable.h"

namespace ovtrim {

// Sees each step that runs, those of nested blocks inside their If's or Loop's: for profiles and comparisons.
class StepObserver {
 public:
  virtual void before(uint32_t step) = 0;
  virtual void after(uint32_t step, const KernelContext& context) = 0;

 protected:
  ~StepObserver() = default;
};

// The state of a ReadValue and its Assign.
struct Variable {
  Tensor value;
  Storage storage;
  bool is_set = false;
  // Becomes the value once the inference has succeeded, so that the order of the two layers does not matter.
  bool is_assigned = false;
  Tensor assigned;
  Storage assigned_storage;
};

// All that changes while a Program runs: shapes, memory and state. One thread at a time may use it.
class Request {
 public:
  // `threads` counts the caller; 0 means all the CPUs that the process may use.
  Request(const Executable& executable, int threads);
  ~Request();

  const Program& program() const { return executable_.program(); }
  int thread_count() const { return threads_.size(); }

  // `data` is in the port's type and stays the caller's; each infer() reads it in place. Fails on a shape that the
  // port does not allow.
  void set_input(int index, const Shape& shape, const void* data);
  // Has each infer() leave that output in the caller's memory, and fail if it does not fit. Null undoes it.
  void set_output_memory(int index, void* data, int64_t capacity);
  // Errors name the layer, and leave the Request usable.
  void infer();
  // Valid until the next infer().
  const Tensor& output(int index) const;
  void reset_state();
  void set_observer(StepObserver* observer) { observer_ = observer; }

  // For the kernels of control flow and state.
  static Request& running(const KernelContext& context);
  // `inputs` are read in place, and must not lie in the same block's outputs.
  void run_block(uint32_t block, std::span<const Tensor> inputs);
  // Valid until that block runs again. It may be a view of one of the block's inputs.
  const Tensor& block_output(uint32_t block, int index);
  Variable& variable(uint32_t index);
  // For kernels that keep something between runs, as oneDNN's do. It starts empty, and ends with the Request.
  std::shared_ptr<void>& kernel_state() { return kernel_state_; }

 private:
  friend class Executable;
  struct BufferState;
  struct BlockState;
  struct CallerMemory;
  class StepHost;

  bool reshape(uint32_t block, uint32_t first, uint32_t end);
  void plan(uint32_t block, uint32_t first, uint32_t end);
  bool infer_shapes(uint32_t block, uint32_t step);
  bool size_output(uint32_t step, uint32_t slot, const Shape& shape);
  bool run_step(uint32_t block, uint32_t step);
  Tensor& bound(uint32_t block, uint32_t slot);
  void deliver_outputs();
  void run_load_block();
  [[noreturn]] void fail_in(const Step& step, const char* cause) const;

  const Executable& executable_;
  ThreadPool threads_;
  std::vector<Tensor> tensors_;
  std::vector<Tensor*> operands_;  // for each block, those of the step that it is running
  std::unique_ptr<BufferState[]> buffers_;
  std::unique_ptr<BlockState[]> blocks_;
  std::unique_ptr<Storage[]> areas_;
  std::unique_ptr<Variable[]> variables_;
  std::unique_ptr<CallerMemory[]> caller_outputs_;
  std::vector<Tensor> inputs_, outputs_;
  std::vector<TensorInfo> input_infos_, output_infos_;
  Storage scratch_;
  std::shared_ptr<void> kernel_state_;
  StepObserver* observer_ = nullptr;
  bool has_outputs_ = false;
};

}  // namespace ovtrim
