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
  const Shape shape = logical_shape(context.output(0).shape, parameters.heads_inside[kOutput]);
  const Shape key_shape = logical_shape(context.input(kKey).shape, parameters.heads_inside[kKey]);
  const int64_t keys = key_shape[2];
  const int64_t queries = shape[2];
  const PackedMatrix key_layout{key_shape[3], keys};
  const PackedMatrix value_layout{keys, shape[3]};
  const int64_t block_rows = keys > 512 ? 24 : 48;
  const int64_t blocks = std::max<int64_t>((queries + block_rows / 2) / block_rows, 1);
  // An odd number of lines keeps the rows from sharing cache sets.
  const int64_t score_columns = key_layout.padded_columns() | kPanelColumns;
  const float scale = parameters.has_scale ? parameters.scale : 1 / std::sqrt(static_cast<float>(key_shape[3]));

  Workspace workspace;
  const int64_t head_at = workspace.add(sizeof(int64_t));
  const int64_t keys_at = workspace.add(key_layout.bytes());
  const int64_t values_at = workspace.add(value_layout.bytes());
  const int64_t scores_at = workspace.add(PackedMatrix::kMaxRows * score_columns * kWordBytes);
  const int64_t sums_at = workspace.add(PackedMatrix::kMaxRows * value_layout.padded_columns() * kWordBytes);
  const int64_t mask_at = workspace.add(keys * kWordBytes);
  workspace.allocate(context, context.threads.size());
  for (int thread = 0; thread < context.threads.size(); ++thread) *workspace.at<int64_t>(thread, head_at) = -1;

  context.threads.parallel_for(shape[0] * shape[1] * blocks, [&](int64_t task, int thread) {
    const int64_t head = task / blocks;
    const auto rows_in = [&](const Tensor& tensor, bool heads_inside) {
      return head_of(tensor, heads_inside, head / shape[1], head % shape[1]);
    };
    PackedMatrix key = key_layout;
    PackedMatrix value = value_layout;
    key.data = workspace.at<float>(thread, keys_at);
    value.data = workspace.at<float>(thread, values_at);
    if (int64_t& packed = *workspace.at<int64_t>(thread, head_at); packed != head) {
      packed = head;
      key.pack(rows_in(context.input(kKey), parameters.heads_inside[kKey]), true);
      value.pack(rows_in(context.input(kValue), parameters.heads_inside[kValue]), false);
    }
    const int64_t first = task % blocks * block_rows;
    const int64_t count = task % blocks == blocks - 1 ? queries - first : block_rows;
    const Rows scores = Rows::of(workspace.at<float>(thread, scores_at), score_columns);
    if (parameters.causal) key.columns = std::min(keys, first + count);
    key.multiply(routines, rows_in(context.input(kQuery), parameters.heads_inside[kQuery]).from(first), count, scores);

    const Tensor* mask = parameters.has_mask ? &context.input(kMask) : nullptr;
    Rows mask_rows = mask ? rows_in(*mask, false) : Rows{};
    if (mask && logical_shape(mask->shape, false)[2] == 1) mask_rows.stride = 0;
    float factors[PackedMatrix::kMaxRows];
    for (int64_t i = 0; i < count; ++i) {
      SoftmaxRow row{scores.reals(i), scores.reals(i), parameters.causal ? std::min(keys, first + i + 1) : keys, scale};
      row.divides = false;
      if (mask) {
        const std::byte* items = mask_rows.at(first + i);
        const int64_t item_bytes = mask->type == ElementType::boolean ? 1 : kWordBytes;
        if (mask->shape.back() != keys) {
          std::byte* spread = workspace.at(thread, mask_at);
          for (int64_t j = 0; j < keys * item_bytes; ++j) spread[j] = items[j % item_bytes];
          items = spread;
        }
        item_bytes == 1 ? void(row.keep = reinterpret_cast<const uint8_t*>(items))
                        : void(row.bias = reinterpret_cast<const float*>(items));
      }
      factors[i] = keys ? routines.softmax_row(row) : 0;
      std::fill(scores.reals(i, row.columns), scores.reals(i, keys), 0.0F);
    }

    const Rows sums = Rows::of(workspace.at<float>(thread, sums_at), value.padded_columns());
    value.multiply(routines, scores, count, sums);
    const Rows output = rows_in(context.output(0), parameters.heads_inside[kOutput]).from(first);
    for (int64_t i = 0; i < count; ++i) routines.scale_row(sums.reals(i), factors[i], value.columns, output.reals(i));
  });
}

}  // namespace ovtrim::cpu
