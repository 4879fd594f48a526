// What the compiler makes of a model: what stands in the way, where each layer runs, and where each tensor lies.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "libcore/graph/graph.h"
#include "libplugins/vpu/options.h"

namespace ovtrim::vpu {

constexpr int64_t kCmxSliceBytes = 128 << 10;
// An OAK camera has 512 MiB, and its firmware takes about 15 MB of them.
constexpr int64_t kDdrBytes = (int64_t{512} << 20) - 15'000'000;

struct Problem {
  const Node* layer = nullptr;  // null for a fault of the options
  std::string cause;
  std::string remedy;
};

enum class Area : uint8_t { input, output, blob, bss, cmx };
constexpr int kAreaCount = 5;
const char* name_of(Area area);

struct Location {
  Area area = Area::bss;
  int64_t offset = 0;
  int64_t bytes = 0;
};

// `none` is for a stage that costs nothing: an input that is used as it comes, a view, the frame of a loop.
enum class Engine : uint8_t { none, shave, nce };
const char* name_of(Engine engine);

// How many parts the NCE works in.
struct Tiling {
  int64_t height = 1, width = 1, channels = 1;
  int64_t tile_bytes = 0;  // of CMX, for one part of the output

  int64_t count() const { return height * width * channels; }
};

struct StageOutput {
  const Value* value = nullptr;
  Location location;
  std::optional<Location> spill;  // where a copy from CMX puts it straight after the stage
};

// Layers that run as one, so that only the last one's outputs are stored.
struct Stage {
  std::vector<const Node*> layers;
  int depth = 0;  // how many loops lie around it; a loop's stage comes before those of its body
  Engine engine = Engine::shave;
  std::string why_not_nce;  // for the kinds of layer that the NCE runs
  Tiling tiling;
  int shaves = 0;
  std::vector<StageOutput> outputs;  // those that are used, and have a buffer of their own
};

// It points into the graph that it was made for.
struct Plan {
  Options resources;  // with every number filled in
  std::vector<Problem> problems;
  std::vector<Stage> stages;  // none if a shape has no upper bound
  std::array<int64_t, kAreaCount> area_bytes{};

  int64_t bytes_in(Area area) const { return area_bytes[static_cast<int>(area)]; }
  int64_t intermediate_bytes() const { return bytes_in(Area::bss) + bytes_in(Area::cmx); }
  // The streams share the blob, and have their own of the rest.
  int64_t ddr_bytes() const {
    return bytes_in(Area::blob) +
           resources.streams * (bytes_in(Area::input) + bytes_in(Area::output) + bytes_in(Area::bss));
  }
};

// Takes a prepared graph, and never fails for what a Problem can say.
Plan make_plan(const Graph& graph, const Options& options);

// One message, in which layers with the same cause share an entry.
std::string describe(const std::vector<Problem>& problems);

}  // namespace ovtrim::vpu
