// NonMaxSuppression and NMSRotated, which select rows of [image, class, box].
#include <cmath>

#include "libcore/ops/nn/common.h"
#include "libcore/ops/op.h"
#include "libcore/ops/vision/candidates.h"
#include "libcore/ops/vision/rotated_box.h"

namespace ovtrim {
namespace {

enum Input : uint8_t { kBoxes, kScores, kLimit, kIouThreshold, kScoreThreshold, kSigma };
enum class BoxEncoding : uint8_t { corner, center };

struct SelectionAttributes {
  int32_t version = 9;
  ElementType output_type = ElementType::i64;
  BoxEncoding box_encoding = BoxEncoding::corner;
  bool sort_result_descending = true;
  bool clockwise = true;  // NMSRotated only

  // Earlier versions give the indices alone.
  bool has_scores() const { return version >= 5; }
};

float real_or_zero(const KernelContext& context, int input) {
  return input < context.input_count() ? static_cast<float>(context.input(input).real()) : 0;
}

// Takes the best candidate, lets it lower the scores of the others, and repeats with those still above the threshold.
void select_by_decay(const KernelContext& context, Candidates& candidates, int64_t first, int64_t limit,
                     FunctionRef<float(const Candidate& selected, const Candidate& other)> decayed_score) {
  const float threshold = real_or_zero(context, kScoreThreshold);
  int64_t next = first;
  for (; next < candidates.size() && next - first < limit; ++next) {
    Candidate* best = &candidates[next];
    for (Candidate* other = best; other != candidates.end(); ++other) {
      if (other->score > best->score || (other->score == best->score && other->box < best->box)) best = other;
    }
    std::swap(candidates[next], *best);
    const int64_t count = candidates.size();
    candidates.resize(next + 1);
    for (int64_t i = next + 1; i < count; ++i) {
      candidates[i].score = decayed_score(candidates[next], candidates[i]);
      if (candidates[i].score > threshold) candidates.push_back(candidates[i]);
    }
  }
  candidates.resize(next);
}

[[gnu::cold]] void infer_selection(const SelectionAttributes& attributes, ShapeContext& context, int64_t box_size) {
  context.set_output_count(attributes.has_scores() ? 3 : 1);
  set_index_type(context, 0, attributes.output_type);
  const Dim any = Dim::dynamic();
  const PartialShape boxes = expect_shape(context, kBoxes, {any, any, box_size});
  const PartialShape scores = expect_shape(context, kScores, {boxes[0], any, boxes[1]});
  for (int input = kLimit; input < context.input_count(); ++input) check_one_element(context, input);
  int64_t limit = 0;
  if (context.input_count() > kLimit) limit = context.value(kLimit) ? context.value(kLimit)->integer() : Dim::kInfinity;
  const Dim rows(0, (scores[0] * scores[1] * std::clamp<int64_t>(limit, 0, scores[2].max)).max);
  context.set_shape(0, {rows, 3});
  if (!attributes.has_scores()) return;
  context.set_type(1, ElementType::f32);
  context.set_shape(1, {rows, 3});
  context.set_type(2, attributes.output_type);
  context.set_shape(2, {1});
}

// `select` thins out the candidates of one class of one image, from `first` on.
void run_selection(const SelectionAttributes& attributes, const KernelContext& context,
                   FunctionRef<void(Candidates& candidates, int64_t first, int64_t limit)> select) {
  const Shape& shape = context.input(kScores).shape;
  const int64_t boxes = shape[2];
  const int64_t limit =
      context.input_count() > kLimit ? std::clamp<int64_t>(context.input(kLimit).integer(), 0, boxes) : 0;
  const float threshold = real_or_zero(context, kScoreThreshold);
  const float* scores = context.input(kScores).as<float>();
  Candidates candidates(context, boxes + shape[0] * shape[1] * limit, boxes);
  for (int32_t image = 0; image < shape[0] && limit > 0; ++image) {
    for (int32_t label = 0; label < shape[1]; ++label, scores += boxes) {
      const int64_t first = candidates.size();
      candidates.add_above(threshold, scores, boxes, 1, {.label = label, .image = image});
      select(candidates, first, limit);
    }
  }
  if (attributes.sort_result_descending) candidates.keep_best(0);

  const Tensor& indices = context.allocate_output(0, {candidates.size(), 3});
  int64_t position = 0;
  for (const Candidate& found : candidates) {
    for (const int32_t index : {found.image, found.label, found.box}) store_index(indices, position++, index);
  }
  if (!attributes.has_scores()) return;
  auto* row = context.allocate_output(1, indices.shape).as<float>();
  for (const Candidate& found : candidates) {
    *row++ = static_cast<float>(found.image);
    *row++ = static_cast<float>(found.label);
    *row++ = found.score;
  }
  store_index(context.allocate_output(2, {1}), 0, candidates.size());
}

struct Selection : Op {
  using Attributes = SelectionAttributes;
  static constexpr OpTraits kTraits{.shape_inputs = bit_set(kLimit), .sizes_outputs = true};

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    attributes.version = visit.version();
    visit("sort_result_descending", attributes.sort_result_descending);
    if (visit.version() >= 3) visit("output_type", attributes.output_type);
  }
};

struct NonMaxSuppression : Selection {
  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("box_encoding", attributes.box_encoding, {"corner", "center"});
    Selection::bind(attributes, visit);
  }

