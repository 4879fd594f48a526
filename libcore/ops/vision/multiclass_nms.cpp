// MulticlassNms and MatrixNms, from PaddlePaddle. They yield rows of [class, score, box], the index of each row's box,
// and the number of rows for each image.
#include <cmath>

#include "libcore/ops/nn/common.h"
#include "libcore/ops/op.h"
#include "libcore/ops/vision/candidates.h"

namespace ovtrim {
namespace {

enum Input : uint8_t { kBoxes, kScores, kRegionCounts };
enum class ResultOrder : uint8_t { class_id, score, none };
enum class Decay : uint8_t { gaussian, linear };

struct MulticlassAttributes {
  int64_t nms_top_k = -1;
  int64_t keep_top_k = -1;
  int64_t background_class = -1;
  float score_threshold = 0;
  float iou_threshold = 0;
  float nms_eta = 1;
  float gaussian_sigma = 2;
  float post_threshold = 0;
  Decay decay_function = Decay::linear;
  ResultOrder sort_result_type = ResultOrder::none;
  bool sort_result_across_batch = false;
  ElementType output_type = ElementType::i64;
  bool normalized = true;
};

// Either classes share boxes [images, boxes, 4], with scores [images, classes, boxes]; or each has its own,
// [classes, boxes, 4] with scores [classes, boxes], and a third input divides them among the images.
// A candidate's box counts along the whole axis.
class Detections {
 public:
  explicit Detections(const KernelContext& context)
      : shares_boxes(context.input(kScores).rank() == 3),
        images(context.input(shares_boxes ? kScores : kRegionCounts).shape[0]),
        classes(context.input(kScores).shape[shares_boxes ? 1 : 0]),
        boxes(context.input(kBoxes).shape[1]),
        corners_(context.input(kBoxes).as<float>()) {}

  Box box_of(const Candidate& found) const {
    return Box::at(corners_ + 4 * ((shares_boxes ? found.image : found.label) * boxes + found.box));
  }
  int64_t index_of(const Candidate& found) const {
    return shares_boxes ? found.image * boxes + found.box : found.box * classes + found.label;
  }

  const bool shares_boxes;
  const int64_t images;
  const int64_t classes;
  const int64_t boxes;

 private:
  const float* corners_;
};

struct Multiclass : Op {
  using Attributes = MulticlassAttributes;
  static constexpr OpTraits kTraits{.sizes_outputs = true};

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("sort_result_type", attributes.sort_result_type, {"classid", "score", "none"});
    visit("sort_result_across_batch", attributes.sort_result_across_batch);
    visit("output_type", attributes.output_type);
    visit("nms_top_k", attributes.nms_top_k);
    visit("keep_top_k", attributes.keep_top_k);
    visit("score_threshold", attributes.score_threshold);
    visit("background_class", attributes.background_class);
    visit("normalized", attributes.normalized);
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    context.set_output_count(3);
    for (const int output : {1, 2}) set_index_type(context, output, attributes.output_type);
    const Dim any = Dim::dynamic();
    const PartialShape boxes = expect_shape(context, kBoxes, {any, any, 4});
    const bool shares_boxes = context.shape(kScores).size() != 2;
    const PartialShape scores = expect_shape(
        context, kScores, shares_boxes ? PartialShape{boxes[0], any, boxes[1]} : PartialShape{boxes[0], boxes[1]});
    const Dim images = shares_boxes ? scores[0] : expect_shape(context, kRegionCounts, {any})[0];
    const Dim per_image = scores[shares_boxes ? 1 : 0] * limited(boxes[1].max, attributes.nms_top_k);
    const Dim rows(0, (images * limited(per_image.max, attributes.keep_top_k)).max);
    context.set_shape(0, {rows, 6});
    context.set_shape(1, {rows, 1});
    context.set_shape(2, {images});
  }

