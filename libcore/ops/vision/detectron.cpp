// The ExperimentalDetectron ops that make anchors, pick regions and end the network.
#include "libcore/ops/nn/common.h"
#include "libcore/ops/op.h"
#include "libcore/ops/vision/box_deltas.h"

namespace ovtrim {
namespace {

struct PriorGridGenerator : Op {
  enum Input : uint8_t { kPriors, kFeatures, kImage };

  struct Attributes {
    int64_t h = 0;
    int64_t w = 0;
    float stride_x = 0;
    float stride_y = 0;
    bool flatten = true;
  };

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("flatten", attributes.flatten);
    visit("h", attributes.h);
    visit("w", attributes.w);
    visit("stride_x", attributes.stride_x);
    visit("stride_y", attributes.stride_y);
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    const Dim priors = expect_shape(context, kPriors, {Dim::dynamic(), 4})[0];
    const PartialShape features = expect_shape(context, kFeatures, PartialShape::dynamic(4));
    expect_shape(context, kImage, PartialShape::dynamic(4));
    OVTRIM_CHECK(Dim(0, features[2].max).contains(attributes.h) && Dim(0, features[3].max).contains(attributes.w),
                 "h and w must lie within the feature map's size");
    const PartialShape grid{features[2], features[3], priors, 4};
    context.set_shape(0, attributes.flatten ? PartialShape{element_count(grid, 0, 3), 4} : grid);
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const int64_t rows = attributes.h != 0 ? attributes.h : context.input(kFeatures).shape[2];
    const int64_t columns = attributes.w != 0 ? attributes.w : context.input(kFeatures).shape[3];
    const auto center = [&](int64_t index, T stride, int axis, int64_t cells) {
      if (stride == 0) stride = static_cast<T>(context.input(kImage).shape[axis]) / static_cast<T>(cells);
      return stride * (static_cast<T>(index) + 0.5F);
    };
    const std::span priors(context.input(kPriors).as<T>(), context.input(kPriors).size());
    T* corner = context.output(0).as<T>();
    std::fill_n(corner, context.output(0).size(), T{});
    for (int64_t cell = 0; cell < rows * columns; ++cell) {
      const T shift[] = {center(cell % columns, attributes.stride_x, 3, columns),
                         center(cell / columns, attributes.stride_y, 2, rows)};
      for (size_t i = 0; i < priors.size(); ++i) *corner++ = priors[i] + shift[i % 2];
    }
  }
};

struct TopKRois : Op {
  struct Attributes {
    int64_t max_rois = 0;
  };

  static void bind(Attributes& attributes, AttributeVisitor& visit) { visit("max_rois", attributes.max_rois); }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    expect_shape(context, 1, {expect_shape(context, 0, {Dim::dynamic(), 4})[0]});
    context.set_shape(0, {attributes.max_rois, 4});
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const int64_t count = context.input(1).size();
    const T* scores = context.input(1).as<T>();
    Candidates candidates(context, count, 0);
    for (int32_t box = 0; box < count; ++box) candidates.push_back({scores[box], box, 0, 0});
    candidates.keep_best(0, attributes.max_rois);
    for (int64_t i = 0; i < attributes.max_rois; ++i) {
      const Box box =
          i < candidates.size() ? Box::at(context.input(0).as<T>() + int64_t{4} * candidates[i].box) : Box{};
      box.store(context.output(0).as<T>() + 4 * i);
    }
  }
};

// Yields boxes, classes and scores. Class 0 is the background.
struct DetectronOutput : Op {
  enum Input : uint8_t { kRegions, kDeltas, kScores, kImageInfo };

  struct Attributes {
    int64_t num_classes = 0;
    int64_t post_nms_count = 0;
    int64_t max_detections_per_image = 0;
    InlineVector<float, 4> deltas_weights;
    float score_threshold = 0;
    float nms_threshold = 0;
    float max_delta_log_wh = 0;
    bool class_agnostic_box_regression = false;  // the deltas are per class either way
  };

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("score_threshold", attributes.score_threshold);
    visit("nms_threshold", attributes.nms_threshold);
    visit("max_delta_log_wh", attributes.max_delta_log_wh);
    visit("num_classes", attributes.num_classes);
    visit("post_nms_count", attributes.post_nms_count);
    visit("max_detections_per_image", attributes.max_detections_per_image);
    visit("class_agnostic_box_regression", attributes.class_agnostic_box_regression);
    visit("deltas_weights", attributes.deltas_weights);
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    context.set_output_count(3);
    context.set_type(1, ElementType::i32);
    expect_positive("num_classes", attributes.num_classes);
    OVTRIM_CHECK(attributes.deltas_weights.size() == 4, "deltas_weights needs 4 items");
    const Dim regions = expect_shape(context, kRegions, {Dim::dynamic(), 4})[0];
    expect_shape(context, kDeltas, {regions, 4 * attributes.num_classes});
    expect_shape(context, kScores, {regions, attributes.num_classes});
    expect_shape(context, kImageInfo, {1, 3});
    context.set_shape(0, {attributes.max_detections_per_image, 4});
    for (const int output : {1, 2}) context.set_shape(output, {attributes.max_detections_per_image});
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const int64_t regions = context.input(kRegions).shape[0];
    const int64_t classes = attributes.num_classes;
    const auto region_of = [&](const Candidate& found) {
      return Box::at(context.input(kRegions).as<T>() + int64_t{4} * found.box);
    };
    const auto box_of = [&](const Candidate& found) {
      const T* raw = context.input(kDeltas).as<T>() + 4 * (found.box * classes + found.label);
      const auto& weights = attributes.deltas_weights;
      const BoxDeltas deltas{raw[0] / weights[0], raw[1] / weights[1], raw[2] / weights[2], raw[3] / weights[3]};
      return deltas.applied_to(region_of(found), 1, attributes.max_delta_log_wh).grown(-1).clipped(INFINITY, INFINITY);
    };
    Candidates candidates(context, regions + classes * limited(regions, attributes.post_nms_count), regions);
    for (int32_t label = 1; label < classes; ++label) {
      const int64_t first = candidates.size();
      candidates.add_above(attributes.score_threshold, context.input(kScores).as<T>() + label, regions, classes,
                           {.label = label});
      candidates.keep_if(first, [&](const Candidate& found) {
        const Box region = region_of(found);
        return region.right > region.left && region.bottom > region.top;
      });
      candidates.keep_best(first);
      candidates.suppress(first, {attributes.nms_threshold, attributes.post_nms_count},
                          [&](const Candidate& found) { return box_of(found).grown(1); });
    }
    const int64_t rows = attributes.max_detections_per_image;
    if (candidates.size() > rows) {
      candidates.sort_by(0, &Candidate::box);
      candidates.keep_best(0, rows);
    }
    for (int64_t i = 0; i < rows; ++i) {
      const Candidate found = i < candidates.size() ? candidates[i] : Candidate{};
      (i < candidates.size() ? box_of(found) : Box{}).store(context.output(0).as<T>() + 4 * i);
      store_index(context.output(1), i, found.label);
      context.output(2).as<T>()[i] = found.score;
    }
  }
};

}  // namespace

OVTRIM_DEFINE_OP(ExperimentalDetectronPriorGridGenerator, REAL, PriorGridGenerator);
OVTRIM_DEFINE_OP(ExperimentalDetectronTopKROIs, REAL, TopKRois);
OVTRIM_DEFINE_OP(ExperimentalDetectronDetectionOutput, REAL, DetectronOutput);

}  // namespace ovtrim
