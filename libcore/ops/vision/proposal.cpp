// Region proposals: Proposal, GenerateProposals and ExperimentalDetectronGenerateProposalsSingleImage.
#include "libcore/ops/nn/common.h"
#include "libcore/ops/op.h"
#include "libcore/ops/vision/box_deltas.h"

namespace ovtrim {
namespace {

// One image's scores [anchors, cells] and deltas [anchors, 4, cells]. A box's number counts [cell, anchor].
struct Predictions {
  const float* scores;
  const float* deltas;
  int64_t anchors;
  int64_t cells;

  int64_t size() const { return anchors * cells; }
  float score(int64_t box) const { return scores[box % anchors * cells + box / anchors]; }
  BoxDeltas deltas_of(int64_t box) const {
    const float* first = deltas + box % anchors * 4 * cells + box / anchors;
    return {first[0], first[cells], first[2 * cells], first[3 * cells]};
  }
};

// The image's size, and the least size of a box in it.
struct ImageLimits {
  // `info` is the height, the width and either one scale or one for each.
  ImageLimits(const float* info, int64_t items, float min_size)
      : height(info[0]), width(info[1]), min_height(min_size * info[2]), min_width(min_size * info[items - 1]) {}

  Box clip(const Box& box, float pixel) const { return box.clipped(width - pixel, height - pixel); }
  bool admits(const Box& box, float pixel) const {
    return box.right - box.left + pixel >= min_width && box.bottom - box.top + pixel >= min_height;
  }

  float height;
  float width;
  float min_height;
  float min_width;
};

// Adds each box, with a score of zero if it is too small, and keeps the best.
void add_best(Candidates& candidates, const Predictions& predictions, int64_t limit,
              FunctionRef<bool(int64_t)> is_large) {
  for (int32_t box = 0; box < predictions.size(); ++box)
    candidates.push_back({is_large(box) ? predictions.score(box) : 0, box, 0, 0});
  candidates.keep_best(0, limit);
}

struct Proposal : Op {
  enum Input : uint8_t { kScores, kDeltas, kImageInfo };

  struct Attributes {
    int64_t base_size = 0;
    int64_t pre_nms_topn = 0;
    int64_t post_nms_topn = 0;
    int64_t feat_stride = 1;
    int64_t min_size = 1;
    InlineVector<float, 32> ratio, scale;
    float nms_thresh = 0;
    float box_size_scale = 1;
    float box_coordinate_scale = 1;
    bool clip_before_nms = true;
    bool clip_after_nms = false;
    bool normalize = false;
    bool is_tensorflow = false;
    bool has_scores = true;  // version 1 has one output

    float pixel() const { return is_tensorflow ? 0 : 1; }
  };

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    attributes.has_scores = visit.version() >= 4;
    visit("base_size", attributes.base_size);
    visit("pre_nms_topn", attributes.pre_nms_topn);
    visit("post_nms_topn", attributes.post_nms_topn);
    visit("nms_thresh", attributes.nms_thresh);
    visit("feat_stride", attributes.feat_stride);
    visit("min_size", attributes.min_size);
    visit("ratio", attributes.ratio);
    visit("scale", attributes.scale);
    visit("clip_before_nms", attributes.clip_before_nms);
    visit("clip_after_nms", attributes.clip_after_nms);
    visit("normalize", attributes.normalize);
    visit("box_size_scale", attributes.box_size_scale);
    visit("box_coordinate_scale", attributes.box_coordinate_scale);
    std::string framework = attributes.is_tensorflow ? "tensorflow" : "";
    visit("framework", framework);
    attributes.is_tensorflow = framework == "tensorflow";
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    context.set_output_count(1 + attributes.has_scores);
    expect_positive("post_nms_topn", attributes.post_nms_topn);
    const Dim any = Dim::dynamic();
    const Dim anchors = attributes.ratio.size() * attributes.scale.size();
    const PartialShape scores = expect_shape(context, kScores, {any, anchors * 2, any, any});
    const Dim rows =
        expect_shape(context, kDeltas, {scores[0], anchors * 4, scores[2], scores[3]})[0] * attributes.post_nms_topn;
    expect_shape(context, kImageInfo, {Dim(3, 4)});
    context.set_shape(0, {rows, 5});
    if (attributes.has_scores) context.set_shape(1, {rows});
  }

  static Box anchor_at(const Attributes& attributes, int64_t anchor, int64_t row, int64_t column) {
    const auto base = static_cast<float>(attributes.base_size);
    const float ratio = attributes.ratio[anchor / attributes.scale.size()];
    const float scale = attributes.scale[anchor % attributes.scale.size()];
    const auto whole = [&](float size) { return attributes.is_tensorflow ? size : std::round(size); };
    const float width = whole(std::sqrt(base * base / ratio));
    const float half_width = (width * scale - attributes.pixel()) / 2;
    const float half_height = (whole(width * ratio) * scale - attributes.pixel()) / 2;
    // TensorFlow's boxes have y first, and its anchors are centred on a cell's corner.
    if (attributes.is_tensorflow) std::swap(row, column);
    const float center = attributes.is_tensorflow ? 0 : (base - 1) / 2;
    const float x = static_cast<float>(column) * static_cast<float>(attributes.feat_stride) + center;
    const float y = static_cast<float>(row) * static_cast<float>(attributes.feat_stride) + center;
    return {x - half_width, y - half_height, x + half_width, y + half_height};
  }

