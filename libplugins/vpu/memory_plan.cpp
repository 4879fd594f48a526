// Three sweeps over the stages: how long each buffer lives, which buffers CMX can hold, and where in DDR the others
// go. A loop's body lies in line, since each iteration uses its memory in the same way.
#include "libplugins/vpu/memory_plan.h"

#include <deque>
#include <unordered_map>
#include <unordered_set>

#include "libcore/graph/interface.h"
#include "libcore/runtime/arena_planner.h"
#include "libplugins/vpu/stages.h"

namespace ovtrim::vpu {
namespace {

int64_t bytes_for(const Value& value, ElementType type) {
  constexpr int64_t kPastAnyDevice = int64_t{1} << 36;  // and low enough that no sum overflows
  const int64_t count = std::min(element_count(value.shape).max, kPastAnyDevice);
  // The device keeps a boolean in an i32.
  return round_up(bytes_of(type == ElementType::boolean ? ElementType::i32 : type, count), kAlignment);
}

class MemoryPlanner {
 public:
  MemoryPlanner(const Graph& graph, Plan& plan)
      : graph_(graph),
        plan_(plan),
        stages_(plan.stages),
        cmx_bytes_(plan.resources.cmx_slices * kCmxSliceBytes),
        born_(stages_.size()),
        dying_(stages_.size()) {}

  void run() {
    for (size_t stage = 0; stage < stages_.size(); ++stage) trace(stage);
    for (Buffer& buffer : buffers_) {
      born_[buffer.first].push_back(&buffer);
      dying_[buffer.last].push_back(&buffer);
    }
    for (size_t stage = 0; stage < stages_.size(); ++stage) assign_cmx(stage);
    assign_ddr();
  }

 private:
  struct Buffer {
    const Value* value;
    int64_t bytes;
    size_t first, last;  // stages
    bool feeds_nce = false;
    bool leaves_cmx = false;
    std::optional<int64_t> cmx_depth;  // how far below the top of CMX it begins to extend downwards
    int64_t ddr_offset = 0;

    bool is_in_ddr() const { return !cmx_depth || leaves_cmx; }
  };

  int64_t& area(Area which) { return plan_.area_bytes[static_cast<int>(which)]; }

  // The last stage of a loop's body; any other stage ends with itself.
  size_t end_of(size_t stage) const {
    size_t end = stage;
    while (end + 1 < stages_.size() && stages_[end + 1].depth > stages_[stage].depth) ++end;
    return end;
  }

  void trace(size_t index) {
    const Stage& stage = stages_[index];
    const Node& last = *stage.layers.back();
    // A loop holds its inputs and outputs while it runs, and a Result its tensor until the last Result.
    size_t end = end_of(index);
    while (last.is("Result") && end + 1 < stages_.size() && stages_[end + 1].depth == stage.depth &&
           stages_[end + 1].layers[0]->is("Result"))
      ++end;
    for (const Node* layer : stage.layers) {
      for (const Value* input : layer->inputs()) {
        if (layer == stage.layers[0] || std::ranges::find(stage.layers, input->producer) == stage.layers.end())
          read(*input, stage, end);
      }
    }
    if (last.is("Result")) {
      if (stage.depth == 0) area(Area::output) += bytes_for(last.output(), output_type(graph_, last));
      return;
    }
    if (!last.output().shape.is_static()) area(Area::blob) += kAlignment;  // its true shape
    if (last.is("Parameter") && stage.depth == 0)
      area(Area::input) += bytes_for(last.output(), input_type(graph_, last));
    const bool is_given = last.is("Parameter") && stage.depth == 0 && stage.engine == Engine::none;
    if (is_given || is_view(last)) {
      buffer_of_[&last.output()] = is_given ? nullptr : buffer_of_[&last.input(0)];
      return;
    }
    for (int i = 0; i < last.output_count(); ++i) {
      const Value& output = last.output(i);
      if (i > 0 && output.uses().empty()) continue;
      buffer_of_[&output] =
          &buffers_.emplace_back(Buffer{&output, bytes_for(output, stored_type(output.type)), index, end});
    }
  }

  void read(const Value& value, const Stage& stage, size_t until) {
    const auto [entry, is_new] = buffer_of_.try_emplace(&value);
    // What no stage has made comes from constants or shapes. Bodies may hold copies of one constant.
    const void* identity = value.constant() ? static_cast<const void*>(value.constant()->bytes.data.get()) : &value;
    if (is_new && in_blob_.insert(identity).second) area(Area::blob) += bytes_for(value, stored_type(value.type));
    Buffer* buffer = entry->second;
    if (!buffer) return;
    buffer->last = std::max(buffer->last, until);
    buffer->feeds_nce |= stage.engine == Engine::nce;
    buffer->leaves_cmx |= stage.layers[0]->is("Result");
  }

  int64_t cmx_in_use() const {
    int64_t depth = 0;
    for (const Buffer* buffer : in_cmx_) depth = std::max(depth, *buffer->cmx_depth + buffer->bytes);
    return depth;
  }