  static void infer(const Attributes& attributes, ShapeContext& context) { infer_selection(attributes, context, 4); }

  static Box decode(BoxEncoding encoding, const float* v) {
    if (encoding == BoxEncoding::center) return {v[0] - v[2] / 2, v[1] - v[3] / 2, v[0] + v[2] / 2, v[1] + v[3] / 2};
    // Any two opposite corners will do.
    return {std::min(v[0], v[2]), std::min(v[1], v[3]), std::max(v[0], v[2]), std::max(v[1], v[3])};
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const T* boxes = context.input(kBoxes).as<T>();
    const int64_t box_count = context.input(kBoxes).shape[1];
    const float threshold = real_or_zero(context, kIouThreshold);
    const float sigma = real_or_zero(context, kSigma);
    const auto box_of = [&](const Candidate& candidate) {
      return decode(attributes.box_encoding, boxes + 4 * (candidate.image * box_count + candidate.box));
    };
    const auto softened_score = [&](const Candidate& selected, const Candidate& other) {
      const float overlap = intersection_over_union(box_of(selected), box_of(other));
      if (attributes.version < 9 && overlap > threshold) return -INFINITY;
      return other.score * std::exp(-0.5F / sigma * overlap * overlap);
    };
    run_selection(attributes, context, [&](Candidates& candidates, int64_t first, int64_t limit) {
      if (sigma > 0) return select_by_decay(context, candidates, first, limit, softened_score);
      candidates.keep_best(first);
      candidates.suppress(first, {threshold, limit}, box_of);
    });
  }
};

struct NmsRotated : Selection {
  static constexpr int64_t kBoxSize = 5;

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    Selection::bind(attributes, visit);
    visit("clockwise", attributes.clockwise);
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    infer_selection(attributes, context, kBoxSize);
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const Tensor& boxes = context.input(kBoxes);
    const float threshold = real_or_zero(context, kIouThreshold);
    const auto remaining_score = [&](const Candidate& selected, const Candidate& other) {
      const T* image = boxes.as<T>() + selected.image * boxes.shape[1] * kBoxSize;
      const float overlap = rotated_intersection_over_union(image + selected.box * kBoxSize,
                                                            image + other.box * kBoxSize, attributes.clockwise);
      return overlap > threshold ? -INFINITY : other.score;
    };
    run_selection(attributes, context, [&](Candidates& candidates, int64_t first, int64_t limit) {
      select_by_decay(context, candidates, first, limit, remaining_score);
    });
  }
};

}  // namespace

OVTRIM_DEFINE_OP(NonMaxSuppression, REAL, NonMaxSuppression);
OVTRIM_DEFINE_OP(NMSRotated, REAL, NmsRotated);

}  // namespace ovtrim