  // `thin_out` gets the best candidates of one class of one image, from `first` on.
  static void select(const Attributes& attributes, const KernelContext& context, float score_threshold,
                     FunctionRef<void(Candidates& candidates, int64_t first)> thin_out) {
    const Detections all(context);
    const int64_t per_image = all.classes * limited(all.boxes, attributes.nms_top_k);
    Candidates candidates(context, all.boxes + std::min(all.images * per_image, context.input(kScores).size()),
                          all.boxes);
    const Tensor& counts = context.allocate_output(2, {all.images});
    int64_t first_box = 0;
    for (int32_t image = 0; image < all.images; ++image) {
      const int64_t boxes =
          all.shares_boxes ? all.boxes : std::max<int64_t>(context.input(kRegionCounts).integer(image), 0);
      OVTRIM_CHECK(boxes <= all.boxes - first_box, "the images have more than the %ld boxes that there are", all.boxes);
      const float* scores =
          context.input(kScores).as<float>() + (all.shares_boxes ? image * all.classes * boxes : first_box);
      const int64_t first_of_image = candidates.size();
      for (int32_t label = 0; label < all.classes; ++label) {
        if (label == attributes.background_class) continue;
        const int64_t first = candidates.size();
        candidates.add_above(score_threshold, scores + label * all.boxes, boxes, 1, {.label = label, .image = image});
        candidates.keep_best(first, attributes.nms_top_k);
        for (int64_t i = first; i < candidates.size(); ++i) candidates[i].box += static_cast<int32_t>(first_box);
        thin_out(candidates, first);
      }
      candidates.keep_best(first_of_image, attributes.keep_top_k);
      if (attributes.sort_result_type == ResultOrder::class_id) candidates.sort_by(first_of_image, &Candidate::label);
      store_index(counts, image, candidates.size() - first_of_image);
      if (!all.shares_boxes) first_box += boxes;
    }
    if (attributes.sort_result_across_batch) {
      if (attributes.sort_result_type == ResultOrder::score) candidates.keep_best(0);
      if (attributes.sort_result_type == ResultOrder::class_id) candidates.sort_by(0, &Candidate::label);
    }
    auto* row = context.allocate_output(0, {candidates.size(), 6}).as<float>();
    const Tensor& indices = context.allocate_output(1, {candidates.size(), 1});
    for (int64_t i = 0; i < candidates.size(); ++i, row += 6) {
      row[0] = static_cast<float>(candidates[i].label);
      row[1] = candidates[i].score;
      all.box_of(candidates[i]).store(row + 2);
      store_index(indices, i, all.index_of(candidates[i]));
    }
  }
};

struct MulticlassNms : Multiclass {
  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    Multiclass::bind(attributes, visit);
    visit("iou_threshold", attributes.iou_threshold);
    visit("nms_eta", attributes.nms_eta);
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const Detections all(context);
    const SuppressionRule rule{inclusive_threshold(attributes.iou_threshold), -1, std::min(attributes.nms_eta, 1.0F)};
    select(attributes, context, inclusive_threshold(attributes.score_threshold),
           [&](Candidates& candidates, int64_t first) {
             candidates.suppress(
                 first, rule, [&](const Candidate& found) { return all.box_of(found).grown(!attributes.normalized); });
           });
  }
};

// Each box's score decays by its overlap with better ones, less so where those are overlapped themselves.
struct MatrixNms : Multiclass {
  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    Multiclass::bind(attributes, visit);
    visit("decay_function", attributes.decay_function, {"gaussian", "linear"});
    visit("gaussian_sigma", attributes.gaussian_sigma);
    visit("post_threshold", attributes.post_threshold);
  }

  static float overlap_of(const Attributes& attributes, const Box& a, const Box& b) {
    if (a.left > b.right || b.left > a.right || a.top > b.bottom || b.top > a.bottom) return 0;
    const float pixel = attributes.normalized ? 0 : 1;
    return intersection_over_union(a.grown(pixel), b.grown(pixel));
  }

  static float decay_of(const Attributes& attributes, float overlap, float of_better) {
    if (attributes.decay_function == Decay::linear) return (1 - overlap) / (1 - of_better + 1e-10F);
    return std::exp((of_better * of_better - overlap * overlap) * attributes.gaussian_sigma);
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const Detections all(context);
    select(attributes, context, attributes.score_threshold, [&](Candidates& candidates, int64_t first) {
      float* largest_overlaps = candidates.workspace();
      for (int64_t i = first; i < candidates.size(); ++i) {
        float largest = 0;
        float decay = 1;
        for (int64_t j = first; j < i; ++j) {
          const float overlap = overlap_of(attributes, all.box_of(candidates[i]), all.box_of(candidates[j]));
          if (overlap == 0) continue;
          largest = std::max(largest, overlap);
          decay = std::min(decay, decay_of(attributes, overlap, largest_overlaps[j - first]));
        }
        largest_overlaps[i - first] = largest;
        candidates[i].score *= decay;
      }
      candidates.keep_if(first, [&](const Candidate& found) { return found.score > attributes.post_threshold; });
    });
  }
};

}  // namespace

OVTRIM_DEFINE_OP(MulticlassNms, REAL, MulticlassNms);
OVTRIM_DEFINE_OP(MatrixNms, REAL, MatrixNms);

}  // namespace ovtrim
