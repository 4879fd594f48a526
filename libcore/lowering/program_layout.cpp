// Lays out what a ProgramBuilder has collected as the bytes of a Program.
#include <cstring>
#include <unordered_map>

#include "libcore/graph/interface.h"
#include "libcore/lowering/program_builder.h"

namespace ovtrim {
namespace {

template <class T, class Items>
Range append(std::vector<T>& table, const Items& items) {
  const Range range{static_cast<uint32_t>(table.size()), static_cast<uint32_t>(std::size(items))};
  table.insert(table.end(), std::begin(items), std::end(items));
  return range;
}

template <class T>
std::span<const std::byte> bytes_in(const std::vector<T>& table) {
  return std::as_bytes(std::span(table));
}

}  // namespace

class ProgramLayout {
 public:
  explicit ProgramLayout(ProgramBuilder& builder) : builder_(builder), slot_indices_(builder.slots_.size(), kNone) {}

  Program lay_out(const Graph& graph, const std::string& device) {
    remove_dead_steps();
    add_layers(graph);
    for (const auto& block : builder_.blocks_) add_block(block);
    for (const Node* node : graph.parameters) add_port(node->output(), input_type(graph, *node));
    for (const Node* node : graph.results) add_port(node->output(), output_type(graph, *node));
    for (const auto& [node, type] : builder_.variables_) add_port({node->variable}, node->output().shape, type);
    Program::Header header{};
    std::memcpy(header.magic, Program::kMagic, sizeof header.magic);
    header.format_version = Program::kFormatVersion;
    header.variable_count = static_cast<uint32_t>(builder_.variables_.size());
    header.name = add_text(graph.name);
    header.device = add_text(device);
    return Program(write_image(header));
  }

 private:
  using Phase = ProgramBuilder::Phase;
  static constexpr uint32_t kNone = UINT32_MAX;

  void remove_dead_steps() {
    std::vector<bool> needed(builder_.slots_.size());
    // Backwards, since the load block is the first and serves all others.
    for (auto block = builder_.blocks_.rbegin(); block != builder_.blocks_.rend(); ++block) {
      for (const SlotId output : block->outputs) needed[output] = true;
      for (auto step = block->steps.rbegin(); step != block->steps.rend(); ++step) {
        if (step->traits.is_impure || std::ranges::any_of(step->outputs, [&](SlotId slot) { return needed[slot]; })) {
          for (const SlotId input : step->inputs) needed[input] = true;
        } else {
          step->kernel.clear();
        }
      }
      std::erase_if(block->steps, [](const StepSpec& step) { return step.kernel.empty(); });
    }
  }

  TextId add_text(std::string_view string) {
    const auto [entry, is_new] = text_ids_.try_emplace(std::string(string), static_cast<TextId>(text_.size()));
    if (is_new) append(text_, std::span(entry->first.c_str(), string.size() + 1));
    return entry->second;
  }

  uint32_t layer_index(const Node& node) {
    const auto [entry, is_new] = layer_indices_.try_emplace(&node, layers_.size());
    if (is_new) layers_.push_back({add_text(node.name), add_text(node.type())});
    return entry->second;
  }

  void add_layers(const Graph& graph) {
    for (const Node* node : graph.ordered_nodes()) {
      if (!node->is_any_of({"Parameter", "Constant", "Result"})) layer_index(*node);
      for (const Body& body : node->bodies) add_layers(*body.graph);
    }
  }

  uint32_t kernel_index(const StepSpec& step) {
    const auto [entry, is_new] = kernel_indices_.try_emplace(step.kernel, kernels_.size());
    if (is_new) kernels_.push_back({add_text(step.kernel), step.per_isa});
    return entry->second;
  }

