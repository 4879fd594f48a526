// Scaled dot-product attention, a block of queries at a time, so that the scores never leave the cache.
#include "libplugins/cpu/drivers/packing.h"

namespace ovtrim::cpu {
namespace {

enum Operand { kQuery, kKey, kValue, kOutput, kMask = kOutput };

// As [batch, head, position, size], whatever the rank and the order in memory.
Shape logical_shape(Shape shape, bool heads_inside) {
  if (heads_inside) std::swap(shape[1], shape[2]);
  while (shape.size() < 4) shape.insert(0, 1);
  return shape;
}

Rows head_of(const Tensor& tensor, bool heads_inside, int64_t item, int64_t head) {
  const Shape shape = logical_shape(tensor.shape, heads_inside);
  const Rows rows = rows_of(tensor).from(item % shape[0] * shape[1] * shape[2]);
  if (!heads_inside) return rows.from(head % shape[1] * shape[2]);
  return {rows.at(head % shape[1]), rows.stride * shape[1], rows.kind};
}

template <bool kHasI16>
class Attention {
 public:
  Attention(const AttentionParameters& parameters, const KernelContext& context, const Routines& routines)
      : parameters_(parameters), context_(context), routines_(routines) {}

  void run() {
    // Fewer queries would not pay for quantising the keys and values.
    constexpr int64_t kFewestQueriesForI16 = 192;
    constexpr int64_t kRows = PackedMatrix::kMaxRows;
    const int64_t queries = shape_[2];
    const int64_t block_rows = keys_ > 512 ? 24 : 48;
    const int64_t blocks = std::max<int64_t>((queries + block_rows / 2) / block_rows, 1);
    const bool uses_i16 = kHasI16 && queries >= kFewestQueriesForI16 && keys_ > 0 && depth_ > 0;
    state_at_ = workspace_.add(sizeof(State));
    keys_at_ = workspace_.add(PackedMatrix{depth_, keys_}.bytes());
    values_at_ = workspace_.add(PackedMatrix{keys_, width_}.bytes());
    scores_at_ = workspace_.add(std::max(kRows, uses_i16 ? width_ : 0) * score_columns_ * kWordBytes);
    sums_at_ = workspace_.add(kRows * round_up(width_, kPanelColumns) * kWordBytes);
    mask_at_ = workspace_.add(keys_ * kWordBytes);
    if (uses_i16) {
      rounded_at_ = workspace_.add(std::max(QuantizedRows{std::max(depth_, width_)}.bytes_for(std::max(keys_, kRows)),
                                            QuantizedRows{keys_}.bytes_for(std::max(width_, kRows))));
      scales_at_ = workspace_.add((2 * score_columns_ + round_up(width_, kPanelColumns)) * kWordBytes);
    }
    workspace_.allocate(context_, context_.threads.size());
    for (int thread = 0; thread < context_.threads.size(); ++thread) *workspace_.at<State>(thread, state_at_) = {};
    context_.threads.parallel_for(shape_[0] * shape_[1] * blocks, [&](int64_t task, int thread) {
      const int64_t first = task % blocks * block_rows;
      const Block block{thread, task / blocks, first, task % blocks == blocks - 1 ? queries - first : block_rows};
      if (!uses_i16 || !attend(block, true)) attend(block, false);
    });
  }

 private:
  // What a thread's packed keys and values are.
  struct State {
    int64_t head = -1;
    int64_t head_without_i16 = -1;
    bool is_i16 = false;
  };
  struct Block {
    int thread;
    int64_t head, first, count;
  };
  enum Scales : uint8_t { kOfKeys, kOfValueRows, kOfValueColumns };

  Rows rows_in(const Block& block, int operand) const {
    return head_of(operand == kOutput ? context_.output(0) : context_.input(operand), parameters_.heads_inside[operand],
                   block.head / shape_[1], block.head % shape_[1]);
  }
  PackedMatrix keys_of(const Block& block, bool is_i16) const {
    return {is_i16 ? ceil_div(depth_, 2) : depth_, keys_, workspace_.at<float>(block.thread, keys_at_)};
  }
  PackedMatrix values_of(const Block& block, bool is_i16) const {
    return {is_i16 ? ceil_div(keys_, 2) : keys_, width_, workspace_.at<float>(block.thread, values_at_)};
  }
  QuantizedRows rounded(const Block& block, int64_t items) const {
    return {items, workspace_.at(block.thread, rounded_at_)};
  }
  float* scales(const Block& block, Scales which) const {
    return workspace_.at<float>(block.thread, scales_at_) + which * score_columns_;
  }

