// The last layer of SSD detectors. A box is decoded only once its score has earned it a look.
#include <cmath>

#include "libcore/ops/nn/common.h"
#include "libcore/ops/op.h"
#include "libcore/ops/vision/candidates.h"

namespace ovtrim {
namespace {

enum Input : uint8_t { kLocations, kScores, kPriors, kObjectness, kRefinements };
enum class BoxCode : uint8_t { corner, center_size };
constexpr int64_t kRowSize = 7;

struct DetectionAttributes {
  int64_t num_classes = -1;  // version 8 has it from the shapes alone
  int64_t background_label_id = 0;
  int64_t top_k = -1;
  InlineVector<int64_t, 4> keep_top_k;
  int64_t input_height = 1;
  int64_t input_width = 1;
  float nms_threshold = 0;
  float confidence_threshold = 0;
  float objectness_score = 0;
  BoxCode code_type = BoxCode::corner;
  bool variance_encoded_in_target = false;
  bool share_location = true;
  bool clip_after_nms = false;
  bool clip_before_nms = false;
  bool decrease_label_id = false;
  bool normalized = false;

  // Priors in pixels begin with an image's number.
  int64_t prior_size() const { return normalized ? 4 : 5; }
};

// The predictions for one image.
class Predictions {
 public:
  Predictions(const DetectionAttributes& attributes, const KernelContext& context, int64_t image)
      : priors(context.input(kPriors).shape[2] / attributes.prior_size()),
        classes(context.input(kScores).shape[1] / priors),
        attributes_(attributes) {
    for (int input = 0; input < context.input_count(); ++input) {
      const Tensor& tensor = context.input(input);
      data_[input] = tensor.as<float>() + image % tensor.shape[0] * element_count(tensor.shape, 1);
    }
  }

  // Caffe's way: a prior competes in every class that it scores in.
  void select_per_class(Candidates& candidates, const SuppressionRule& rule) const {
    for (int32_t label = 0; label < classes; ++label) {
      if (label == attributes_.background_label_id) continue;
      const int64_t first = candidates.size();
      candidates.add_above(attributes_.confidence_threshold, data_[kScores] + label, priors, classes, {.label = label});
      if (data_[kObjectness]) candidates.keep_if(first, [&](const Candidate& found) { return is_object(found.box); });
      candidates.keep_best(first, attributes_.top_k);
      candidates.suppress(first, rule, [&](const Candidate& candidate) { return box_of(candidate); });
    }
  }

  // MXNet's way: a prior competes in its best class only, and top_k counts across classes.
  void select_best_class(Candidates& candidates, const SuppressionRule& rule) const {
    for (int32_t prior = 0; prior < priors; ++prior) {
      Candidate best{-1, prior, 0, 0};
      for (int32_t label = 1; label < classes && is_object(prior); ++label) {
        const float score = data_[kScores][prior * classes + label];
        if (score > best.score && label != attributes_.background_label_id) best = {score, prior, label, 0};
      }
      if (best.label > 0 && best.score >= attributes_.confidence_threshold) candidates.push_back(best);
    }
    candidates.keep_best(0, attributes_.top_k);
    candidates.sort_by(0, &Candidate::label);
    const int64_t count = candidates.size();
    candidates.resize(0);
    for (int64_t next = 0; next < count;) {
      const int64_t first = candidates.size();
      const int32_t label = candidates[next].label;
      while (next < count && candidates[next].label == label) candidates.push_back(candidates[next++]);
      candidates.suppress(first, rule, [&](const Candidate& candidate) { return box_of(candidate); });
    }
  }

  Box box_of(const Candidate& candidate) const {
    constexpr float kNoVariance[] = {1, 1, 1, 1};
    const int64_t prior_size = attributes_.prior_size();
    const int64_t prior = candidate.box;
    Box box = Box::at(data_[kPriors] + (prior + 1) * prior_size - 4);
    const float* variance =
        attributes_.variance_encoded_in_target ? kNoVariance : data_[kPriors] + priors * prior_size + prior * 4;
    const int64_t location = 4 * (attributes_.share_location ? prior : prior * classes + candidate.label);
    for (const Input offsets : {kRefinements, kLocations}) {
      if (data_[offsets]) box = decode(box, variance, data_[offsets] + location);
    }
    return box;
  }

  const int64_t priors;
  const int64_t classes;

 private:
  bool is_object(int64_t prior) const {
    return !data_[kObjectness] || data_[kObjectness][2 * prior + 1] >= attributes_.objectness_score;
  }