  // Slots and buffers are numbered as live steps meet them, which leaves the dead ones out.
  uint32_t slot_index(SlotId id) {
    if (slot_indices_[id] != kNone) return slot_indices_[id];
    const ProgramBuilder::SlotSpec& spec = builder_.slots_[id];
    Slot slot{.type = spec.type, .offset = spec.offset, .row_stride = builder_.row_stride_of(id)};
    if (spec.parent == id) {
      slot.buffer = static_cast<uint32_t>(buffers_.size());
      buffers_.push_back(spec.buffer);
      buffer_segments_.push_back(kNone);
      buffer_specs_.push_back(&spec);
      if (spec.constant) slot.shape = append(dims_, PartialShape(spec.constant->shape));
    } else {
      const uint32_t parent = slot_index(spec.parent);
      slot.buffer = slots_[parent].buffer;
      slot.offset += slots_[parent].offset;
    }
    slots_.push_back(slot);
    return slot_indices_[id] = static_cast<uint32_t>(slots_.size() - 1);
  }

  Range add_slots(const std::vector<SlotId>& ids) {
    std::vector<uint32_t> list;
    for (const SlotId id : ids) list.push_back(slot_index(id));
    return append(indices_, list);
  }

  // Extends a buffer's life to the step that is being added.
  void touch(SlotId id, bool must_persist) {
    const uint32_t index = slots_[slot_index(id)].buffer;
    Buffer& buffer = buffers_[index];
    if (buffer_segments_[index] == kNone) {
      buffer_segments_[index] = segment_;
      buffer.first_step = static_cast<uint32_t>(steps_.size());
    }
    buffer.last_step = static_cast<uint32_t>(steps_.size());
    if (buffer.kind == Buffer::kArena && (must_persist || buffer_segments_[index] != segment_))
      buffer.kind = Buffer::kOwned;
  }

  uint32_t flags_of(const StepSpec& spec, bool follows_cut) const {
    // The load block runs once, so there each value counts as data.
    const bool is_early = builder_.phase_of(spec) == Phase::reshape;
    const Phase data = builder_.phase_of(spec) == Phase::load ? Phase::load : Phase::run;
    uint32_t flags = follows_cut ? Step::kStartsSegment : 0U;
    for (size_t i = 0; i < std::min<size_t>(spec.inputs.size(), 32); ++i) {
      const ProgramBuilder::SlotSpec& input = builder_.slots_[spec.inputs[i]];
      if (spec.traits.shape_inputs & bit_set(i) && input.phase == data && !input.constant) {
        flags |= Step::kStartsSegment | Step::kReadsValues;
      }
    }
    if (is_early) flags |= Step::kRunsAtReshape;
    if (spec.traits.sizes_outputs) flags |= Step::kSizesOutputs;
    if (spec.only_shapes) flags |= Step::kView;
    return flags;
  }

  void add_block(const ProgramBuilder::BlockSpec& spec) {
    Block block{.steps = {static_cast<uint32_t>(steps_.size()), static_cast<uint32_t>(spec.steps.size())},
                .inputs = add_slots(spec.inputs)};
    bool follows_cut = true;
    for (const StepSpec& step : spec.steps) {
      const uint32_t flags = flags_of(step, follows_cut);
      if (flags & Step::kStartsSegment) ++segment_;
      for (const SlotId input : step.inputs) {
        if (!step.traits.reads_only_shapes) touch(input, false);
      }
      for (const SlotId output : step.outputs) touch(output, flags & (Step::kRunsAtReshape | Step::kSizesOutputs));
      parameters_.resize(round_up(std::ssize(parameters_), 8));
      steps_.push_back({kernel_index(step), flags, step.traits.shape_inputs, add_slots(step.inputs),
                        add_slots(step.outputs), append(parameters_, step.parameters), layer_index(*step.layer)});
      follows_cut = flags & Step::kSizesOutputs && !(flags & Step::kRunsAtReshape);
    }
    block.outputs = add_slots(spec.outputs);
    for (const SlotId output : spec.outputs) {
      touch(output, true);
      const uint32_t index = slots_[slot_index(output)].buffer;
      const bool is_rewritten = buffers_[index].kind == Buffer::kOwned && buffer_specs_[index]->phase == Phase::run;
      if (blocks_.size() == Program::kMainBlock && is_rewritten) buffers_[index].kind = Buffer::kOutput;
    }
    blocks_.push_back(block);
  }

  void add_port(const Value& value, ElementType type) { add_port(value.names, value.shape, type); }

