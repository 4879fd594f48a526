#include <map>
#include <set>

#include "libcore/runtime/request.h"
#include "libplugins/onednn/primitives/prepared_layer.h"

namespace ovtrim::onednn {
namespace {

// What one Request keeps between runs.
struct State {
  dnnl::stream stream{cpu_engine()};
  // Each step has parameters of its own. When shapes change, oneDNN's cache spares generating the same code twice.
  std::map<const LayerParameters*, std::unique_ptr<PreparedLayer>> layers;
  // Every layout that a shape has asked for, so that alternating shapes reorder nothing.
  std::set<std::shared_ptr<const ReorderedWeights>> weights;
};

void run_layer(const LayerParameters& parameters, const KernelContext& context) try {
  // The Request's workers would spin on the cores that OpenMP's need.
  context.threads.rest();
  const ThreadLimit limit(context.threads.size());
  std::shared_ptr<void>& kept = Request::running(context).kernel_state();
  if (!kept) kept = std::make_shared<State>();
  State& state = *static_cast<State*>(kept.get());
  std::unique_ptr<PreparedLayer>& layer = state.layers[&parameters];
  if (!layer || !layer->fits(context)) {
    layer = std::make_unique<PreparedLayer>(parameters, context, state.stream);
    state.weights.insert(layer->weights());
  }
  layer->run(context, state.stream);
} catch (const dnnl::error& error) {
  fail("oneDNN failed (%s); compile with --kernels native", error.what());
}

}  // namespace

constinit const Kernel kernel_layer = make_kernel<LayerParameters, infer_layer, run_layer>();

}  // namespace ovtrim::onednn
