// A Layer's memory, and how its input reaches it. layer_product.cpp multiplies.
#include <cstring>

#include "libplugins/cpu/drivers/layer_state.h"

namespace ovtrim::cpu {

Layer::Layer(const LayerParameters& parameters, const Shape& input_shape, Layer* upstream, const KernelContext& context,
             const Routines& routines)
    : parameters_(parameters),
      routines_(routines),
      upstream_(upstream),
      geometry_(parameters.window, input_shape, parameters.output_channels),
      input_(rows_of(context.input(0))),
      weights_(context.input(parameters.weights_input).raw()),
      group_columns_(parameters.output_channels / parameters.groups),
      group_panels_(ceil_div(group_columns_, kPanelColumns)) {
  const Window& window = parameters.window;
  const bool is_depthwise = parameters.method == Method::depthwise;
  const int64_t channels = parameters.input_channels;
  buffer_.pixels.kind = parameters.method == Method::int8 ? Rows::kLevels : Rows::kReals;
  const int64_t item_bytes = buffer_.pixels.column_bytes();
  buffer_.pixels.stride = item_bytes * (is_depthwise ? round_up(channels, channels > 8 ? kPanelColumns : 8) : channels);
  const int64_t padded_width =
      std::max(span_of(window, 1, geometry_.output[1]), geometry_.pads_begin[1] + geometry_.input[1]);
  buffer_.row_step = (is_depthwise ? geometry_.input[1] : padded_width) * buffer_.pixels.stride;

  const int64_t joined_taps = parameters.joins_taps ? window.kernel[window.rank == 2] : 1;
  const int64_t run_bytes = joined_taps * channels / parameters.groups * item_bytes;
  run_count_ = window.taps() / joined_taps;
  run_words_ = ceil_div(run_bytes, kWordBytes);
  if (is_depthwise) {
    is_buffered_ = upstream || input_.kind != Rows::kReals || channels % kPanelColumns;
  } else {
    is_buffered_ = upstream || run_bytes % kWordBytes || (joined_taps > 1 && input_.stride != buffer_.pixels.stride);
    for (int axis = 0; axis < 2; ++axis) is_buffered_ |= geometry_.pads_begin[axis] || geometry_.pads_end[axis];
  }

  // A single row needs more columns to keep the multipliers busy.
  unit_columns_ = is_depthwise                                     ? group_panels_ * kPanelColumns
                  : geometry_.output[0] * geometry_.output[1] == 1 ? 128
                                                                   : 64;
  if (skips_zeros()) unit_columns_ = routines.sparse_columns;
  units_per_group_ = ceil_div(group_columns_, unit_columns_);
  is_far_ = context.threads.size() > 1 || element_count(geometry_.output_shape) * kWordBytes > kCachedBytes;
  if (upstream) upstream->has_downstream_ = true;
  set_epilogue(bind_chain(parameters.chain, context));
}

void Layer::set_epilogue(const Epilogue& epilogue) {
  whole_epilogue_ = epilogue_ = epilogue;
  head_ = {};
  column_scales_ = nullptr;
  bias_ = epilogue.constants + parameters_.bias;
  if (parameters_.method == Method::i16) {
    bias_ = nullptr;
    if (epilogue_.links == epilogue_.end || epilogue_.links->kind != Link::kAffine || !epilogue_.links->per_column)
      return;
    column_scales_ = epilogue.constants + epilogue_.links->a;
    bias_ = epilogue.constants + epilogue_.links++->b;
  }
  head_ = (parameters_.method == Method::int8 ? take_int8_head : take_head)(epilogue_, group_columns_ % 8 == 0);
}

int64_t Layer::buffered_bytes_per_row() const {
  return parameters_.window.strides[0] *
         ((is_buffered_ ? buffer_.row_step : 0) + (upstream_ ? upstream_->buffered_bytes_per_row() : 0));
}

int64_t Layer::multiplications_per_row() const {
  const int64_t depth = parameters_.method == Method::depthwise ? 2 * run_count_ : run_count_ * run_words_;
  return geometry_.output[1] * parameters_.groups * group_panels_ * kPanelColumns * depth +
         (upstream_ ? parameters_.window.strides[0] * upstream_->multiplications_per_row() : 0);
}

bool Layer::has_large_weights() const {
  constexpr int64_t kFitsBesideABand = 256 << 10;
  return parameters_.method != Method::depthwise &&
         parameters_.groups * group_panels_ * parameters_.weights.depth * kPanelRowBytes > kFitsBesideABand;
}

void Layer::plan(int64_t rows, int64_t bands, Workspace& workspace) {
  const Window& window = parameters_.window;
  const int64_t input_rows = span_of(window, 0, rows);
  if (upstream_) upstream_->plan(input_rows, bands, workspace);
  workspace_ = &workspace;
  state_at_ = workspace.add(sizeof(State));
  offsets_at_ = workspace.add(2 * run_count_ * static_cast<int64_t>(sizeof(int64_t)));
  if (is_buffered_) buffer_at_ = workspace.add(input_rows * buffer_.row_step + kPanelRowBytes);

  const int64_t pixels = rows * geometry_.output[1];
  const int64_t chunk = std::min(pixels, kMaxChunkRows);
  if (parameters_.method == Method::depthwise) return;
  sums_at_ = workspace.add((chunk * unit_columns_ + kPanelColumns) * kWordBytes);
  const int64_t depth = parameters_.weights.depth;
  if (parameters_.method == Method::i16) prepared_at_ = workspace.add(chunk * (round_up(depth, 16) + 32) * kWordBytes);
  if (parameters_.method == Method::int8) decoded_at_ = workspace.add(depth * kScratchBytesPerWord);
  if (skips_zeros())
    prepared_at_ =
        workspace.add((chunk * (depth + run_count_ + depth / kPanelColumns / 2) + 2 * kPanelColumns) * 2 * kWordBytes);
  if (parameters_.method != Method::f32 || !routines_.decode) return;
  decodes_once_ = !skips_zeros() && !has_large_weights() && (bands > 1 || pixels > chunk || upstream_);
  decoded_at_ = workspace.add(decodes_once_ ? parameters_.groups * group_panels_ * depth * kPanelRowBytes
                                            : std::max(std::min(depth, kMaxDecodedDepth) * unit_columns_ * kWordBytes,
                                                       2 * SparseRows::kBlockItems * kWordBytes));
}

void Layer::reset(int thread) {
  if (upstream_) upstream_->reset(thread);
  state(thread) = {};
  const Window& window = parameters_.window;
  const int64_t pixel = is_buffered_ ? buffer_.pixels.stride : input_.stride;
  const int64_t row = is_buffered_ ? buffer_.row_step : geometry_.input[1] * pixel;
  const int64_t runs_per_row = parameters_.joins_taps ? 1 : window.kernel[1];
  auto* offsets = workspace_->at<int64_t>(thread, offsets_at_);
  for (int64_t run = 0; run < run_count_; ++run) {
    offsets[run] = run / runs_per_row * window.dilations[0] * row + run % runs_per_row * window.dilations[1] * pixel;
  }
}

// Brings input rows [first, end), which exist, into the buffer.
void Layer::fill(const Band& band, int64_t first, int64_t end, const Image& target) {
  if (upstream_) return upstream_->produce({band.thread, band.image, first, end, 0, upstream_->unit_count()}, target);
  const bool dequantizes = input_.kind != target.pixels.kind;
  const Epilogue copy{&parameters_.dequantize, &parameters_.dequantize + dequantizes, epilogue_.constants};
  // Without side padding, all the rows are one.
  const bool is_gapless = target.row_step == geometry_.input[1] * target.pixels.stride;
  const int64_t pixels = geometry_.input[1] * (is_gapless ? end - first : 1);
  for (int64_t y = first; y < (is_gapless ? first + 1 : end); ++y) {
    const Rows source = input_.from((band.image * geometry_.input[0] + y) * geometry_.input[1]);
    if (source.stride == target.pixels.stride && source.stride == parameters_.input_channels * source.column_bytes() &&
        !dequantizes) {
      std::memcpy(target.at(y - first).data, source.data, pixels * source.stride);
    } else {
      routines_.finish(copy, {source, target.at(y - first), pixels, parameters_.input_channels});
    }
  }
}

Image Layer::fetch(const Band& band) {
  const Window& window = parameters_.window;
  const int64_t first = band.first_row * window.strides[0] - geometry_.pads_begin[0];
  const int64_t width = geometry_.input[1];
  if (!is_buffered_) return {input_.from((band.image * geometry_.input[0] + first) * width), width * input_.stride};

  Image buffer = buffer_;
  buffer.pixels.data = workspace_->at(band.thread, buffer_at_);
  const int64_t end = first + span_of(window, 0, band.end_row - band.first_row);
  State& held = state(band.thread);
  int64_t fresh = first;
  if (held.image == band.image && held.first_row <= first && first < held.end_row) {
    fresh = std::min(held.end_row, end);
    if (first > held.first_row) {
      std::memmove(buffer.pixels.data, buffer.at(first - held.first_row).data, (fresh - first) * buffer.row_step);
    }
  }
  held.image = band.image;
  held.first_row = first;
  held.end_row = end;

  const bool is_padded = parameters_.method != Method::depthwise;
  const int64_t left = is_padded ? geometry_.pads_begin[1] : 0;
  const int64_t left_bytes = left * buffer.pixels.stride;
  const int64_t right_bytes = buffer.row_step - left_bytes - width * buffer.pixels.stride;
  for (int64_t y = fresh; is_padded && y < end; ++y) {
    const bool exists = y >= 0 && y < geometry_.input[0];
    if (exists && left_bytes + right_bytes == 0) continue;
    std::memset(buffer.at(y - first).data, parameters_.padding_level, exists ? left_bytes : buffer.row_step);
    if (exists) std::memset(buffer.at(y - first, left + width).data, parameters_.padding_level, right_bytes);
  }
  fresh = std::max<int64_t>(fresh, 0);
  const int64_t last = std::min(end, geometry_.input[0]);
  if (fresh < last) fill(band, fresh, last, {buffer.at(fresh - first, left), buffer.row_step});
  return buffer;
}

void Layer::produce(const Band& band, const Image& target) {
  const Image input = fetch(band);

  const Window& window = parameters_.window;
  const int64_t width = geometry_.output[1];
  const int64_t height = band.end_row - band.first_row;
  const int64_t pixel_step = window.strides[1] * input.pixels.stride;
  const int64_t row_step = window.strides[0] * input.row_step;
  const int64_t first_pixel = (band.image * geometry_.output[0] + band.first_row) * width;
  const int64_t* offsets = workspace_->at<int64_t>(band.thread, offsets_at_);
  if (parameters_.method == Method::depthwise) return (this->*routines_.slide_window)(band, input, target);

  // A product's target has one stride, so a padded one is filled row by row.
  const int64_t stretch = target.row_step == width * target.pixels.stride ? height * width : width;
  constexpr int64_t kWholeTiles = 24;
  const int64_t chunk = round_up(ceil_div(stretch, ceil_div(stretch, kMaxChunkRows)), kWholeTiles);
  const std::byte* left[kMaxChunkRows];
  Product product{left, 0, offsets, run_count_, run_words_};
  for (int64_t done = 0, y = 0, x = 0; done < height * width; done += product.rows) {
    product.target = target.at(y, x);
    product.rows = std::min(chunk, stretch - done % stretch);
    for (int64_t row = 0; row < product.rows;) {
      const std::byte* pixel = input.pixels.data + y * row_step + x * pixel_step;
      const int64_t end = std::min(product.rows, row + width - x);
      x += end - row;
      for (; row < end; ++row, pixel += pixel_step) left[row] = pixel;
      if (x == width) x = 0, ++y;
    }
    // The pixels that follow are on their way while these are multiplied.
    if (!is_buffered_ && run_count_ == 1 && geometry_.input[0] * geometry_.input[1] * input_.stride > kCachedBytes) {
      product.upcoming = left[product.rows - 1] + pixel_step;
      product.upcoming_bytes = product.rows * pixel_step;
    }
    (this->*(routines_.multiply_pixels ? routines_.multiply_pixels : &Layer::multiply_plainly))(band, product,
                                                                                                first_pixel + done);
  }
}

}  // namespace ovtrim::cpu