  void add_port(const std::vector<std::string>& names, const PartialShape& shape, ElementType type) {
    std::vector<uint32_t> ids;
    for (const std::string& name : names) ids.push_back(static_cast<uint32_t>(add_text(name)));
    ports_.push_back({append(indices_, ids), append(dims_, shape), type, shape.has_rank()});
  }

  // Gives each distinct constant an offset from `end` on, and returns the new end.
  int64_t place_constants(bool lookup_tables, int64_t end) {
    for (size_t i = 0; i < buffers_.size(); ++i) {
      const std::optional<Constant>& constant = buffer_specs_[i]->constant;
      if (!constant || buffer_specs_[i]->is_lookup_table != lookup_tables) continue;
      buffers_[i].bytes = bytes_of(constant->type, constant->size());
      const std::string_view bytes(reinterpret_cast<const char*>(constant->bytes.data.get()), buffers_[i].bytes);
      const auto [entry, is_new] = constant_offsets_.try_emplace(bytes, end);
      buffers_[i].offset = entry->second;
      if (is_new) end += round_up(buffers_[i].bytes, kAlignment);
    }
    return end;
  }

  SharedBytes write_image(Program::Header& header) {
    const std::span<const std::byte> tables[Program::kTableCount] = {
        bytes_in(buffers_), bytes_in(slots_),      bytes_in(steps_), bytes_in(blocks_),
        bytes_in(kernels_), bytes_in(layers_),     bytes_in(ports_), bytes_in(indices_),
        bytes_in(dims_),    bytes_in(parameters_), bytes_in(text_),  bytes_in(builder_.area_bytes_)};
    int64_t end = round_up(sizeof header, kAlignment);
    for (int i = 0; i < Program::kTableCount; ++i) {
      header.tables[i] = {static_cast<uint32_t>(end), static_cast<uint32_t>(tables[i].size())};
      end += round_up(std::ssize(tables[i]), kAlignment);
    }
    OVTRIM_CHECK(end <= UINT32_MAX, "the model has too many layers to compile");
    header.lookup_offset = place_constants(false, end);
    header.file_bytes = place_constants(true, header.lookup_offset);

    std::byte* image = nullptr;
    SharedBytes result = SharedBytes::allocate(header.file_bytes, image);
    const auto write = [image](int64_t offset, const void* data, size_t size) {
      if (size) std::memcpy(image + offset, data, size);
      std::memset(image + offset + size, 0, round_up(static_cast<int64_t>(size), kAlignment) - size);
    };
    write(0, &header, sizeof header);
    for (int i = 0; i < Program::kTableCount; ++i) write(header.tables[i].begin, tables[i].data(), tables[i].size());
    for (const auto& [bytes, offset] : constant_offsets_) write(offset, bytes.data(), bytes.size());
    auto& written = *reinterpret_cast<Program::Header*>(image);
    written.checksum = Program::checksum_of(written);
    return result;
  }

  ProgramBuilder& builder_;
  std::vector<Buffer> buffers_;
  std::vector<Slot> slots_;
  std::vector<Step> steps_;
  std::vector<Block> blocks_;
  std::vector<KernelName> kernels_;
  std::vector<Layer> layers_;
  std::vector<Port> ports_;
  std::vector<uint32_t> indices_;
  std::vector<Dim> dims_;
  std::vector<std::byte> parameters_;
  std::vector<char> text_;

  std::vector<uint32_t> slot_indices_;
  std::vector<const ProgramBuilder::SlotSpec*> buffer_specs_;
  std::vector<uint32_t> buffer_segments_;  // where each buffer is first used
  uint32_t segment_ = 0;
  std::unordered_map<std::string, TextId> text_ids_;
  std::unordered_map<std::string, uint32_t> kernel_indices_;
  std::unordered_map<const Node*, uint32_t> layer_indices_;
  std::unordered_map<std::string_view, int64_t> constant_offsets_;
};

Program ProgramBuilder::finish(const Graph& graph, const std::string& device) && {
  return ProgramLayout(*this).lay_out(graph, device);
}

}  // namespace ovtrim