  static Box box_at(const Attributes& attributes, const Predictions& predictions, const ImageLimits& limits,
                    int64_t columns, int64_t index) {
    const int64_t cell = index / predictions.anchors;
    Box box = anchor_at(attributes, index % predictions.anchors, cell / columns, cell % columns);
    if (attributes.is_tensorflow) box = limits.clip(box, 0);
    const BoxDeltas raw = predictions.deltas_of(index);
    const BoxDeltas deltas{raw.x / attributes.box_coordinate_scale, raw.y / attributes.box_coordinate_scale,
                           raw.log_width / attributes.box_size_scale, raw.log_height / attributes.box_size_scale};
    box = deltas.applied_to(box, attributes.pixel());
    return attributes.clip_before_nms ? limits.clip(box, attributes.pixel()) : box;
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const Shape& shape = context.input(kScores).shape;
    const Tensor& info = context.input(kImageInfo);
    ImageLimits limits(info.as<T>(), info.size(), static_cast<T>(attributes.min_size));
    if (attributes.is_tensorflow) std::swap(limits.height, limits.width);
    const T pixel = attributes.pixel();
    for (const Tensor* output : context.outputs) std::fill_n(output->as<T>(), output->size(), T{});
    for (int64_t image = 0; image < shape[0]; ++image) {
      // An image's scores for the background come first.
      const int64_t size = element_count(shape, 1) / 2;
      const Predictions predictions{context.input(kScores).as<T>() + (2 * image + 1) * size,
                                    context.input(kDeltas).as<T>() + 4 * image * size, shape[1] / 2,
                                    shape[2] * shape[3]};
      const auto box_of = [&](int64_t index) { return box_at(attributes, predictions, limits, shape[3], index); };
      Candidates candidates(context, size, size);
      add_best(candidates, predictions, attributes.pre_nms_topn,
               [&](int64_t index) { return limits.admits(box_of(index), pixel); });
      candidates.suppress(0, {attributes.nms_thresh, attributes.post_nms_topn},
                          [&](const Candidate& candidate) { return box_of(candidate.box).grown(pixel); });

      T* rows = context.output(0).as<T>();
      int64_t row = image * attributes.post_nms_topn;
      for (const Candidate& found : candidates) {
        Box box = attributes.clip_after_nms ? limits.clip(box_of(found.box), 0) : box_of(found.box);
        if (attributes.normalize) box = box.divided(limits.width, limits.height);
        rows[5 * row] = static_cast<T>(image);
        box.store(rows + 5 * row + 1);
        if (attributes.has_scores) context.output(1).as<T>()[row] = found.score;
        ++row;
      }
      if (candidates.size() < attributes.post_nms_topn) rows[5 * row] = -1;
    }
  }
};

// The two ops of Detectron's kind, which are given their anchors.
struct AnchoredProposals : Op {
  enum Input : uint8_t { kImageInfo, kAnchors, kDeltas, kScores };

  struct Attributes {
    int64_t pre_nms_count = 0;
    int64_t post_nms_count = 0;
    float min_size = 0;
    float nms_threshold = 0;
    float nms_eta = 1;
    bool normalized = true;
    ElementType roi_num_type = ElementType::i64;
  };

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("min_size", attributes.min_size);
    visit("nms_threshold", attributes.nms_threshold);
    visit("post_nms_count", attributes.post_nms_count);
    visit("pre_nms_count", attributes.pre_nms_count);
  }

  static Predictions predictions_for(const KernelContext& context, int64_t image) {
    const Shape& shape = context.input(kScores).shape;
    const int64_t size = element_count(shape, shape.size() - 3);
    return {context.input(kScores).as<float>() + image * size, context.input(kDeltas).as<float>() + 4 * image * size,
            shape[shape.size() - 3], element_count(shape, shape.size() - 2)};
  }

  static Box box_at(const KernelContext& context, const Predictions& predictions, const ImageLimits& limits,
                    float pixel, int64_t index) {
    constexpr float kLargestLog = 4.1351666F;  // Detectron's log(1000 / 16)
    const Box anchor = Box::at(context.input(kAnchors).as<float>() + 4 * index);
    return limits.clip(predictions.deltas_of(index).applied_to(anchor, pixel, kLargestLog).grown(-pixel), pixel);
  }
};

