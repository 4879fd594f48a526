// Shares the bands of one Layer, or of a stack of them, among the threads.

#include "libplugins/cpu/drivers/layer_state.h"

namespace ovtrim::cpu {
namespace {

// The buffers of a band take a part of the second cache, and leave the rest to weights and the output.
constexpr int64_t kBandBytes = 384 << 10;
// Less than this takes about as long as waking a thread.
constexpr int64_t kMultiplicationsPerTask = 200'000;

struct Split {
  int64_t bands;  // of each image
  int64_t column_parts = 1;
};

Split choose_split(const Layer& layer, bool may_split_columns, int64_t threads) {
  const Geometry& geometry = layer.geometry();
  const int64_t height = geometry.output[0];
  const int64_t width = geometry.output[1];
  const int64_t chunk_rows = std::max<int64_t>(kMaxChunkRows / width, 1);
  const int64_t buffered = layer.buffered_bytes_per_row();
  const int64_t rows =
      buffered ? std::max(kBandBytes / buffered, layer.has_large_weights() || layer.skips_zeros() ? chunk_rows : 1)
               : chunk_rows;
  Split split{ceil_div(height, rows)};
  const int64_t tasks = geometry.batch * height * layer.multiplications_per_row() / kMultiplicationsPerTask;
  threads = std::min(threads, tasks);
  if (threads <= 1) return split;
  // Rows stay in their thread's cache from layer to layer, but too few of them cannot pay for reading all the weights.
  constexpr int64_t kFewestPixels = 60;
  const int64_t pixels = geometry.batch * height * width;
  if (may_split_columns && layer.unit_count() >= threads &&
      pixels < std::min(geometry.output_shape.back(), kFewestPixels * threads)) {
    split.column_parts = std::min(layer.unit_count(), std::max(tasks, threads));
    if (split.column_parts >= 4 * threads) return split;
  }
  while (split.bands < height && geometry.batch * split.bands * split.column_parts % threads) ++split.bands;
  return split;
}

void run_layers(std::span<const LayerParameters> stack, const KernelContext& context, const Routines& routines) {
  std::optional<Layer> layers[StackParameters::kMaxLayers];
  Layer* last = nullptr;
  for (size_t i = 0; i < stack.size(); ++i) {
    last = &layers[i].emplace(stack[i], last ? last->geometry().output_shape : context.input(0).shape, last, context,
                              routines);
  }
  const Geometry& geometry = last->geometry();
  compute_with_chain(
      stack.back().chain, geometry.output_shape, context, routines, [&](const Epilogue& epilogue, Rows output) {
        last->set_epilogue(epilogue);
        const int64_t height = geometry.output[0];
        const Split split = choose_split(*last, stack.size() == 1, context.threads.size());
        const int64_t bands = geometry.batch * split.bands;
        const int threads = bands * split.column_parts > 1 ? context.threads.size() : 1;
        Workspace workspace;
        last->plan(ceil_div(height, split.bands), split.column_parts > 1 ? 1 : ceil_div(bands, threads), workspace);
        workspace.allocate(context, threads);
        for (int thread = 0; thread < threads; ++thread) last->reset(thread);
        context.threads.parallel_for(bands * split.column_parts, [&](int64_t task, int thread) {
          const int64_t part = task % split.column_parts;
          const int64_t index = task / split.column_parts % split.bands;
          const Band band{thread,
                          task / split.column_parts / split.bands,
                          split_point(height, split.bands, index),
                          split_point(height, split.bands, index + 1),
                          split_point(last->unit_count(), split.column_parts, part),
                          split_point(last->unit_count(), split.column_parts, part + 1)};
          last->produce(band, {output.from((band.image * height + band.first_row) * geometry.output[1]),
                               geometry.output[1] * output.stride});
        });
      });
}

void infer_layers(std::span<const LayerParameters> stack, ShapeContext& context) {
  Shape shape = context.shape(0).to_shape();
  for (const LayerParameters& layer : stack) {
    OVTRIM_CHECK(shape.back() == layer.input_channels, "its input has %ld channels, but its weights are for %d",
                 shape.back(), layer.input_channels);
    shape = Geometry(layer.window, shape, layer.output_channels).output_shape;
  }
  set_chained_shape(stack.back().chain, shape, context);
}

}  // namespace

void infer_layer(const LayerParameters& parameters, ShapeContext& context) { infer_layers({&parameters, 1}, context); }

void run_layer(const LayerParameters& parameters, const KernelContext& context, const Routines& routines) {
  run_layers({&parameters, 1}, context, routines);
}

void infer_stack(const StackParameters& parameters, ShapeContext& context) {
  infer_layers({parameters.layers.begin(), parameters.layers.end()}, context);
}

void run_stack(const StackParameters& parameters, const KernelContext& context, const Routines& routines) {
  run_layers({parameters.layers.begin(), parameters.layers.end()}, context, routines);
}

}  // namespace ovtrim::cpu
