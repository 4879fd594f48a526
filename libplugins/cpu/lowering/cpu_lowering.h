#pragma once

#include <unordered_set>

#include "libcore/lowering/lowering.h"
#include "libplugins/cpu/compiler.h"
#include "libplugins/cpu/parameters.h"

namespace ovtrim::cpu {

// One number for all columns, or one for each.
using Columns = std::vector<float>;

struct Affine {
  Columns scale{1}, shift{0};
};

// How a value lies in memory.
struct Stored {
  SlotId slot;
  // Axis i of the slot is axis order[i] of the value. A Transpose only changes this list, and data moves when a
  // consumer needs another order, so that a layout spreads as far as the kernels allow.
  Shape order;
  // If set, the slot holds u8 levels, and this gives the reals.
  std::optional<Affine> levels;
};

Shape plain_order(int rank);
// (0, 2, 3, ..., 1)
Shape channels_last(int rank);
int position_in(const Shape& order, int64_t axis);

// Whether the value is kept as f32, and its rank is known.
bool is_real_tensor(const Value& value);

class CpuLowering final : public Lowering {
 public:
  CpuLowering(ProgramBuilder& builder, const Graph& graph, const Options& options)
      : Lowering(builder, graph), options_(options) {}

  const Options& options() const { return options_; }
  SlotId slot_of(const Value& value) override;

  // Whether it depends on constants alone. evaluated() then gives its elements, however many.
  bool is_constant(const Value& value) const;
  Constant evaluated(const Value& value) const;
  std::optional<std::vector<int64_t>> constant_integers(const Value& value) const;

  bool is_available(const Value& value) const;
  // The value as its producer left it.
  Stored stored(const Value& value);
  // In the given order, whose length may exceed the rank, as in broadcasting. Levels stay levels where they can.
  Stored arranged(const Value& value, const Shape& order);
  SlotId reals(const Value& value, const Shape& order);
  SlotId dense(SlotId slot, const Node& layer, int rank);
  void store(const Value& value, Stored stored);
  // The node is part of a step that has been added.
  void absorb(const Node& node) { lowered_.insert(&node); }

  // A step of a family in families.inc.
  template <class Parameters>
  StepSpec tuned_step(const std::string& family, const Node& layer, const Parameters& parameters) const {
    StepSpec step{.kernel = "cpu_" + family, .layer = &layer, .per_isa = true, .accepts_strides = true};
    step.set_parameters(parameters);
    return step;
  }
  // A step of a portable kernel, for f32 if it is typed.
  template <class Attributes>
  StepSpec portable_step(const char* op, const Node& layer, const Attributes& attributes) const {
    StepSpec step = portable_step(op, layer);
    step.set_parameters(attributes);
    return step;
  }
  StepSpec portable_step(const char* op, const Node& layer) const;
  // Adds the step with one new output.
  SlotId emit(StepSpec step, std::vector<SlotId> inputs, ElementType type = ElementType::f32);
  SlotId transposed(SlotId slot, const Shape& order, const Node& layer);
  SlotId reshaped(SlotId slot, const Shape& shape, const Node& layer);

 private:
  void survey(const std::vector<Node*>& nodes) override;
  void lower(const Node& node) override;
  uint32_t lower_body(const Graph& body) override { return CpuLowering(builder(), body, options_).lower_block(); }
  Stored rearranged(const Value& value, const Stored& from, const Shape& order);

  const Options& options_;
  std::unordered_set<const Node*> lowered_;
  std::unordered_set<const Node*> constant_nodes_;
  // The first is the producer's; the others are copies that consumers have asked for.
  std::unordered_map<const Value*, std::vector<Stored>> forms_;
};

// Each adds the steps for a node and gives true, or declines and leaves the node to its portable kernel.
bool lower_elementwise(CpuLowering& lowering, const Node& node);
bool lower_layer(CpuLowering& lowering, const Node& node);
bool lower_volume_convolution(CpuLowering& lowering, const Node& node);
bool lower_einsum(CpuLowering& lowering, const Node& node);
bool lower_transposed_convolution(CpuLowering& lowering, const Node& node);
bool lower_recurrent(CpuLowering& lowering, const Node& node);
bool lower_embedding(CpuLowering& lowering, const Node& node);
bool lower_matmul(CpuLowering& lowering, const Node& node);
bool lower_attention(CpuLowering& lowering, const Node& node);
bool lower_pool(CpuLowering& lowering, const Node& node);
bool lower_interpolate(CpuLowering& lowering, const Node& node);
bool lower_normalization(CpuLowering& lowering, const Node& node);
bool lower_mean(CpuLowering& lowering, const Node& node);
bool lower_softmax(CpuLowering& lowering, const Node& node);
bool lower_convert(CpuLowering& lowering, const Node& node);
bool lower_transpose(CpuLowering& lowering, const Node& node);
bool lower_reshape(CpuLowering& lowering, const Node& node);
bool lower_shape_of(CpuLowering& lowering, const Node& node);
bool lower_concat(CpuLowering& lowering, const Node& node);
bool lower_split(CpuLowering& lowering, const Node& node);
bool lower_in_any_order(CpuLowering& lowering, const Node& node);
bool lower_pad(CpuLowering& lowering, const Node& node);

}  // namespace ovtrim::cpu
