#include "libcore/runtime/program.h"

#include <sys/mman.h>

#include <cstring>

#include "libcore/base/file.h"

namespace ovtrim {
namespace {

bool fits(Range range, size_t size) { return range.begin <= size && range.count <= size - range.begin; }

bool is_known(ElementType type) { return static_cast<int>(type) < kElementTypeCount; }

}  // namespace

bool Program::has_magic(const SharedBytes& bytes) {
  return bytes.size >= std::ssize(kMagic) && std::memcmp(bytes.data.get(), kMagic, sizeof kMagic) == 0;
}

// Fletcher's sums over eight lanes, which run at the speed of memory.
uint32_t Program::checksum_of(const Header& header, bool is_mapped) {
  using Pair [[gnu::vector_size(16)]] = uint64_t;
  constexpr int64_t kChunk = 2 << 20;
  auto* const bytes = const_cast<char*>(header.magic);
  Pair sums[4] = {};
  Pair sums_of_sums[4] = {};
  for (int64_t chunk = 0; chunk < header.file_bytes; chunk += kChunk) {
    const int64_t end = std::min(chunk + kChunk, header.file_bytes);
    for (int64_t offset = std::max(chunk, kAlignment); offset < end; offset += kAlignment) {
#pragma GCC unroll 4
      for (int i = 0; i < 4; ++i) sums_of_sums[i] += sums[i] += reinterpret_cast<const Pair*>(bytes + offset)[i];
    }
    if (is_mapped && chunk >= header.lookup_offset) madvise(bytes + chunk, end - chunk, MADV_DONTNEED);
  }
  uint64_t hash = header.lookup_offset;
  for (int i = 0; i < 16; ++i) {
    hash = (hash ^ (i < 8 ? sums : sums_of_sums)[i / 2 % 4][i % 2]) * 0x9E3779B97F4A7C15;
    hash ^= hash >> 32;
  }
  return static_cast<uint32_t>(hash);
}

Program::Program(SharedBytes image, bool is_mapped) : image_(std::move(image)) {
  constexpr const char* kRemedy = "compile the model again";
  OVTRIM_CHECK(has_magic(image_), "it is no .ovt file; `ovtrim compile` makes one from an IR model");
  OVTRIM_CHECK(image_.size >= static_cast<int64_t>(sizeof(Header)), "it is cut short; %s", kRemedy);
  if (reinterpret_cast<uintptr_t>(image_.data.get()) % kAlignment) {
    image_ = SharedBytes::copy_of(image_.data.get(), image_.size);
  }
  OVTRIM_CHECK(header().format_version == kFormatVersion, "its format version is %u, and this runtime's is %u; %s",
               header().format_version, kFormatVersion, kRemedy);
  OVTRIM_CHECK(image_.size == header().file_bytes && image_.size % kAlignment == 0,
               "it has %ld bytes instead of %ld, so it is truncated or damaged; %s", image_.size, header().file_bytes,
               kRemedy);
  OVTRIM_CHECK(checksum_of(header(), is_mapped) == header().checksum && is_within_bounds(), "it is damaged; %s",
               kRemedy);
}

Program Program::load(const std::string& path) {
  SharedBytes image = map_file(path);
  try {
    return {std::move(image), true};
  } catch (const Error& error) {
    fail("%s: %s", path.c_str(), error.what());
  }
}

PartialShape Program::shape_of(Range dims) const {
  const auto items = table<Dim>(kDims).subspan(dims.begin, dims.count);
  return {items.begin(), items.end()};
}

bool Program::is_within_bounds() const {
  bool sound = true;
  for (const Range range : header().tables) sound &= fits(range, image_.size) && range.begin % kAlignment == 0;
  if (!sound) return false;

  const auto strings = table<char>(kText);
  const size_t dim_count = table<Dim>(kDims).size();
  const auto are_below = [this](Range list, size_t limit) {
    if (!fits(list, table<uint32_t>(kIndices).size())) return false;
    return std::ranges::all_of(indices(list), [limit](uint32_t index) { return index < limit; });
  };
  const auto is_text = [&](TextId id) { return static_cast<uint32_t>(id) < strings.size(); };
  const size_t slot_count = slots().size();

  sound = is_text(header().name) && is_text(header().device) && strings.back() == '\0' &&
          blocks().size() > kMainBlock && variable_count() <= steps().size();
  for (const Buffer& buffer : buffers()) {
    if (buffer.kind != Buffer::kConstant && buffer.kind != Buffer::kPlaced) continue;
    if (buffer.kind == Buffer::kPlaced && buffer.area >= area_bytes().size()) return false;
    const int64_t room = buffer.kind == Buffer::kPlaced ? area_bytes()[buffer.area] : image_.size;
    sound &= buffer.offset >= 0 && buffer.bytes >= 0 && buffer.offset <= room && buffer.bytes <= room - buffer.offset;
  }
  for (const Slot& slot : slots()) {
    sound &= slot.buffer < buffers().size() && is_known(slot.type) && fits(slot.shape, dim_count) && slot.offset >= 0 &&
             slot.row_stride >= 0;
  }
  for (const Step& step : steps()) {
    sound &= step.kernel < kernels().size() && step.layer < layers().size() && are_below(step.inputs, slot_count) &&
             are_below(step.outputs, slot_count) && fits(step.parameters, table<std::byte>(kParameters).size()) &&
             step.parameters.begin % 8 == 0;
  }
  for (const Block& block : blocks()) {
    sound &= fits(block.steps, steps().size()) && are_below(block.inputs, slot_count) &&
             are_below(block.outputs, slot_count);
  }
  for (const KernelName& kernel : kernels()) sound &= is_text(kernel.name);
  for (const Layer& layer : layers()) sound &= is_text(layer.name) && is_text(layer.type);
  for (const Port& port : table<Port>(kPorts)) {
    sound &= are_below(port.names, strings.size()) && fits(port.shape, dim_count) && is_known(port.type) &&
             *reinterpret_cast<const uint8_t*>(&port.has_rank) <= 1;
  }
  return sound && table<Port>(kPorts).size() ==
                      size_t{blocks()[kMainBlock].inputs.count} + blocks()[kMainBlock].outputs.count + variable_count();
}

}  // namespace ovtrim