  // Each value's own size goes into the probabilities, so that a large one does not flatten the others.
  bool pack_i16(const Block& block) const {
    const auto quantize = [&](Rows source, int64_t count, int64_t items, Scales which) {
      if (!rounded(block, items).quantize(routines_, source, count)) return false;
      std::fill(std::copy_n(rounded(block, items).scales(count), count, scales(block, which)),
                scales(block, which) + round_up(count, kPanelColumns), 0.0F);
      return true;
    };
    if (!quantize(rows_in(block, kKey), keys_, depth_, kOfKeys)) return false;
    keys_of(block, true).pack(rounded(block, depth_).rows(), true);
    const Rows values = rows_in(block, kValue);
    if (!quantize(values, keys_, width_, kOfValueRows)) return false;
    const Rows even = Rows::of(values_of(block, true).data, width_);
    for (int64_t key = 0; key < keys_; ++key) {
      const float size = scales(block, kOfValueRows)[key];
      routines_.scale_row(values.reals(key), size > 0 ? 1 / size : 0, width_, even.reals(key));
    }
    const Rows columns = Rows::of(workspace_.at<float>(block.thread, scores_at_), score_columns_);
    transpose_block(even, columns, keys_, width_);
    if (!quantize(columns, width_, keys_, kOfValueColumns)) return false;
    values_of(block, true).pack(rounded(block, keys_).rows(), true);
    return true;
  }

  bool pack(const Block& block, bool is_i16) const {
    State& state = *workspace_.at<State>(block.thread, state_at_);
    if (state.head == block.head && state.is_i16 == is_i16) return true;
    if (is_i16 && state.head_without_i16 == block.head) return false;
    if (kHasI16 && is_i16 && !pack_i16(block)) {
      state = {.head_without_i16 = block.head};
      return false;
    }
    if (!is_i16) {
      keys_of(block, false).pack(rows_in(block, kKey), true);
      values_of(block, false).pack(rows_in(block, kValue), false);
    }
    state.head = block.head;
    state.is_i16 = is_i16;
    return true;
  }

  // In i16, `left` has been rounded.
  void multiply(const Block& block, const PackedMatrix& right, Rows left, int64_t items, Rows target,
                const float* column_scales) const {
    if (!kHasI16 || !column_scales) return right.multiply(routines_, left, block.count, target);
    const QuantizedRows rows = rounded(block, items);
    right.multiply(routines_, rows.rows(), block.count, target, rows.scales(block.count), column_scales);
  }

  Rows mask_rows(const Block& block) const {
    const Tensor& mask = context_.input(kMask);
    Rows rows = head_of(mask, false, block.head / shape_[1], block.head % shape_[1]);
    if (logical_shape(mask.shape, false)[2] == 1) rows.stride = 0;
    return rows.from(block.first);
  }

  void set_mask(const Block& block, const std::byte* items, SoftmaxRow& row) const {
    const Tensor& mask = context_.input(kMask);
    const int64_t item_bytes = mask.type == ElementType::boolean ? 1 : kWordBytes;
    if (mask.shape.back() != keys_) {
      std::byte* spread = workspace_.at(block.thread, mask_at_);
      for (int64_t i = 0; i < keys_ * item_bytes; ++i) spread[i] = items[i % item_bytes];
      items = spread;
    }
    if (item_bytes == 1) row.keep = reinterpret_cast<const uint8_t*>(items);
    if (item_bytes > 1) row.bias = reinterpret_cast<const float*>(items);
  }

