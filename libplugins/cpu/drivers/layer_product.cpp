// Multiplies a chunk of a Layer's pixels by its weights, in blocks that suit the caches.
#include <numeric>

#include "libcore/base/convert.h"
#include "libcore/base/isa.h"
#include "libplugins/cpu/drivers/layer_state.h"

namespace ovtrim::cpu {
namespace {

constexpr int64_t kNoOffset = 0;

bool has_nan(const float* values, int64_t count) {
  using Four [[gnu::vector_size(16), gnu::aligned(4), gnu::may_alias]] = float;
  Four sums{};
  for (; count >= 4; count -= 4, values += 4) sums += *reinterpret_cast<const Four*>(values);
  return std::isnan(std::accumulate(values, values + count, sums[0] + sums[1] + (sums[2] + sums[3])));
}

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
      if (is_fresh)
        held.has_unscaled_rows |=
            std::isnan(scales[row] = routines_.quantize_row(
                           {source.left[row], source.run_offsets, run_count_, run_words_}, norm, rows));
    }
    product = {.left = left,
               .rows = source.rows,
               .run_offsets = &kNoOffset,
               .run_words = parameters_.weights.depth,
               .row_scales = scales};
  }
  SparseRows sparse{};
  const bool is_sparse = skips_zeros() && compact_rows(band, first_pixel, product, sparse);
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
    is_sparse&& block.columns == unit_columns_ ? multiply_unit_sparsely(block, product, sparse)
                                               : multiply_unit(block, product);
    for (int64_t row = 0; (held.has_unscaled_rows || parameters_.has_gaps) && row < product.rows; ++row) {
      const bool is_spoilt = parameters_.has_gaps ? has_nan(product.target.reals(row), block.columns)
                                                  : std::isnan(product.row_scales[row]);
      if (is_spoilt) multiply_row_exactly(block, row, product.target);
    }
  }
}

// Narrows the product to the block of its depth that starts at `depth`: a segment, some runs, or a piece of one.
void Layer::choose_depth(const Block& block, const Product& whole, int64_t depth, int64_t most_words,
                         Product& product) const {
  const int64_t run = parameters_.segments.empty() ? depth / whole.run_words : 0;
  const int64_t word = parameters_.segments.empty() ? depth % whole.run_words : depth / whole.run_count;
  const int64_t piece_words = round_up(ceil_div(whole.run_words, ceil_div(whole.run_words, most_words)), 2);
  product.run_count = std::min(std::max<int64_t>(most_words / whole.run_words, 1), whole.run_count - run);
  product.run_words = std::min(piece_words, whole.run_words - word);
  for (const Segment& segment : parameters_.segments) {
    product.run_words = segment.end / kWordBytes - word;
    product.scale = segment.scale;
    if (product.run_words > 0) break;
  }
  int64_t* offsets = workspace_->at<int64_t>(block.thread, offsets_at_) + run_count_;
  for (int64_t i = 0; i < product.run_count; ++i) offsets[i] = whole.run_offsets[run + i] + word * kWordBytes;
  product.run_offsets = offsets;
}

void Layer::set_fetched(const Block& block, Rows target, int64_t row, Product& product) const {
  const Rows& operand = whole_epilogue_.operands[0];
  const bool fetches_operand = is_far_ && operand.data && operand.kind == Rows::kReals;
  if (target.kind != Rows::kReals || !(fetches_operand || (is_far_ && !has_downstream_))) return;
  product.to_write = target.from(row);
  product.to_read = fetches_operand ? operand.from(block.first_pixel + row, block.first_column) : Rows{target.data};
}