struct GenerateProposals : AnchoredProposals {
  static constexpr OpTraits kTraits{.sizes_outputs = true};

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    AnchoredProposals::bind(attributes, visit);
    visit("normalized", attributes.normalized);
    visit("nms_eta", attributes.nms_eta);
    visit("roi_num_type", attributes.roi_num_type);
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    context.set_output_count(3);
    set_index_type(context, 2, attributes.roi_num_type);
    OVTRIM_CHECK(attributes.post_nms_count >= 0, "post_nms_count must not be negative");
    const PartialShape scores = expect_shape(context, kScores, PartialShape::dynamic(4));
    expect_shape(context, kImageInfo, {scores[0], Dim(3, 4)});
    expect_shape(context, kAnchors, {scores[2], scores[3], scores[1], 4});
    expect_shape(context, kDeltas, {scores[0], scores[1] * 4, scores[2], scores[3]});
    const Dim rows(0, (scores[0] * attributes.post_nms_count).max);
    context.set_shape(0, {rows, 4});
    context.set_shape(1, {rows});
    context.set_shape(2, {scores[0]});
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const Tensor& info = context.input(kImageInfo);
    const int64_t images = info.shape[0];
    const int64_t size = context.input(kAnchors).size() / 4;
    const T pixel = attributes.normalized ? 0 : 1;
    const auto limits_of = [&](int64_t image) {
      return ImageLimits(info.as<T>() + image * info.shape[1], info.shape[1], attributes.min_size);
    };
    const auto box_of = [&](const Candidate& found) {
      return box_at(context, predictions_for(context, found.image), limits_of(found.image), pixel, found.box);
    };
    Candidates candidates(context, size + images * limited(size, attributes.post_nms_count), size);
    for (int32_t image = 0; image < images; ++image) {
      const int64_t first = candidates.size();
      const Predictions predictions = predictions_for(context, image);
      for (int32_t box = 0; box < size; ++box) candidates.push_back({predictions.score(box), box, 0, image});
      candidates.keep_best(first, attributes.pre_nms_count);
      candidates.keep_if(first, [&](const Candidate& found) { return limits_of(image).admits(box_of(found), pixel); });
      candidates.suppress(first, {attributes.nms_threshold, attributes.post_nms_count, attributes.nms_eta},
                          [&](const Candidate& found) { return box_of(found).grown(pixel); });
    }
    T* boxes = context.allocate_output(0, {candidates.size(), 4}).template as<T>();
    T* scores = context.allocate_output(1, {candidates.size()}).template as<T>();
    for (int64_t i = 0; i < candidates.size(); ++i) {
      box_of(candidates[i]).store(boxes + 4 * i);
      scores[i] = candidates[i].score;
    }
    const Tensor& counts = context.allocate_output(2, {images});
    for (int64_t image = 0, next = 0; image < images; ++image) {
      const int64_t first = next;
      while (next < candidates.size() && candidates[next].image == image) ++next;
      store_index(counts, image, next - first);
    }
  }
};

struct SingleImageProposals : AnchoredProposals {
  static void infer(const Attributes& attributes, ShapeContext& context) {
    context.set_output_count(2);
    const PartialShape scores = expect_shape(context, kScores, PartialShape::dynamic(3));
    expect_shape(context, kImageInfo, {3});
    expect_shape(context, kAnchors, {element_count(scores), 4});
    expect_shape(context, kDeltas, {scores[0] * 4, scores[1], scores[2]});
    context.set_shape(0, {attributes.post_nms_count, 4});
    context.set_shape(1, {attributes.post_nms_count});
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const Predictions predictions = predictions_for(context, 0);
    ImageLimits limits(context.input(kImageInfo).as<T>(), 3, 0);
    limits.min_height = limits.min_width = attributes.min_size;  // not scaled here
    const auto box_of = [&](int64_t index) { return box_at(context, predictions, limits, 1, index); };
    Candidates candidates(context, predictions.size(), predictions.size());
    add_best(candidates, predictions, attributes.pre_nms_count,
             [&](int64_t index) { return limits.admits(box_of(index), 1); });
    candidates.suppress(0, {attributes.nms_threshold, attributes.post_nms_count},
                        [&](const Candidate& found) { return box_of(found.box); });
    for (int64_t i = 0; i < attributes.post_nms_count; ++i) {
      (i < candidates.size() ? box_of(candidates[i].box) : Box{}).store(context.output(0).as<T>() + 4 * i);
      context.output(1).as<T>()[i] = i < candidates.size() ? candidates[i].score : 0;
    }
  }
};

}  // namespace

OVTRIM_DEFINE_OP(Proposal, REAL, Proposal);
OVTRIM_DEFINE_OP(GenerateProposals, REAL, GenerateProposals);
OVTRIM_DEFINE_OP(ExperimentalDetectronGenerateProposalsSingleImage, REAL, SingleImageProposals);

}  // namespace ovtrim
