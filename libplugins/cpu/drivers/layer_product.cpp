// Multiplies a chunk of a Layer's pixels by its weights, in blocks that suit the caches.
#include "libplugins/cpu/drivers/layer_state.h"

namespace ovtrim::cpu {
namespace {

constexpr int64_t kNoOffset = 0;

}  // namespace

void Layer::multiply_pixels(const Band& band, Product product, int64_t first_pixel, Rows target) {
  State& held = state(band.thread);
  if (decodes_once_ && !held.is_decoded) {
    routines_.decode({&parameters_.weights, weights_, parameters_.groups * group_panels_, 0, parameters_.weights.depth},
                     workspace_->at<float>(band.thread, decoded_at_));
    held.is_decoded = true;
  }
  const std::byte* left[kMaxChunkRows];
  const std::byte* const* pixels = product.left;
  const int64_t group_bytes = parameters_.input_channels / parameters_.groups * buffer_.pixels.column_bytes();
  const Product source = product;
  if (parameters_.method == Method::i16) {
    product.left = left;
    const int64_t words = round_up(parameters_.weights.depth, 16) + 16;
    auto* rows = workspace_->at<int16_t>(band.thread, prepared_at_);
    auto* scales = reinterpret_cast<float*>(rows + 2 * words * source.rows);
    const float norm = i16_norm_limit(run_count_ * run_words_);
    const bool is_fresh = held.prepared != first_pixel;
    held.prepared = first_pixel;
    held.has_unscaled_rows &= !is_fresh;
    for (int64_t row = 0; row < source.rows; ++row, rows += 2 * words) {
      left[row] = reinterpret_cast<const std::byte*>(rows);
      if (is_fresh) held.has_unscaled_rows |= std::isnan(scales[row] = routines_.quantize_row(source, row, norm, rows));
    }
    product = {.left = left,
               .rows = source.rows,
               .run_offsets = &kNoOffset,
               .run_words = parameters_.weights.depth,
               .row_scales = scales};
  }
  for (int64_t unit = band.first_unit; unit < band.end_unit; ++unit) {
    const int64_t group = unit / units_per_group_;
    const int64_t column = unit % units_per_group_ * unit_columns_;
    if (group > 0) {
      for (int64_t row = 0; row < product.rows; ++row) left[row] = pixels[row] + group * group_bytes;
      product.left = left;
    }
    const Block block{band.thread,
                      first_pixel,
                      group * group_panels_ + column / kPanelColumns,
                      group * group_columns_ + column,
                      std::min(unit_columns_, group_columns_ - column),
                      source};
    product.target = target.from(0, block.first_column);
    multiply_unit(block, product);
  }
}

void Layer::multiply_unit(const Block& block, Product product) {
  const WeightLayout& layout = parameters_.weights;
  const Product whole = product;
  const bool is_real = parameters_.method == Method::f32;
  const bool decodes = is_real && routines_.decode && !decodes_once_;
  const bool is_direct =
      epilogue_.links == epilogue_.end && block.columns % 8 == 0 && whole.target.kind == Rows::kReals;
  const int64_t panels = ceil_div(block.columns, kPanelColumns);
  const Rows sums =
      is_direct ? whole.target : Rows::of(workspace_->at<float>(block.thread, sums_at_), panels * kPanelColumns);
  auto* const decoded = workspace_->at<float>(block.thread, decoded_at_);
  const std::byte* stored = weights_ + block.first_panel * layout.panel_bytes;

  // Few rows cannot hide the cost of decoding into the second cache, so they take blocks that fit the first.
  const int64_t most_words = !decodes           ? (is_real ? 2 * kMaxDecodedDepth : layout.depth)
                             : whole.rows <= 64 ? 8192 / unit_columns_
                                                : kMaxDecodedDepth;
  const int64_t piece_words = round_up(ceil_div(whole.run_words, ceil_div(whole.run_words, most_words)), 2);
  const int64_t runs_at_once = std::max<int64_t>(most_words / whole.run_words, 1);
  const std::byte* upcoming = stored + panels * layout.panel_bytes;
  const int64_t upcoming_bytes = decodes_once_ ? 0 : panels * layout.panel_bytes;

  product.columns = round_up(block.columns, 8);
  for (int64_t depth = 0, block_words = 0; depth < layout.depth; depth += block_words) {
    const int64_t run = depth / whole.run_words;
    const int64_t word = depth % whole.run_words;
    const int64_t piece_offset = whole.run_offsets[run] + word * kWordBytes;
    product.run_offsets = word ? &piece_offset : whole.run_offsets + run;
    product.run_count = std::min(runs_at_once, whole.run_count - run);
    product.run_words = std::min(piece_words, whole.run_words - word);
    block_words = product.run_count * product.run_words;
    if (decodes) {
      routines_.decode({&layout, stored, panels, depth, block_words}, decoded);
      product.panel_stride = block_words * kPanelRowBytes;
      product.weights = reinterpret_cast<const std::byte*>(decoded);
    } else {
      product.panel_stride = layout.depth * kPanelRowBytes;
      product.weights = (decodes_once_ ? reinterpret_cast<const std::byte*>(decoded) : weights_) +
                        block.first_panel * product.panel_stride + depth * kPanelRowBytes;
    }
    const bool is_last = depth + block_words == layout.depth;
    if (is_last) product.low = head_.low, product.high = head_.high;

    for (int64_t row = 0; row < whole.rows; row += product.rows) {
      // The chain follows while the sums are in the first cache.
      constexpr int64_t kRowsAtOnce = 48;
      product.rows = is_direct || !is_last || whole.rows - row < kRowsAtOnce * 3 / 2 ? whole.rows - row : kRowsAtOnce;
      product.left = whole.left + row;
      product.target = is_direct || depth > 0 ? sums.from(row) : sums;
      product.start = depth > 0 ? product.target : Rows::of(bias_ + block.first_column, 0);
      if (is_last && head_.addend.data) product.addend = head_.addend.from(block.first_pixel + row, block.first_column);
      if (whole.row_scales) product.row_scales = whole.row_scales + row;
      product.upcoming = upcoming;
      upcoming += product.upcoming_bytes = upcoming_bytes * product.rows * block_words / (whole.rows * layout.depth);
      routines_.multiply(product);
      if (state(block.thread).has_unscaled_rows) multiply_unscaled_rows(block, row, product);
      if (is_direct || !is_last) continue;
      routines_.finish(epilogue_, {product.target, whole.target.from(row), product.rows, block.columns,
                                   block.first_pixel + row, block.first_column});
    }
  }
}

// Rows with infinities, NaN or extreme sizes have no i16 form, and take this slow way.
void Layer::multiply_unscaled_rows(const Block& block, int64_t first, const Product& product) const {
  const Product& source = block.source;
  for (int64_t row = 0; row < product.rows; ++row) {
    for (int64_t column = 0; std::isnan(product.row_scales[row]) && column < block.columns; ++column) {
      const auto* weights =
          reinterpret_cast<const int16_t*>(product.weights + column / kPanelColumns * product.panel_stride);
      double sum = 0;
      for (int64_t i = 0; i < source.run_count * source.run_words; ++i) {
        const std::byte* run = source.left[first + row] + source.run_offsets[i / source.run_words];
        sum += static_cast<double>(reinterpret_cast<const float*>(run)[i % source.run_words]) *
               weights[(i / 2 * kPanelColumns + column % kPanelColumns) * 2 + i % 2];
      }
      *product.target.reals(row, column) = static_cast<float>(sum);
    }
  }
}

}  // namespace ovtrim::cpu