void Layer::multiply_unit(const Block& block, Product product) {
  const WeightLayout& layout = parameters_.weights;
  const Product whole = product;
  const bool is_real = parameters_.method == Method::f32;
  // Either way gives the same bits.
  const bool reads_halves = routines_.multiply_halves && !decodes_once_ && (whole.rows <= 12 || widens_f16_for_free());
  const bool decodes = is_real && routines_.decode && !decodes_once_ && !reads_halves;
  const bool is_direct = parameters_.method != Method::int8 && epilogue_.links == epilogue_.end &&
                         block.columns % 8 == 0 && whole.target.kind == Rows::kReals;
  const int64_t panels = ceil_div(block.columns, kPanelColumns);
  const Rows sums =
      is_direct ? whole.target : Rows::of(workspace_->at<float>(block.thread, sums_at_), panels * kPanelColumns);
  auto* const decoded = workspace_->at<float>(block.thread, decoded_at_);
  const std::byte* stored = weights_ + block.first_panel * layout.panel_bytes;

  // Few rows cannot hide the cost of decoding into the second cache, so they take blocks that fit the first.
  const int64_t most_words = !decodes           ? (is_real ? 4 * kMaxDecodedDepth : layout.depth)
                             : whole.rows <= 64 ? SparseRows::kBlockItems / unit_columns_
                                                : kMaxDecodedDepth;
  // The next weights or, if they are small enough to stay in the cache, this unit's share of the next input.
  const bool fetches_input = whole.upcoming && !has_large_weights();
  const int64_t upcoming_bytes = fetches_input   ? whole.upcoming_bytes / unit_count()
                                 : decodes_once_ ? 0
                                                 : panels * layout.panel_bytes;
  const std::byte* upcoming =
      fetches_input ? whole.upcoming + block.first_column / unit_columns_ * upcoming_bytes : stored + upcoming_bytes;

  product.columns = round_up(block.columns, 8);
  if (bias_ && parameters_.method != Method::int8) product.start = Rows::of(bias_ + block.first_column, 0);
  if (column_scales_) product.column_scales = column_scales_ + block.first_column;
  for (int64_t depth = 0, block_words = 0; depth < layout.depth; depth += block_words) {
    choose_depth(block, whole, depth, most_words, product);
    block_words = product.run_count * product.run_words;
    if (decodes) {
      routines_.decode({&layout, stored, panels, depth, block_words}, decoded);
      product.panel_stride = block_words * kPanelRowBytes;
      product.weights = reinterpret_cast<const std::byte*>(decoded);
    } else {
      const int64_t row_bytes = reads_halves ? kPanelRowBytes / 2 : kPanelRowBytes;
      product.panel_stride = layout.depth * row_bytes;
      product.weights = (decodes_once_ ? reinterpret_cast<const std::byte*>(decoded) : weights_) +
                        block.first_panel * product.panel_stride + depth * row_bytes;
    }
    const bool is_last = depth + block_words == layout.depth;
    if (const Link* activation = head_.activation; is_last && activation) {
      product.clamps = activation->kind == Link::kClamp;
      product.low = epilogue_.constants[activation->a];
      product.high = epilogue_.constants[activation->b];
      if (!product.clamps) product.slopes = epilogue_.constants + activation->a + block.first_column;
    }

    for (int64_t row = 0; row < whole.rows; row += product.rows) {
      // The chain follows while the sums are in the first cache.
      constexpr int64_t kRowsAtOnce = 48;
      constexpr int64_t kRowsAhead = 24;
      product.rows = is_direct || !is_last || whole.rows - row < kRowsAtOnce * 3 / 2 ? whole.rows - row : kRowsAtOnce;
      product.left = whole.left + row;
      product.target = is_direct || depth > 0 ? sums.from(row) : sums;
      if (depth > 0) product.start = product.target;
      if (is_last && head_.addend.data) product.addend = head_.addend.from(block.first_pixel + row, block.first_column);
      if (is_last) set_fetched(block, whole.target, row + (is_direct ? kRowsAhead : 0), product);
      if (whole.row_scales) product.row_scales = whole.row_scales + row;
      product.upcoming = upcoming;
      upcoming += product.upcoming_bytes = upcoming_bytes * product.rows * block_words / (whole.rows * layout.depth);
      (!is_real ? routines_.multiply_integers : reads_halves ? routines_.multiply_halves : routines_.multiply)(product);
      if (is_direct || !is_last) continue;
      routines_.finish(epilogue_, {product.target, whole.target.from(row), product.rows, block.columns,
                                   block.first_pixel + row, block.first_column});
    }
  }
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
  const Rows target = product.target;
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
  if (parameters_.method == Method::i16)
    return reinterpret_cast<const int16_t*>(panel)[(row / 2 * kPanelColumns + column) * 2 + row % 2];
  if (routines_.decode) return f16_to_f32(reinterpret_cast<const uint16_t*>(panel)[row * kPanelColumns + column]);
  return reinterpret_cast<const float*>(panel)[row * kPanelColumns + column];
}

// The slow way, for a row whose infinities or extreme sizes have no i16 form, or have met a gap.
void Layer::multiply_row_exactly(const Block& block, int64_t row, Rows target) const {
  const Product& source = block.source;
  auto* sums = workspace_->at<float>(block.thread, sums_at_);
  for (int64_t column = 0; column < block.columns; ++column) {
    double sum = parameters_.has_gaps ? bias_[block.first_column + column] : 0;
    for (int64_t run = 0; run < run_count_; ++run) {
      const auto* items = reinterpret_cast<const float*>(source.left[row] + source.run_offsets[run]);
      for (int64_t i = 0; i < run_words_; ++i) {
        const double weight = weight_at(run * run_words_ + i, block.first_column + column);
        if (weight != 0 || !std::signbit(weight)) sum += items[i] * weight;
      }
    }
    sums[column] = static_cast<float>(sum);
  }
  routines_.finish(whole_epilogue_, {Rows::of(sums, 0), target.from(row), 1, block.columns, block.first_pixel + row,
                                     block.first_column});
}

}  // namespace ovtrim::cpu
