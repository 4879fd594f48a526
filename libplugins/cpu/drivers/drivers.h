// The shape rule and the driver of each family of tuned kernels.
#pragma once

#include "libcore/ops/kernel.h"
#include "libcore/ops/vision/attributes.h"
#include "libplugins/cpu/routines.h"

namespace ovtrim::cpu {

#define OVTRIM_DECLARE_DRIVER(name, Parameters)                           \
  using name##_parameters = Parameters;                                   \
  void infer_##name(const Parameters& parameters, ShapeContext& context); \
  void run_##name(const Parameters& parameters, const KernelContext& context, const Routines& routines)

OVTRIM_DECLARE_DRIVER(chain, Chain);
OVTRIM_DECLARE_DRIVER(layer, LayerParameters);
OVTRIM_DECLARE_DRIVER(stack, StackParameters);
OVTRIM_DECLARE_DRIVER(winograd, LayerParameters);
OVTRIM_DECLARE_DRIVER(interleave, InterleaveParameters);
OVTRIM_DECLARE_DRIVER(pool, PoolParameters);
OVTRIM_DECLARE_DRIVER(resize, InterpolateAttributes);
OVTRIM_DECLARE_DRIVER(normalize_rows, NormalizeParameters);
OVTRIM_DECLARE_DRIVER(normalize_groups, NormalizeParameters);
OVTRIM_DECLARE_DRIVER(mean, MeanParameters);
OVTRIM_DECLARE_DRIVER(softmax, SoftmaxAttributes);
OVTRIM_DECLARE_DRIVER(attention, AttentionParameters);
OVTRIM_DECLARE_DRIVER(attention_i16, AttentionParameters);
OVTRIM_DECLARE_DRIVER(matmul, MatMulParameters);
OVTRIM_DECLARE_DRIVER(recurrent, RecurrentParameters);
OVTRIM_DECLARE_DRIVER(lookup, LookupParameters);

#undef OVTRIM_DECLARE_DRIVER

// Scratch memory that is the same for each thread: ask for its parts, then allocate it.
class Workspace {
 public:
  // Gives the part's offset.
  int64_t add(int64_t bytes) { return (bytes_ += round_up(bytes, kAlignment)) - round_up(bytes, kAlignment); }
  void allocate(const KernelContext& context, int threads) { data_ = context.scratch<std::byte>(bytes_ * threads); }

  template <class T = std::byte>
  T* at(int thread, int64_t offset) const {
    return reinterpret_cast<T*>(data_ + thread * bytes_ + offset);
  }

 private:
  int64_t bytes_ = 0;
  std::byte* data_ = nullptr;
};

// The start of part `index` of `parts` nearly equal ones.
constexpr int64_t split_point(int64_t count, int64_t parts, int64_t index) { return count * index / parts; }

Rows rows_of(const Tensor& tensor);
inline int64_t columns_of(const Shape& shape) { return shape.empty() ? 1 : shape.back(); }
inline int64_t row_count_of(const Shape& shape) { return element_count(shape, 0, shape.size() - 1); }

// target[column][row] = source[row][column]
void transpose_block(Rows source, Rows target, int64_t rows, int64_t columns);

}  // namespace ovtrim::cpu
