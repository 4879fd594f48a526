// Multiplies a chunk of a Layer's pixels by its weights, in blocks that suit the caches.
#include <utility>

#include "libcore/base/isa.h"
#include "libplugins/cpu/drivers/layer_state.h"

namespace ovtrim::cpu {

void Layer::for_units(const Band& band, int64_t first_pixel, const Product& source,
                      FunctionRef<void(const Block&)> body) const {
  for (int64_t unit = band.first_unit; unit < band.end_unit; ++unit) {
    const int64_t group = unit / units_per_group_;
    const int64_t column = unit % units_per_group_ * unit_columns_;
    const int64_t first_column = group * group_columns_ + column;
    body({band.thread, first_pixel, group, group * group_panels_ + column / kPanelColumns, first_column,
          std::min(unit_columns_, group_columns_ - column), source.target.from(0, first_column)});
  }
}

void Layer::multiply_plainly(const Band& band, const Product& source, int64_t first_pixel) {
  if (decodes_once_ && !std::exchange(state(band.thread).is_decoded, true)) {
    routines_.decode({&parameters_.weights, weights_, parameters_.groups * group_panels_, 0, parameters_.weights.depth},
                     workspace_->at<float>(band.thread, decoded_at_));
  }
  const int64_t group_bytes = parameters_.input_channels / parameters_.groups * buffer_.pixels.column_bytes();
  for_units(band, first_pixel, source,
            [&](const Block& block) { multiply_unit(block, source, block.group * group_bytes); });
}

// Narrows the product to the block of its depth that starts at `depth`: a segment, some runs, or a piece of one.
void Layer::choose_depth(const Block& block, const Product& whole, int64_t left_offset, int64_t depth,
                         int64_t most_words, Product& product) const {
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
  for (int64_t i = 0; i < product.run_count; ++i)
    offsets[i] = left_offset + whole.run_offsets[run + i] + word * kWordBytes;
  product.run_offsets = offsets;
}

void Layer::set_fetched(const Block& block, Rows target, int64_t row, Product& product) const {
  const Rows& operand = whole_epilogue_.operands[0];
  const bool fetches_operand = is_far_ && operand.data && operand.kind == Rows::kReals;
  if (target.kind != Rows::kReals || !(fetches_operand || (is_far_ && !has_downstream_))) return;
  product.to_write = target.from(row);
  product.to_read = fetches_operand ? operand.from(block.first_pixel + row, block.first_column) : Rows{target.data};
}

void Layer::multiply_unit(const Block& block, Product product, int64_t left_offset) {
  product.target = block.target;
  const WeightLayout& layout = parameters_.weights;
  const Product whole = product;
  const bool is_real = parameters_.method == Method::f32;
  // Either way gives the same bits.
  const bool reads_halves = routines_.multiply_halves && !decodes_once_ &&
                            round_up(block.columns, 8) % kPanelColumns == 0 &&
                            (whole.rows <= 12 || widens_f16_for_free());
  const bool decodes = is_real && routines_.decode && !decodes_once_ && !reads_halves;
  const bool is_int8 = parameters_.method == Method::int8;
  const bool is_direct =
      epilogue_.links == epilogue_.end && block.columns % 8 == 0 && (is_int8 || whole.target.kind == Rows::kReals);
  const int64_t panels = ceil_div(block.columns, kPanelColumns);
  const Rows sums = is_direct && !is_int8
                        ? whole.target
                        : Rows::of(workspace_->at<float>(block.thread, sums_at_), panels * kPanelColumns);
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
  product.constants = epilogue_.constants;
  product.first_column = block.first_column;
  product.scratch = reinterpret_cast<std::byte*>(decoded);
  if (bias_ && !is_int8) product.start = Rows::of(bias_ + block.first_column, 0);
  if (column_scales_) product.column_scales = column_scales_ + block.first_column;
  for (int64_t depth = 0, block_words = 0; depth < layout.depth; depth += block_words) {
    choose_depth(block, whole, left_offset, depth, most_words, product);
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
    if (is_last) product.links = head_.links;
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
      if (is_direct && is_last) product.target = whole.target.from(row);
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

}  // namespace ovtrim::cpu