  Box decode(Box prior, const float* variance, const float* offsets) const {
    if (!attributes_.normalized) {
      prior = prior.divided(static_cast<float>(attributes_.input_width), static_cast<float>(attributes_.input_height));
    }
    float corners[4];
    prior.store(corners);
    for (int axis = 0; axis < 2; ++axis) {
      float& low = corners[axis];
      float& high = corners[axis + 2];
      const float first = variance[axis] * offsets[axis];
      const float second = variance[axis + 2] * offsets[axis + 2];
      if (attributes_.code_type == BoxCode::corner) {
        low += first;
        high += second;
      } else {
        const float center = first * (high - low) + (low + high) / 2;
        const float size = std::exp(second) * (high - low);
        low = center - size / 2;
        high = center + size / 2;
      }
    }
    return attributes_.clip_before_nms ? Box::at(corners).clipped(1, 1) : Box::at(corners);
  }

  const DetectionAttributes& attributes_;
  const float* data_[kRefinements + 1] = {};
};

struct DetectionOutput : Op {
  using Attributes = DetectionAttributes;

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    if (visit.version() < 8) visit("num_classes", attributes.num_classes);
    visit("background_label_id", attributes.background_label_id);
    visit("top_k", attributes.top_k);
    visit("variance_encoded_in_target", attributes.variance_encoded_in_target);
    visit("keep_top_k", attributes.keep_top_k);
    visit("code_type", attributes.code_type, {"caffe.PriorBoxParameter.CORNER", "caffe.PriorBoxParameter.CENTER_SIZE"});
    visit("share_location", attributes.share_location);
    visit("nms_threshold", attributes.nms_threshold);
    visit("confidence_threshold", attributes.confidence_threshold);
    visit("clip_after_nms", attributes.clip_after_nms);
    visit("clip_before_nms", attributes.clip_before_nms);
    visit("decrease_label_id", attributes.decrease_label_id);
    visit("normalized", attributes.normalized);
    visit("input_height", attributes.input_height);
    visit("input_width", attributes.input_width);
    visit("objectness_score", attributes.objectness_score);
  }

  [[gnu::cold]] static void infer(const Attributes& attributes, ShapeContext& context) {
    OVTRIM_CHECK(context.input_count() == 3 || context.input_count() == 5, "it needs 3 or 5 inputs");
    OVTRIM_CHECK(!attributes.keep_top_k.empty(), "keep_top_k is missing");
    const Dim any = Dim::dynamic();
    const PartialShape scores = expect_shape(context, kScores, {any, any});
    const PartialShape all_priors =
        expect_shape(context, kPriors, {any, 2 - attributes.variance_encoded_in_target, any});
    const Dim images = scores[0];
    const Dim priors = floor_div(all_priors[2], attributes.prior_size());
    OVTRIM_CHECK(priors.max > 0, "there are no priors");
    Dim classes = attributes.num_classes >= 0 ? Dim(attributes.num_classes) : any;
    if (attributes.num_classes < 0 && priors.is_static()) classes = floor_div(scores[1], priors.min);

    expect_shape(context, kScores, {images, priors * classes});
    expect_shape(context, kPriors, {all_priors[0].contains(1) ? 1 : images, any, priors * attributes.prior_size()});
    const PartialShape locations{images, priors * (attributes.share_location ? 1 : classes) * 4};
    expect_shape(context, kLocations, locations);
    if (context.input_count() > kObjectness) {
      expect_shape(context, kObjectness, {images, priors * 2});
      expect_shape(context, kRefinements, locations);
    }
    Dim rows = attributes.keep_top_k[0];
    if (rows.min <= 0) rows = classes * (attributes.top_k > 0 ? attributes.top_k : priors);
    context.set_shape(0, {1, 1, images * rows, kRowSize});
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    T* row = context.output(0).as<T>();
    T* const end = row + context.output(0).size();
    const int64_t keep = attributes.keep_top_k[0];
    // What a class finds after `keep` boxes cannot be among the image's best.
    const SuppressionRule rule{attributes.nms_threshold, keep};
    for (int64_t image = 0; image < context.input(kScores).shape[0]; ++image) {
      const Predictions predictions(attributes, context, image);
      const int64_t per_class = limited(limited(predictions.priors, attributes.top_k), keep);
      Candidates candidates(context, predictions.priors + predictions.classes * per_class, predictions.priors);
      if (attributes.decrease_label_id) {
        predictions.select_best_class(candidates, rule);
      } else {
        predictions.select_per_class(candidates, rule);
      }
      if (keep >= 0 && candidates.size() > keep) {
        candidates.sort_by(0, &Candidate::box);
        candidates.keep_best(0, keep);
        candidates.sort_by(0, &Candidate::label);
      }
      for (const Candidate& found : candidates) {
        const Box box = predictions.box_of(found);
        row[0] = static_cast<T>(image);
        row[1] = static_cast<T>(found.label - attributes.decrease_label_id);
        row[2] = found.score;
        (attributes.clip_after_nms ? box.clipped(1, 1) : box).store(row + 3);
        row += kRowSize;
      }
    }
    std::fill(row, end, T{});
    if (row != end) *row = -1;
  }
};

}  // namespace

OVTRIM_DEFINE_OP(DetectionOutput, REAL, DetectionOutput);

}  // namespace ovtrim
