// A compiled model. It is one block of bytes, the same in memory and in a .ovt file, and is used in place.
#pragma once

#include <span>
#include <string>

#include "libcore/base/element_type.h"
#include "libcore/base/memory.h"
#include "libcore/base/partial_shape.h"

namespace ovtrim {

// Items of one of the Program's tables.
struct Range {
  uint32_t begin = 0;
  uint32_t count = 0;
};

// An offset into the table of zero-terminated strings.
enum class TextId : uint32_t {};

struct Buffer {
  enum Kind : uint32_t {
    kConstant,  // `bytes` at `offset` in the weights
    kExternal,  // an input of its block
    kArena,     // lives from first_step to last_step, within one segment
    kOwned,     // outlives a segment, so it has memory of its own
    kOutput,    // as kOwned, and written anew in every run, so that the caller's memory can stand in for it
    kPlaced,    // the compiler put it at `offset` in a memory area, with room for `bytes`
  };
  Kind kind = kArena;
  uint32_t area = 0;
  uint32_t first_step = 0;
  uint32_t last_step = 0;
  int64_t offset = 0;
  int64_t bytes = 0;
};

// Where a tensor lies. Slots that share a buffer are views of each other.
struct Slot {
  uint32_t buffer = 0;
  ElementType type = ElementType::dynamic;
  uint8_t padding[3] = {};
  Range shape;             // of a constant, in the dims table
  int64_t offset = 0;      // bytes into the buffer
  int64_t row_stride = 0;  // as in Tensor
};

struct Step {
  enum Flags : uint32_t {
    kStartsSegment = 1,  // its shapes cannot be known until all earlier steps have run
    kReadsValues = 2,    // its shapes depend on data that may differ in every run
    kRunsAtReshape = 4,  // its outputs depend on shapes alone
    kSizesOutputs = 8,
    kView = 16,  // only its shape rule runs
  };
  uint32_t kernel = 0;
  uint32_t flags = 0;
  uint32_t shape_inputs = 0;
  Range inputs, outputs;  // slots, in the indices table
  Range parameters;       // bytes
  uint32_t layer = 0;
};

struct Block {
  Range steps;
  Range inputs, outputs;  // slots, in the indices table
};

struct KernelName {
  TextId name{};
  uint32_t per_isa = 0;  // the name is a family's, with a kernel for each instruction set
};

// A layer of the source model. One that no step names was fused or folded.
struct Layer {
  TextId name{}, type{};
};

struct Port {
  Range names;  // TextIds, in the indices table
  Range shape;  // in the dims table
  ElementType type = ElementType::dynamic;
  bool has_rank = true;
  uint8_t padding[2] = {};
};

class Program {
 public:
  // Raise it with every change to these structs, to a kernel's parameters or to the packing of weights.
  static constexpr uint32_t kFormatVersion = 1;
  static constexpr char kMagic[8] = {'O', 'V', 'T', 'R', 'I', 'M', '\r', '\n'};
  // Block 0 runs once, at load, and makes the constants that were too large to store.
  static constexpr uint32_t kLoadBlock = 0;
  static constexpr uint32_t kMainBlock = 1;

  enum Table {
    kBuffers,
    kSlots,
    kSteps,
    kBlocks,
    kKernels,
    kLayers,
    kPorts,
    kIndices,
    kDims,
    kParameters,
    kText,
    kAreas,
    kTableCount
  };

  struct Header {
    char magic[8];
    uint32_t format_version;
    uint32_t checksum;  // of all that follows the first kAlignment bytes
    int64_t file_bytes;
    int64_t lookup_offset;  // from here on lie tables such as embeddings, of which a run reads little
    std::byte reserved[32];
    uint32_t variable_count;
    TextId name, device;
    uint32_t padding;
    Range tables[kTableCount];  // offsets and sizes in bytes
  };

  // Fails unless `image` is whole, of this format version, and within its own bounds.
  explicit Program(SharedBytes image) : Program(std::move(image), false) {}
  static Program load(const std::string& path);
  static bool has_magic(const SharedBytes& bytes);
  static uint32_t checksum_of(const Header& header, bool is_mapped = false);

  // The contents of a .ovt file.
  const SharedBytes& image() const { return image_; }
  const char* name() const { return text_of(header().name); }
  const char* device() const { return text_of(header().device); }
  uint32_t variable_count() const { return header().variable_count; }

  std::span<const Buffer> buffers() const { return table<Buffer>(kBuffers); }
  std::span<const Slot> slots() const { return table<Slot>(kSlots); }
  std::span<const Step> steps() const { return table<Step>(kSteps); }
  std::span<const Block> blocks() const { return table<Block>(kBlocks); }
  std::span<const KernelName> kernels() const { return table<KernelName>(kKernels); }
  std::span<const Layer> layers() const { return table<Layer>(kLayers); }
  std::span<const int64_t> area_bytes() const { return table<int64_t>(kAreas); }
  std::span<const Port> inputs() const { return table<Port>(kPorts).first(blocks()[kMainBlock].inputs.count); }
  std::span<const Port> outputs() const {
    return table<Port>(kPorts).subspan(inputs().size(), blocks()[kMainBlock].outputs.count);
  }
  std::span<const Port> variables() const { return table<Port>(kPorts).last(variable_count()); }

  std::span<const uint32_t> indices(Range range) const {
    return table<uint32_t>(kIndices).subspan(range.begin, range.count);
  }
  const void* parameters_of(const Step& step) const {
    return table<std::byte>(kParameters).data() + step.parameters.begin;
  }
  const char* text_of(TextId id) const { return table<char>(kText).data() + static_cast<uint32_t>(id); }
  const char* name_of(const Port& port, uint32_t index) const { return text_of(TextId{indices(port.names)[index]}); }
  PartialShape shape_of(Range dims) const;
  PartialShape shape_of(const Port& port) const {
    return port.has_rank ? shape_of(port.shape) : PartialShape::unknown_rank();
  }

 private:
  Program(SharedBytes image, bool is_mapped);
  const Header& header() const { return *reinterpret_cast<const Header*>(image_.data.get()); }
  template <class T>
  std::span<const T> table(Table which) const {
    const Range range = header().tables[which];
    return {reinterpret_cast<const T*>(image_.data.get() + range.begin), range.count / sizeof(T)};
  }
  bool is_within_bounds() const;

  SharedBytes image_;
};

}  // namespace ovtrim
