// What an op's shape rule and its kernels see. The graph and the runtime both call them through these types.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "libcore/base/memory.h"
#include "libcore/base/partial_shape.h"
#include "libcore/base/tensor.h"
#include "libcore/base/thread_pool.h"

namespace ovtrim {

// What is known of a tensor before it is computed.
struct TensorInfo {
  ElementType type = ElementType::dynamic;
  PartialShape shape = PartialShape::unknown_rank();
  // Only for an op's shape_inputs: the elements (reals as f32), or failing that an interval for each of them.
  const Tensor* value = nullptr;
  std::span<const Dim> bounds;
};

// Ends a shape rule that lacks a rank, and leaves the outputs that it has not set without one.
struct UnknownRank {};

// A shape rule runs on intervals in the graph and on exact sizes in a Request, where it must give exact sizes.
// It is also where inputs are validated: a kernel may rely on whatever its rule has checked.
// A rule sets the output count and types first, since asking for a shape may end it.
// `cold` on what every rule calls has the compiler build the rules for size, and the kernels beside them for speed.
class ShapeContext {
 public:
  // `outputs` starts as one output with the type of input 0.
  ShapeContext(std::span<const TensorInfo> inputs, std::vector<TensorInfo>& outputs);

  int input_count() const { return static_cast<int>(inputs_.size()); }
  ElementType type(int input) const { return info(input).type; }
  bool has_rank(int input) const { return info(input).shape.has_rank(); }
  // Throws UnknownRank if there is none.
  [[gnu::cold]] const PartialShape& shape(int input) const;
  // As above, and fails unless the rank lies in the range.
  [[gnu::cold]] const PartialShape& shape(int input, int min_rank, int max_rank) const;

  // The elements of one of the op's shape_inputs, or nothing while they are unknown.
  const Tensor* value(int input) const { return info(input).value; }
  [[gnu::cold]] std::optional<std::vector<int64_t>> integers(int input) const;
  // An interval for each element. Throws UnknownRank if even their number is unknown.
  [[gnu::cold]] std::vector<Dim> bounds(int input) const;

  // New outputs have the type of input 0.
  void set_output_count(int64_t count);
  void set_type(int output, ElementType type) { outputs_.at(output).type = type; }
  // Fails on a negative dimension.
  [[gnu::cold]] void set_shape(int output, const PartialShape& shape);

 private:
  const TensorInfo& info(int input) const;

  std::span<const TensorInfo> inputs_;
  std::vector<TensorInfo>& outputs_;
};

// Whoever runs a kernel: a Request, or constant folding.
class KernelHost {
 public:
  virtual void allocate_output(int output, const Shape& shape) = 0;

 protected:
  ~KernelHost() = default;
};

// Inputs are read-only, and never overlap an output. A kernel is not run when all its outputs are empty, unless it
// sizes them itself; it does run on empty inputs that give outputs.
struct KernelContext {
  std::span<Tensor* const> inputs;
  std::span<Tensor* const> outputs;
  ThreadPool& threads;
  Storage& scratch_memory;
  KernelHost& host;

  int input_count() const { return static_cast<int>(inputs.size()); }
  int output_count() const { return static_cast<int>(outputs.size()); }
  const Tensor& input(int index) const;
  const Tensor& output(int index) const;

  // For ops with the trait sizes_outputs, which must call it for each output before writing there.
  const Tensor& allocate_output(int index, const Shape& shape) const;

  // Uninitialised, and valid until the next call. It is kept between runs, so that a warm run does not allocate.
  template <class T>
  T* scratch(int64_t count) const {
    return reinterpret_cast<T*>(scratch_memory.reserve(count * static_cast<int64_t>(sizeof(T))));
  }

  // Splits [0, count) into ranges that are worth a task, given the rough cost of one item in multiply-adds.
  // Results must not depend on the split.
  void parallel_ranges(int64_t count, int64_t item_cost, FunctionRef<void(int64_t begin, int64_t end)> body) const;
};

// `parameters` is plain data: an op's attributes, or whatever a plugin's lowering chose.
struct Kernel {
  void (*infer)(const void* parameters, ShapeContext& context);
  void (*run)(const void* parameters, const KernelContext& context);
  uint32_t parameter_bytes;
};

template <class Parameters, auto Infer, auto Run>
constexpr Kernel make_kernel() {
  static_assert(std::is_trivially_copyable_v<Parameters> && alignof(Parameters) <= 8);
  return {[](const void* p, ShapeContext& context) { Infer(*static_cast<const Parameters*>(p), context); },
          [](const void* p, const KernelContext& context) { Run(*static_cast<const Parameters*>(p), context); },
          sizeof(Parameters)};
}

// A portable kernel by its name in usage files, such as "Add_f32" or "Gather_any". Null if this build lacks it.
const Kernel* find_portable_kernel(std::string_view name);

}  // namespace ovtrim
