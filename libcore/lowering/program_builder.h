#pragma once

#include <map>
#include <string>
#include <vector>

#include "libcore/graph/graph.h"
#include "libcore/runtime/program.h"

namespace ovtrim {

using SlotId = uint32_t;

struct StepSpec {
  std::string kernel;
  const Node* layer = nullptr;  // for messages and profiles
  std::vector<SlotId> inputs;
  std::vector<SlotId> outputs;
  std::vector<std::byte> parameters;
  OpTraits traits;
  bool per_isa = false;          // `kernel` names a family
  bool accepts_strides = false;  // the kernel honours the row_stride of all its tensors
  bool only_shapes = false;      // only the shape rule runs, since the outputs are views that are already in place

  template <class Parameters>
  void set_parameters(const Parameters& value) {
    const auto bytes = std::as_bytes(std::span(&value, 1));
    parameters.assign(bytes.begin(), bytes.end());
  }
};

// Collects a plugin's steps and lays them out as a Program. It works out the rest itself: which steps are dead, which
// run at load or while reshaping, where blocks are cut, and how long each buffer lives.
class ProgramBuilder {
 public:
  ProgramBuilder();

  // Steps go to the block that was opened last and is not yet closed. The first one opened is the main block.
  uint32_t open_block();
  SlotId add_block_input(ElementType type);
  void close_block(const std::vector<SlotId>& outputs);

  SlotId add_slot(ElementType type);
  // Equal constants are stored once. A lookup table is one of which a run reads only a few rows.
  SlotId add_constant(const Constant& constant, bool is_lookup_table = false);
  void add_step(StepSpec step);
  // Until it is called with null, steps count as that layer's: for those that are lowered from a copy of it.
  void credit_steps_to(const Node* layer) { credited_layer_ = layer; }
  // `node` is a ReadValue or an Assign, and `type` the one that its state is stored in.
  uint32_t variable_index(const Node& node, ElementType type);

  ElementType type_of(SlotId slot) const { return slots_[slot].type; }
  bool is_dense(SlotId slot) const { return row_stride_of(slot) == 0; }
  bool varies_by_run(SlotId slot) const { return slots_[slot].phase == Phase::run; }
  // Whether a step writes the slot in every run, and all steps so far would cope if it had a row stride.
  bool can_become_view(SlotId slot) const;
  // Makes `part` the columns from `first_column` on of `whole`, whose last axis has `columns` elements.
  void make_view(SlotId part, SlotId whole, int64_t first_column, int64_t columns);
  // For a compiler that plans memory itself. Other buffers are planned by the Request.
  void place(SlotId slot, uint32_t area, int64_t offset, int64_t capacity);

  // `graph` gives the ports and the list of layers.
  Program finish(const Graph& graph, const std::string& device) &&;

 private:
  friend class ProgramLayout;

  // When a slot's elements can change.
  enum class Phase : uint8_t { load, reshape, run };

  struct SlotSpec {
    ElementType type;
    Phase phase = Phase::run;
    SlotId parent = 0;    // itself, unless it is a view
    int64_t offset = 0;   // bytes into the parent
    int64_t columns = 0;  // of the parent, if the view takes only some
    bool may_be_strided = true;
    bool is_lookup_table = false;
    Buffer buffer;  // of a slot that is no view
    std::optional<Constant> constant;
  };

  struct BlockSpec {
    std::vector<StepSpec> steps;
    std::vector<SlotId> inputs, outputs;
  };

  int64_t row_stride_of(SlotId slot) const;
  Phase phase_of(const StepSpec& step) const;

  std::vector<SlotSpec> slots_;
  std::vector<BlockSpec> blocks_;
  std::vector<uint32_t> open_blocks_;
  std::map<std::string, uint32_t> variable_indices_;
  std::vector<std::pair<const Node*, ElementType>> variables_;
  std::vector<int64_t> area_bytes_;
  const Node* credited_layer_ = nullptr;
};

}  // namespace ovtrim
