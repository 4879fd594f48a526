#include "libplugins/vpu/comparison.h"

#include <cmath>
#include <deque>
#include <unordered_map>

#include "libcore/base/convert.h"
#include "libcore/lowering/lowering.h"
#include "libcore/passes/manager.h"
#include "libcore/passes/rewriting/matching.h"
#include "libplugins/vpu/compiler.h"

namespace ovtrim::vpu {
namespace {

// Without the CPU plugin's fusions and layouts, so that every layer's output can be seen.
class UnfusedLowering final : public Lowering {
  using Lowering::Lowering;
  uint32_t lower_body(const Graph& body) override { return UnfusedLowering(builder(), body).lower_block(); }
};

void make_names_unique(const Graph& graph, std::unordered_map<std::string, int>& counts) {
  // Bodies first, so that the last layer of an extracted Loop keeps the name that they share.
  for (Node* node : graph.ordered_nodes()) {
    for (const Body& body : node->bodies) make_names_unique(*body.graph, counts);
    if (const int count = ++counts[node->name]; count > 1) node->name += text(" #%d", count);
  }
}

// A large tensor is thinned evenly, so that all of a model's fit in memory together.
struct Snapshot {
  explicit Snapshot(const Tensor& tensor) : shape(tensor.shape) {
    constexpr int64_t kMostKept = 1 << 20;
    std::vector<float> all(tensor.size());
    convert_elements(tensor.type, tensor.data, ElementType::f32, all.data(), tensor.size());
    const size_t step = (all.size() / kMostKept) | 1;
    for (size_t i = 0; i < all.size(); ++i) {
      if (i % step == 0) kept.push_back(all[i]);
      if (std::isfinite(all[i])) {
        largest = std::max(largest, std::abs(all[i]));
      } else {
        ++non_finite;
      }
    }
  }

  Shape shape;
  std::vector<float> kept;
  float largest = 0;
  int64_t non_finite = 0;
};

double largest_difference(const Snapshot& a, const Snapshot& b) {
  if (a.shape != b.shape) return INFINITY;
  float difference = 0;
  for (size_t i = 0; i < a.kept.size(); ++i) {
    if (std::isfinite(a.kept[i])) difference = std::max(difference, std::abs(a.kept[i] - b.kept[i]));
  }
  return difference;
}

// Hands on output 0 of each layer whenever it is computed, from the first of the layer's steps that `shows` it.
class LayerObserver final : public StepObserver {
 public:
  using Receiver = FunctionRef<void(const char* name, const char* type, const Tensor& output)>;

  LayerObserver(Request& request, FunctionRef<bool(const Step&)> shows, Receiver receive)
      : request_(request), receive_(receive) {
    std::vector<bool> is_shown(request.program().layers().size());
    for (const Step& step : request.program().steps()) {
      is_watched_.push_back(!is_shown[step.layer] && step.outputs.count > 0 && shows(step));
      if (is_watched_.back()) is_shown[step.layer] = true;
    }
    request.set_observer(this);
  }
  LayerObserver(const LayerObserver&) = delete;
  LayerObserver& operator=(const LayerObserver&) = delete;
  ~LayerObserver() { request_.set_observer(nullptr); }

  void infer() { request_.infer(); }
  void before(uint32_t /*step*/) override {}
  void after(uint32_t step, const KernelContext& context) override {
    if (!is_watched_[step]) return;
    const Program& program = request_.program();
    const Layer& layer = program.layers()[program.steps()[step].layer];
    receive_(program.text_of(layer.name), program.text_of(layer.type), context.output(0));
  }

 private:
  Request& request_;
  Receiver receive_;
  std::vector<bool> is_watched_;
};

}  // namespace

bool LayerComparison::ranks() const {
  return passes::lists(
      "DetectionOutput NonMaxSuppression Proposal ExperimentalDetectronDetectionOutput "
      "ExperimentalDetectronGenerateProposalsSingleImage ExperimentalDetectronTopKROIs",
      type);
}

ComparablePrograms compile_for_comparison(Graph graph, PassOptions passes, const Options& options) {
  passes.disabled_passes.emplace_back(kPrecisionPass);
  PassReport report = prepare(graph, passes);
  std::unordered_map<std::string, int> counts;
  make_names_unique(graph, counts);
  Graph narrow = graph.clone();
  passes.disabled_passes.pop_back();
  PassManager(narrow, passes, report).run(kPrecisionPass, [](Graph& model) { return convert_to_device_types(model); });
  Program vpu = compile(narrow, options);
  ProgramBuilder builder;
  UnfusedLowering(builder, graph).lower_block();
  return {std::move(builder).finish(graph, "CPU"), std::move(vpu)};
}

std::vector<LayerComparison> compare_layers(Request& cpu, Request& vpu) {
  std::unordered_map<std::string, std::deque<Snapshot>> expected;  // by layer, one for each iteration
  const auto computes = [&program = cpu.program()](const Step& step) {
    return !std::string_view(program.text_of(program.kernels()[step.kernel].name)).starts_with("Convert_");
  };
  const auto record = [&](const char* name, const char*, const Tensor& output) { expected[name].emplace_back(output); };
  LayerObserver(cpu, computes, record).infer();

  std::vector<LayerComparison> layers;
  std::unordered_map<std::string, size_t> positions;
  const auto stores = [&program = vpu.program()](const Step& step) {
    const Slot& slot = program.slots()[program.indices(step.outputs)[0]];
    return program.buffers()[slot.buffer].kind == Buffer::kPlaced;
  };
  const auto compare = [&](const char* name, const char* type, const Tensor& output) {
    std::deque<Snapshot>& pending = expected[name];
    if (pending.empty()) return;
    const Snapshot& wide = pending.front();
    const Snapshot narrow(output);
    const auto [position, is_new] = positions.try_emplace(name, layers.size());
    LayerComparison& layer = is_new ? layers.emplace_back(LayerComparison{name, type}) : layers[position->second];
    const double difference = largest_difference(wide, narrow);
    layer.largest = std::max<double>(layer.largest, wide.largest);
    if (difference > 0) layer.error = std::max(layer.error, difference / wide.largest);
    layer.overflows |= narrow.non_finite > wide.non_finite;
    pending.pop_front();
  };
  LayerObserver(vpu, stores, compare).infer();
  return layers;
}

}  // namespace ovtrim::vpu
