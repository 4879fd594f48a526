// Connectionist temporal classification: the greedy decoders and the loss.
#include <cmath>

#include "libcore/ops/nn/common.h"
#include "libcore/ops/nn/softmax.h"
#include "libcore/ops/op.h"

namespace ovtrim {
namespace {

// The scores of one sequence: `length` rows of `classes`, which lie `stride` apart.
struct Scores {
  const float* first;
  int64_t length;
  int64_t classes;
  int64_t stride;
};

void decode_greedily(const Scores& scores, int64_t blank, bool merge_repeated, FunctionRef<void(int64_t)> emit) {
  int64_t previous = -1;
  for (int64_t time = 0; time < scores.length; ++time) {
    const float* row = scores.first + time * scores.stride;
    const int64_t best = std::max_element(row, row + scores.classes) - row;
    if (best != blank && !(merge_repeated && best == previous)) emit(best);
    previous = best;
  }
}

// For the ops whose first inputs are scores [batch, steps, classes] and lengths [batch].
PartialShape batch_of_scores(const ShapeContext& context, int blank_input) {
  PartialShape shape = expect_shape(context, 0, {Dim::dynamic(), Dim::dynamic(), Dim(1, Dim::kInfinity)});
  shape[0] = expect_shape(context, 1, {shape[0]})[0];
  if (context.input_count() > blank_input) check_one_element(context, blank_input);
  return shape;
}

int64_t checked_length(const Tensor& lengths, int64_t item, int64_t limit) {
  const int64_t length = lengths.integer(item);
  OVTRIM_CHECK(length >= 0 && length <= limit, "a sequence's length is %ld, outside 0..%ld", length, limit);
  return length;
}

Scores scores_of(const KernelContext& context, int64_t item) {
  const Shape& shape = context.input(0).shape;
  return {context.input(0).as<float>() + item * shape[1] * shape[2], checked_length(context.input(1), item, shape[1]),
          shape[2], shape[2]};
}

int64_t blank_of(const KernelContext& context, int blank_input) {
  return context.input_count() > blank_input ? context.input(blank_input).integer() : context.input(0).shape[2] - 1;
}

// The inputs are scores [steps, batch, classes] and a mask [steps, batch].
struct CtcGreedyDecoder : Op {
  struct Attributes {
    bool merge_repeated = true;
  };

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("ctc_merge_repeated", attributes.merge_repeated);
  }

  static void infer(const Attributes& /*attributes*/, ShapeContext& context) {
    const PartialShape scores = expect_shape(context, 0, {Dim::dynamic(), Dim::dynamic(), Dim(1, Dim::kInfinity)});
    const PartialShape mask = expect_shape(context, 1, {scores[0], scores[1]});
    context.set_shape(0, {mask[1], mask[0], 1, 1});
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const Shape& shape = context.input(0).shape;
    context.threads.parallel_for(shape[1], [&](int64_t item, int) {
      Scores scores{context.input(0).as<T>() + item * shape[2], 0, shape[2], shape[1] * shape[2]};
      while (scores.length < shape[0] && context.input(1).real(scores.length * shape[1] + item) != 0) ++scores.length;
      T* next = context.output(0).as<T>() + item * shape[0];
      std::fill_n(next, shape[0], -1);
      decode_greedily(scores, shape[2] - 1, attributes.merge_repeated,
                      [&](int64_t label) { *next++ = static_cast<T>(label); });
    });
  }
};

struct CtcGreedyDecoderSeqLen : Op {
  static constexpr int kBlank = 2;

  struct Attributes {
    bool merge_repeated = true;
    ElementType classes_index_type = ElementType::i32;
    ElementType sequence_length_type = ElementType::i32;
  };

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("merge_repeated", attributes.merge_repeated);
    visit("classes_index_type", attributes.classes_index_type);
    visit("sequence_length_type", attributes.sequence_length_type);
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    context.set_output_count(2);
    set_index_type(context, 0, attributes.classes_index_type);
    set_index_type(context, 1, attributes.sequence_length_type);
    const PartialShape scores = batch_of_scores(context, kBlank);
    context.set_shape(0, {scores[0], scores[1]});
    context.set_shape(1, {scores[0]});
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const Tensor& labels = context.output(0);
    const int64_t steps = labels.shape[1];
    context.threads.parallel_for(labels.shape[0], [&](int64_t item, int) {
      int64_t count = 0;
      decode_greedily(scores_of(context, item), blank_of(context, kBlank), attributes.merge_repeated,
                      [&](int64_t label) { store_index(labels, item * steps + count++, label); });
      store_index(context.output(1), item, count);
      for (; count < steps; ++count) store_index(labels, item * steps + count, -1);
    });
  }
};

