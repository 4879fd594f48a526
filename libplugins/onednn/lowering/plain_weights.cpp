#include "libplugins/onednn/lowering/plain_weights.h"

#include <cmath>

namespace ovtrim::onednn {
namespace {

std::optional<uint8_t> zero_level_of(const WindowAttributes& window, const cpu::Affine& levels) {
  const auto is_positive = [](int64_t pad) { return pad > 0; };
  const bool is_padded = window.auto_pad != AutoPad::explicit_pads ||
                         std::ranges::any_of(window.pads_begin, is_positive) ||
                         std::ranges::any_of(window.pads_end, is_positive);
  if (!is_padded) return 0;
  const float level = -levels.shift[0] / levels.scale[0];
  const float nearest = std::clamp(std::rint(level), 0.0F, 255.0F);
  return std::fabs(level - nearest) < 1e-4F ? std::optional(static_cast<uint8_t>(nearest)) : std::nullopt;
}

}  // namespace

int64_t output_channels_of(const LayerParameters& layer, const Shape& weights) {
  if (layer.operation == Operation::matmul) return weights[!layer.swaps_weights];
  return weights[0] * weights[1 + layer.swaps_weights];
}

Constant real_weights(const cpu::Weights& weights, const Shape& shape, Arithmetic arithmetic) {
  const std::vector<float> values = weights.reals();
  Constant wide = Constant::of(shape, values);
  if (arithmetic == Arithmetic::bf16) return wide.converted(ElementType::bf16);
  Constant narrow = wide.converted(ElementType::f16);
  return narrow.floats() == values ? narrow : wide;
}

std::optional<IntegerWeights> integer_weights(const cpu::Weights& weights, const Shape& shape,
                                              const LayerParameters& layer, const cpu::Affine& levels) {
  if (layer.operation == Operation::deconvolution || levels.scale.size() > 1 || levels.shift.size() > 1)
    return std::nullopt;
  const int64_t columns = output_channels_of(layer, shape);
  const int64_t depth = element_count(shape) / columns;
  const bool is_depth_major = layer.operation == Operation::matmul && !layer.swaps_weights;
  cpu::MatrixMap map;
  map.add_rows(0, depth, is_depth_major ? columns : 1);
  map.add_columns(0, columns, is_depth_major ? 1 : depth);
  const std::optional<uint8_t> zero = zero_level_of(layer.attributes.window, levels);
  const std::optional<cpu::PackedWeights> packed = zero ? weights.pack_int8(map) : std::nullopt;
  if (!packed) return std::nullopt;

  const std::vector<float> values = weights.reals();
  std::vector<int8_t> codes(values.size());
  cpu::Affine epilogue{cpu::Columns(columns), cpu::Columns(columns)};
  const double shift = levels.shift[0] + double{levels.scale[0]} * *zero;
  for (int64_t column = 0; column < columns; ++column) {
    const float scale = packed->scales[column];
    if (!std::isnormal(scale) && scale != 0) return std::nullopt;
    for (const int64_t row : map.rows) {
      const int64_t element = map.columns[column] + row;
      codes[element] = static_cast<int8_t>(scale == 0 ? 0 : std::lrint(values[element] / scale));
    }
    epilogue.scale[column] = scale * levels.scale[0];
    epilogue.shift[column] = static_cast<float>(shift * scale * packed->sums[column]);
  }
  const SharedBytes bytes = SharedBytes::copy_of(codes.data(), std::ssize(codes));
  return IntegerWeights{{ElementType::i8, shape, bytes}, *zero, std::move(epilogue)};
}

}  // namespace ovtrim::onednn
