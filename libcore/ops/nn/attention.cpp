#include <cmath>

#include "libcore/ops/nn/attributes.h"
#include "libcore/ops/nn/common.h"
#include "libcore/ops/nn/softmax.h"
#include "libcore/ops/op.h"

namespace ovtrim {
namespace {

enum Input : uint8_t { kQuery, kKey, kValue, kMask, kScale, kSink };

// Where `tensor` holds the row that broadcasts to row `row` of `output`. Rows run along the last axis.
int64_t row_offset(const Tensor& tensor, const Shape& output, int64_t row, bool whole_matrix = false) {
  int64_t offset = 0;
  int64_t stride = tensor.rank() > 0 ? tensor.shape.back() : 1;
  for (int back = 2; back <= std::min(tensor.rank(), output.size()); ++back) {
    const int64_t size = tensor.shape[tensor.rank() - back];
    if (size != 1 && !(whole_matrix && back == 2)) offset += row % output[output.size() - back] * stride;
    row /= output[output.size() - back];
    stride *= size;
  }
  return offset;
}

void apply_mask(const Tensor& mask, int64_t offset, std::span<float> scores) {
  const int64_t step = mask.shape.back() != 1;
  if (mask.type == ElementType::boolean) {
    // The lowest number and not -infinity, so that a row without any key stays finite.
    const Boolean* takes_part = mask.as<Boolean>() + offset;
    for (int64_t i = 0; i < std::ssize(scores); ++i) {
      if (!takes_part[i * step]) scores[i] = std::numeric_limits<float>::lowest();
    }
  } else {
    const float* bias = mask.as<float>() + offset;
    for (int64_t i = 0; i < std::ssize(scores); ++i) scores[i] += bias[i * step];
  }
}

struct Attention : Op {
  using Attributes = AttentionAttributes;

  static void bind(Attributes& attributes, AttributeVisitor& visit) { visit("causal", attributes.causal); }

  // Widens the batch axes of `scores` to those of an input that is added to them.
  static void broadcast_scores(PartialShape& scores, const PartialShape& added) {
    const PartialShape widened = broadcast(scores, added);
    const Dim queries = merge(scores[scores.size() - 2], widened[widened.size() - 2]);
    const Dim keys = merge(scores.back(), widened.back());
    scores = widened;
    scores[scores.size() - 2] = queries;
    scores.back() = keys;
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    for (int input = kKey; input < context.input_count(); ++input) {
      const ElementType type = context.type(input);
      OVTRIM_CHECK(is_real(type) || (input == kMask && type == ElementType::boolean),
                   "input %d is %s, but must be real or, for the mask, boolean", input, name_of(type));
    }
    PartialShape scores = context.shape(kQuery, 2, kMaxRank);
    PartialShape key = context.shape(kKey, 2, kMaxRank);
    PartialShape value = context.shape(kValue, 2, kMaxRank);
    merge(scores.back(), key.back());
    scores.back() = merge(key[key.size() - 2], value[value.size() - 2]);
    for (PartialShape* matrices : {&key, &value}) {
      matrices->back() = (*matrices)[matrices->size() - 2] = 1;
      broadcast_scores(scores, *matrices);
    }
    if (context.input_count() > kMask && !attributes.causal) broadcast_scores(scores, context.shape(kMask));
    if (context.input_count() > kScale) check_one_element(context, kScale);
    if (context.input_count() > kSink) {
      merge(context.shape(kSink, 1, kMaxRank).back(), 1);
      broadcast_scores(scores, context.shape(kSink));
    }
    scores.back() = context.shape(kValue).back();
    context.set_shape(0, scores);
  }

  // `scores` has room for the keys and a sink.
  static void attend(const Attributes& attributes, const KernelContext& context, int64_t row, float* scores) {
    const auto rows_of = [&](int input) {
      const Tensor& tensor = context.input(input);
      return tensor.as<float>() + row_offset(tensor, context.output(0).shape, row, input == kKey || input == kValue);
    };
    const Shape& shape = context.output(0).shape;
    const Tensor& key = context.input(kKey);
    const int64_t depth = key.shape.back();
    int64_t keys = key.shape[key.rank() - 2];
    if (attributes.causal) keys = std::min(keys, row % shape[shape.size() - 2] + 1);
    const auto scale =
        static_cast<float>(context.input_count() > kScale ? context.input(kScale).real() : 1 / std::sqrt(depth));

    const float* query = rows_of(kQuery);
    const float* key_rows = rows_of(kKey);
    for (int64_t i = 0; i < keys; ++i) scores[i] = dot_product(query, key_rows + i * depth, depth) * scale;
    if (context.input_count() > kMask && !attributes.causal && context.input(kMask).rank() > 0) {
      apply_mask(context.input(kMask), row_offset(context.input(kMask), shape, row), {scores, scores + keys});
    }
    const bool has_sink = context.input_count() > kSink;
    if (has_sink) scores[keys] = *rows_of(kSink);
    softmax(scores, scores, keys + has_sink);

    const int64_t width = shape.back();
    const float* values = rows_of(kValue);
    float* target = context.output(0).as<float>() + row * width;
    std::fill_n(target, width, 0.0F);
    for (int64_t i = 0; i < keys; ++i) {
      for (int64_t j = 0; j < width; ++j) target[j] += scores[i] * values[i * width + j];
    }
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const Tensor& key = context.input(kKey);
    const int64_t room = round_up(key.shape[key.rank() - 2] + 1, kAlignment);
    T* scores = context.scratch<T>(room * context.threads.size());
    const Tensor& output = context.output(0);
    context.threads.parallel_for(output.size() / output.shape.back(), [&](int64_t row, int thread) {
      attend(attributes, context, row, scores + thread * room);
    });
  }
};

}  // namespace

OVTRIM_DEFINE_OP(ScaledDotProductAttention, REAL, Attention);

}  // namespace ovtrim