  bool is_from_nce(const Buffer& buffer) const {
    return stages_[buffer.first].engine == Engine::nce && !is_tiled(stages_[buffer.first]);
  }
  static bool is_tiled(const Stage& stage) {
    return stage.tiling.count() > 1 || stage.layers[0]->output().shape[0].max > 1;
  }

  void release_cmx(Buffer& buffer) {
    if (std::erase(in_cmx_, &buffer)) cmx_.release(*buffer.cmx_depth, buffer.bytes);
  }

  // An output of the NCE must be copied to DDR; a buffer that was in CMX only for speed just starts there instead.
  void evict(Buffer& buffer) {
    release_cmx(buffer);
    if (is_from_nce(buffer)) {
      buffer.leaves_cmx = true;
    } else {
      buffer.cmx_depth.reset();
    }
  }

  // One that needs no copy if there is any, and then the one that would stay longest.
  Buffer& cheapest_to_evict() const {
    return **std::ranges::max_element(
        in_cmx_, {}, [&](const Buffer* buffer) { return std::pair(!is_from_nce(*buffer), buffer->last); });
  }

  std::optional<int64_t> allocate_cmx(int64_t bytes, int64_t limit) {
    const int64_t depth = cmx_.allocate(bytes);
    if (depth + bytes <= limit) return depth;
    cmx_.release(depth, bytes);
    return std::nullopt;
  }

  // Tiling leaves no output or tile larger than CMX, so this ends at the latest when CMX is empty.
  int64_t force_into_cmx(int64_t bytes) {
    for (;; evict(cheapest_to_evict())) {
      if (const std::optional<int64_t> depth = allocate_cmx(bytes, cmx_bytes_)) return *depth;
    }
  }

  void assign_cmx(size_t index) {
    Stage& stage = stages_[index];
    // A running SHAVE takes up a slice, and data fills the slices from the top.
    const int64_t limit = cmx_bytes_ - (stage.engine == Engine::shave ? kCmxSliceBytes : 0);
    for (Buffer* buffer : std::vector(in_cmx_)) {
      if (*buffer->cmx_depth + buffer->bytes > limit) evict(*buffer);
    }
    const int64_t tile_bytes = stage.engine == Engine::nce && is_tiled(stage) ? stage.tiling.tile_bytes : 0;
    const int64_t tile_depth = tile_bytes ? force_into_cmx(tile_bytes) : 0;
    for (Buffer* buffer : born_[index]) {
      if (is_from_nce(*buffer)) {
        buffer->cmx_depth = force_into_cmx(buffer->bytes);
      } else if (buffer->feeds_nce && !buffer->leaves_cmx) {
        buffer->cmx_depth = allocate_cmx(buffer->bytes, limit);
      }
      if (buffer->cmx_depth) in_cmx_.push_back(buffer);
    }
    const int64_t used = std::max(cmx_in_use(), tile_depth + tile_bytes);
    area(Area::cmx) = std::max(area(Area::cmx), used);
    const auto free_slices = static_cast<int>(plan_.resources.cmx_slices - ceil_div(used, kCmxSliceBytes));
    if (stage.engine == Engine::shave) stage.shaves = std::min(plan_.resources.shaves, free_slices);
    cmx_.release(tile_depth, tile_bytes);
    for (Buffer* buffer : born_[index]) {
      if (buffer->leaves_cmx) release_cmx(*buffer);
    }
    for (Buffer* buffer : dying_[index]) release_cmx(*buffer);
  }

  void assign_ddr() {
    ArenaPlanner bss;
    for (size_t index = 0; index < stages_.size(); ++index) {
      for (Buffer* buffer : born_[index]) {
        if (buffer->is_in_ddr()) buffer->ddr_offset = bss.allocate(buffer->bytes);
        const Location in_ddr{Area::bss, buffer->ddr_offset, buffer->bytes};
        StageOutput& output = stages_[index].outputs.emplace_back(StageOutput{buffer->value, in_ddr});
        if (!buffer->cmx_depth) continue;
        output.location = {Area::cmx, cmx_bytes_ - *buffer->cmx_depth - buffer->bytes, buffer->bytes};
        if (buffer->leaves_cmx) output.spill = in_ddr;
      }
      for (const Buffer* buffer : dying_[index]) {
        if (buffer->is_in_ddr()) bss.release(buffer->ddr_offset, buffer->bytes);
      }
    }
    area(Area::bss) = bss.peak();
  }

  const Graph& graph_;
  Plan& plan_;
  std::vector<Stage>& stages_;
  int64_t cmx_bytes_;
  std::deque<Buffer> buffers_;
  std::unordered_map<const Value*, Buffer*> buffer_of_;  // null for what lies in the input or the blob
  std::unordered_set<const void*> in_blob_;
  std::vector<std::vector<Buffer*>> born_, dying_;  // by stage
  ArenaPlanner cmx_;
  std::vector<Buffer*> in_cmx_;
};

}  // namespace

void plan_memory(const Graph& graph, Plan& plan) { MemoryPlanner(graph, plan).run(); }

}  // namespace ovtrim::vpu