struct CtcLoss : Op {
  enum Input : uint8_t { kLabels = 2, kLabelLengths, kBlank };

  struct Attributes {
    bool preprocess_collapse_repeated = false;
    bool merge_repeated = true;
    bool unique = false;
  };

  // A path runs through the target's labels, with a blank before, between and after them.
  struct State {
    int64_t label;
    double log_probability;
  };

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("preprocess_collapse_repeated", attributes.preprocess_collapse_repeated);
    visit("ctc_merge_repeated", attributes.merge_repeated);
    visit("unique", attributes.unique);
  }

  static void infer(const Attributes& /*attributes*/, ShapeContext& context) {
    const PartialShape scores = batch_of_scores(context, kBlank);
    expect_shape(context, kLabels, {scores[0], Dim::dynamic()});
    context.set_shape(0, expect_shape(context, kLabelLengths, {scores[0]}));
  }

  // Returns the number of states.
  static int64_t lay_out_states(const Attributes& attributes, const KernelContext& context, int64_t item,
                                State* states) {
    int64_t count = 0;
    const auto add = [&](int64_t label) {
      const int64_t classes = context.input(0).shape[2];
      OVTRIM_CHECK(label >= 0 && label < classes, "a label is %ld, but there are %ld classes", label, classes);
      states[count++] = {label, -INFINITY};
    };
    const Tensor& labels = context.input(kLabels);
    const int64_t length = checked_length(context.input(kLabelLengths), item, labels.shape[1]);
    add(blank_of(context, kBlank));
    for (int64_t i = 0; i < length; ++i) {
      const int64_t label = labels.integer(item * labels.shape[1] + i);
      bool is_dropped = attributes.preprocess_collapse_repeated && count > 1 && states[count - 2].label == label;
      for (int64_t earlier = 1; attributes.unique && earlier < count; earlier += 2)
        is_dropped |= states[earlier].label == label;
      if (is_dropped) continue;
      add(label);
      add(states[0].label);
    }
    return count;
  }

  static double add_logs(double a, double b) {
    if (a < b) std::swap(a, b);
    return b == -INFINITY ? a : a + std::log1p(std::exp(b - a));
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const int64_t most_states = 2 * context.input(kLabels).shape[1] + 1;
    auto* states = context.scratch<State>(most_states + context.input(0).shape[2]);
    T* log_probabilities = reinterpret_cast<T*>(states + most_states);
    for (int64_t item = 0; item < context.output(0).size(); ++item) {
      const Scores scores = scores_of(context, item);
      const int64_t count = lay_out_states(attributes, context, item, states);
      states[0].log_probability = 0;
      for (int64_t time = 0; time < scores.length; ++time) {
        log_softmax(scores.first + time * scores.stride, log_probabilities, scores.classes);
        for (int64_t i = count - 1; i >= 0; --i) {
          const bool is_blank = i % 2 == 0;
          double sum = is_blank || attributes.merge_repeated ? states[i].log_probability : -INFINITY;
          if (i >= 1) sum = add_logs(sum, states[i - 1].log_probability);
          if (i >= 2 && !is_blank && !(attributes.merge_repeated && states[i].label == states[i - 2].label)) {
            sum = add_logs(sum, states[i - 2].log_probability);
          }
          states[i].log_probability = sum + log_probabilities[states[i].label];
        }
      }
      const double ending_in_label = count > 1 ? states[count - 2].log_probability : -INFINITY;
      context.output(0).as<T>()[item] = static_cast<T>(-add_logs(states[count - 1].log_probability, ending_in_label));
    }
  }
};

}  // namespace

OVTRIM_DEFINE_OP(CTCGreedyDecoder, REAL, CtcGreedyDecoder);
OVTRIM_DEFINE_OP(CTCGreedyDecoderSeqLen, REAL, CtcGreedyDecoderSeqLen);
OVTRIM_DEFINE_OP(CTCLoss, REAL, CtcLoss);

}  // namespace ovtrim
