// Gathers rows of an embedding that is packed as a MatMul's weights, so that a tied one is stored once.
#include "libplugins/cpu/drivers/drivers.h"

namespace ovtrim::cpu {

void infer_lookup(const LookupParameters& parameters, ShapeContext& context) {
  PartialShape shape = context.shape(0);
  shape.push_back(parameters.weights.depth);
  context.set_shape(0, shape);
}

void run_lookup(const LookupParameters& parameters, const KernelContext& context, const Routines& routines) {
  const Tensor& indices = context.input(0);
  const int64_t depth = parameters.weights.depth;
  context.parallel_ranges(indices.size(), depth * 4, [&](int64_t first, int64_t end) {
    constexpr int64_t kAtOnce = 128;
    alignas(kAlignment) float decoded[kAtOnce * kPanelColumns];
    for (int64_t i = first; i < end; ++i) {
      float* target = context.output(0).as<float>() + i * depth;
      const int64_t given = indices.integer(i);
      const int64_t index = given < 0 ? given + parameters.rows : given;
      if (index < 0 || index >= parameters.rows) {
        std::fill_n(target, depth, 0.0F);  // as Gather specifies
        continue;
      }
      const std::byte* panel = context.input(1).raw() + index / kPanelColumns * parameters.weights.panel_bytes;
      for (int64_t row = 0; row < depth; row += kAtOnce) {
        const int64_t count = std::min(kAtOnce, depth - row);
        if (routines.decode) routines.decode({&parameters.weights, panel, 1, row, count}, decoded);
        const float* source = routines.decode ? decoded : reinterpret_cast<const float*>(panel) + row * kPanelColumns;
        for (int64_t j = 0; j < count; ++j) target[row + j] = source[j * kPanelColumns + index % kPanelColumns];
      }
    }
  });
}

}  // namespace ovtrim::cpu