  // In i16 it fails on values that have no such form, before it has written anything.
  bool attend(const Block& block, bool wants_i16) const {
    const bool is_i16 = kHasI16 && wants_i16;
    if (!pack(block, is_i16)) return false;
    const auto scales_if_i16 = [&](Scales which) { return is_i16 ? scales(block, which) : nullptr; };
    const Rows scores = Rows::of(workspace_.at<float>(block.thread, scores_at_), score_columns_);
    PackedMatrix keys = keys_of(block, is_i16);
    if (parameters_.causal) keys.columns = std::min(keys_, block.first + block.count);
    const Rows queries = rows_in(block, kQuery).from(block.first);
    if (is_i16 && !rounded(block, depth_).quantize(routines_, queries, block.count)) return false;
    multiply(block, keys, queries, depth_, scores, scales_if_i16(kOfKeys));

    SoftmaxRow row{.scale = parameters_.has_scale ? parameters_.scale : 1 / std::sqrt(static_cast<float>(depth_)),
                   .column_weights = scales_if_i16(kOfValueRows),
                   .divides = false};
    const Rows mask = parameters_.has_mask ? mask_rows(block) : Rows{};
    float factors[PackedMatrix::kMaxRows];
    for (int64_t i = 0; i < block.count; ++i) {
      row.source = row.target = scores.reals(i);
      row.columns = parameters_.causal ? std::min(keys_, block.first + i + 1) : keys_;
      if (parameters_.has_mask) set_mask(block, mask.at(i), row);
      factors[i] = keys_ ? routines_.softmax_row(row) : 0;
      std::fill(scores.reals(i, row.columns), scores.reals(i, keys_), 0.0F);
      if (is_i16 && !rounded(block, keys_).quantize_row(routines_, scores, i, block.count)) return false;
    }

    const Rows sums = Rows::of(workspace_.at<float>(block.thread, sums_at_), round_up(width_, kPanelColumns));
    multiply(block, values_of(block, is_i16), scores, keys_, sums, scales_if_i16(kOfValueColumns));
    const Rows output = rows_in(block, kOutput).from(block.first);
    for (int64_t i = 0; i < block.count; ++i) routines_.scale_row(sums.reals(i), factors[i], width_, output.reals(i));
    return true;
  }

  const AttentionParameters& parameters_;
  const KernelContext& context_;
  const Routines& routines_;
  const Shape shape_ = logical_shape(context_.output(0).shape, parameters_.heads_inside[kOutput]);
  const int64_t keys_ = logical_shape(context_.input(kKey).shape, parameters_.heads_inside[kKey])[2];
  const int64_t depth_ = context_.input(kKey).shape.back();
  const int64_t width_ = shape_.back();
  // An odd number of lines keeps the rows from sharing cache sets.
  const int64_t score_columns_ = round_up(keys_, kPanelColumns) | kPanelColumns;

  Workspace workspace_;
  int64_t state_at_ = 0, keys_at_ = 0, values_at_ = 0, scores_at_ = 0, sums_at_ = 0, mask_at_ = 0;
  int64_t rounded_at_ = 0, scales_at_ = 0;
};

}  // namespace

void infer_attention(const AttentionParameters& parameters, ShapeContext& context) {
  Shape shapes[3];
  for (int i = 0; i < 3; ++i) shapes[i] = logical_shape(context.shape(i).to_shape(), parameters.heads_inside[i]);
  merge(shapes[kQuery][3], shapes[kKey][3]);
  const Dim keys = merge(shapes[kKey][2], shapes[kValue][2]);
  PartialShape shape{shapes[kQuery][0], shapes[kQuery][1], shapes[kQuery][2], keys};
  for (const int i : {kKey, kValue}) shape = broadcast(shape, {shapes[i][0], shapes[i][1], 1, 1});
  if (parameters.has_mask) shape = broadcast(shape, context.shape(kMask));
  merge(shape[2], shapes[kQuery][2]);
  merge(shape[3], keys);
  shape[3] = shapes[kValue][3];
  if (parameters.heads_inside[kOutput]) std::swap(shape[1], shape[2]);
  if (context.shape(kQuery).size() == 3) shape.erase(0);
  context.set_shape(0, shape);
}

void run_attention(const AttentionParameters& parameters, const KernelContext& context, const Routines& routines) {
  Attention<false>(parameters, context, routines).run();
}

void infer_attention_i16(const AttentionParameters& parameters, ShapeContext& context) {
  infer_attention(parameters, context);
}

void run_attention_i16(const AttentionParameters& parameters, const KernelContext& context, const Routines& routines) {
  Attention<true>(parameters, context, routines).run();
}

}  // namespace ovtrim::cpu
