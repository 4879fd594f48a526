// The other ways to compute a Layer's pixels. Only the families that use one name it.
#include <numeric>

#include "libcore/base/convert.h"
#include "libplugins/cpu/drivers/layer_state.h"

namespace ovtrim::cpu {
namespace {

bool has_nan(const float* values, int64_t count) {
  using Four [[gnu::vector_size(16), gnu::aligned(4), gnu::may_alias]] = float;
  Four sums{};
  for (; count >= 4; count -= 4, values += 4) sums += *reinterpret_cast<const Four*>(values);
  return std::isnan(std::accumulate(values, values + count, sums[0] + sums[1] + (sums[2] + sums[3])));
}

}  // namespace

void Layer::multiply_skipping_zeros(const Band& band, const Product& source, int64_t first_pixel) {
  SparseRows sparse{};
  const bool is_sparse = compact_rows(band, first_pixel, source, sparse);
  for_units(band, first_pixel, source, [&](const Block& block) {
    is_sparse&& block.columns == unit_columns_ ? multiply_unit_sparsely(block, source, sparse)
                                               : multiply_unit(block, source);
  });
}

void Layer::multiply_in_i16(const Band& band, const Product& source, int64_t first_pixel) {
  const int64_t words = round_up(parameters_.weights.depth, kPanelColumns) + kPanelColumns;
  auto* rows = workspace_->at<int16_t>(band.thread, prepared_at_);
  auto* scales = reinterpret_cast<float*>(rows + 2 * words * source.rows);
  const float norm = i16_norm_limit(run_count_ * run_words_);
  State& held = state(band.thread);
  const bool is_fresh = held.prepared != first_pixel;
  held.prepared = first_pixel;
  const std::byte* left[kMaxChunkRows];
  for (int64_t row = 0; row < source.rows; ++row, rows += 2 * words) {
    left[row] = reinterpret_cast<const std::byte*>(rows);
    if (is_fresh)
      scales[row] = routines_.quantize_row({source.left[row], source.run_offsets, run_count_, run_words_}, norm, rows) /
                    kI16ColumnScale;
  }
  const int64_t offset = 0;
  const Product rounded{.left = left,
                        .rows = source.rows,
                        .run_offsets = &offset,
                        .run_words = parameters_.weights.depth,
                        .row_scales = scales};
  const bool has_unscaled_rows = has_nan(scales, source.rows);
  for_units(band, first_pixel, source, [&](const Block& block) {
    multiply_unit(block, rounded);
    for (int64_t row = 0; has_unscaled_rows && row < source.rows; ++row) {
      if (std::isnan(scales[row])) multiply_row_exactly(block, source, row);
    }
  });
}

void Layer::multiply_with_gaps(const Band& band, const Product& source, int64_t first_pixel) {
  multiply_plainly(band, source, first_pixel);
  for_units(band, first_pixel, source, [&](const Block& block) {
    const std::byte* sums = block.target.data;
    for (int64_t row = 0; row < source.rows; ++row, sums += block.target.stride) {
      if (has_nan(reinterpret_cast<const float*>(sums), block.columns)) multiply_row_exactly(block, source, row);
    }
  });
}

void Layer::slide_window(const Band& band, const Image& input, const Image& target) const {
  const Window& window = parameters_.window;
  const auto axis = [&](int index, int64_t step, int64_t first, int64_t outputs) {
    const int64_t begin = geometry_.pads_begin[index] - first * window.strides[index];
    return DepthwiseBand::Axis{step,
                               begin,
                               begin + geometry_.input[index],
                               outputs,
                               window.kernel[index],
                               window.strides[index],
                               window.dilations[index]};
  };
  DepthwiseBand whole{input.pixels.at(-geometry_.pads_begin[1]),
                      axis(0, input.row_step, band.first_row, band.end_row - band.first_row),
                      axis(1, input.pixels.stride, 0, geometry_.output[1]),
                      parameters_.takes_maximum ? nullptr : reinterpret_cast<const float*>(weights_),
                      bias_,
                      parameters_.output_channels,
                      target,
                      (band.image * geometry_.output[0] + band.first_row) * geometry_.output[1]};
  // The loop works on neighbouring pixels of a row, so the column of a 1-D convolution is laid on its side.
  if (window.rank < 2) std::swap(whole.down, whole.across);
  routines_.depthwise(whole_epilogue_, whole);
}

// Gives false, and lists nothing, if a sample shows too few zeros.
bool Layer::compact_rows(const Band& band, int64_t first_pixel, const Product& product, SparseRows& rows) {
  const int64_t room = product.rows * parameters_.weights.depth + kPanelColumns;
  rows.values = workspace_->at<float>(band.thread, prepared_at_);
  rows.offsets = reinterpret_cast<int32_t*>(rows.values + room);
  rows.starts = rows.offsets + room;
  rows.block_words = SparseRows::kBlockItems / unit_columns_;
  State& held = state(band.thread);
  if (held.prepared == first_pixel) return held.is_sparse;
  held.prepared = first_pixel;

  constexpr int kSamples = 256;
  int zeros = 0;
  for (uint32_t i = 0, random = 0; i < kSamples; ++i) {
    const auto pick = [&](int64_t count) { return (random = random * 1664525 + 1013904223) * count >> 32; };
    const std::byte* row = product.left[pick(product.rows)];
    const std::byte* run = row + product.run_offsets[pick(product.run_count)];
    zeros += reinterpret_cast<const float*>(run)[pick(product.run_words)] == 0;
  }
  held.is_sparse = zeros > kSamples * 2 / 5;
  if (held.is_sparse) routines_.compact(product, rows);
  return held.is_sparse;
}

void Layer::multiply_unit_sparsely(const Block& block, Product product, const SparseRows& rows) {
  const WeightLayout& layout = parameters_.weights;
  const int64_t panels = unit_columns_ / kPanelColumns;
  const std::byte* stored = weights_ + block.first_panel * layout.panel_bytes;
  auto* const decoded = workspace_->at<float>(block.thread, decoded_at_);
  const Rows target = block.target;
  product.weights = reinterpret_cast<const std::byte*>(decoded);
  product.target = Rows::of(workspace_->at<float>(block.thread, sums_at_), unit_columns_);
  product.start = Rows::of(bias_ + block.first_column, 0);
  product.upcoming = stored + panels * layout.panel_bytes;
  for (int64_t depth = 0, index = 0, words = 0; depth < layout.depth; depth += words) {
    words = std::min(rows.block_words, run_words_ - depth % run_words_);
    for (int64_t panel = 0; panel < panels; ++panel) {
      routines_.decode({&layout, stored + panel * layout.panel_bytes, 1, depth, words},
                       decoded + panel * SparseRows::panel_items(unit_columns_));
    }
    product.upcoming_bytes = panels * layout.panel_bytes * words / layout.depth;
    if (depth + words == layout.depth) set_fetched(block, target, 0, product);
    routines_.multiply_sparse(product, rows, index++);
    product.upcoming += product.upcoming_bytes;
    product.start = product.target;
  }
  routines_.finish(whole_epilogue_,
                   {product.target, target, product.rows, block.columns, block.first_pixel, block.first_column});
}

float Layer::weight_at(int64_t row, int64_t column) const {
  const WeightLayout& layout = parameters_.weights;
  const std::byte* panel = weights_ + column / kPanelColumns * layout.panel_bytes;
  column %= kPanelColumns;
  const int64_t word = row / 2 * kPanelColumns + column;
  if (parameters_.method == Method::i16) return reinterpret_cast<const int16_t*>(panel)[word * 2 + row % 2];
  if (routines_.decode) return f16_to_f32(reinterpret_cast<const uint16_t*>(panel)[row * kPanelColumns + column]);
  return reinterpret_cast<const float*>(panel)[row * kPanelColumns + column];
}

// The slow way, for a row whose infinities or extreme sizes have no i16 form, or have met a gap.
void Layer::multiply_row_exactly(const Block& block, const Product& source, int64_t row) const {
  auto* sums = workspace_->at<float>(block.thread, sums_at_);
  for (int64_t column = 0; column < block.columns; ++column) {
    double sum = parameters_.method == Method::i16 ? 0 : bias_[block.first_column + column];
    for (int64_t run = 0; run < run_count_; ++run) {
      const auto* items = reinterpret_cast<const float*>(source.left[row] + source.run_offsets[run]);
      for (int64_t i = 0; i < run_words_; ++i) {
        const double weight = weight_at(run * run_words_ + i, block.first_column + column);
        if (weight != 0 || !std::signbit(weight)) sum += items[i] * weight;
      }
    }
    sums[column] = static_cast<float>(parameters_.method == Method::i16 ? sum / kI16ColumnScale : sum);
  }
  routines_.finish(whole_epilogue_, {Rows::of(sums, 0), block.target.from(row), 1, block.columns,
                                     block.first_pixel + row, block.first_column});
}

}  // namespace ovtrim::cpu
