// PriorBox and PriorBoxClustered. The inputs are the sizes of a feature map and of the image; the output is a row of
// boxes, cell by cell, and a row of their variances.
#include <cmath>

#include "libcore/ops/nn/common.h"
#include "libcore/ops/op.h"
#include "libcore/ops/vision/candidates.h"

namespace ovtrim {
namespace {

using Reals = InlineVector<float, 32>;

// A box about the centre of a cell, in pixels.
struct Prior {
  float half_width;
  float half_height;
  float shift_x = 0;
  float shift_y = 0;
  bool stays_in_image = false;
};
using PriorVisitor = FunctionRef<void(const Prior&)>;

struct Grid {
  explicit Grid(const KernelContext& context)
      : rows(context.input(0).integer(0)),
        columns(context.input(0).integer(1)),
        image_height(static_cast<float>(context.input(1).integer(0))),
        image_width(static_cast<float>(context.input(1).integer(1))) {}

  int64_t rows;
  int64_t columns;
  float image_height;
  float image_width;
  float step_y = image_height / static_cast<float>(rows);
  float step_x = image_width / static_cast<float>(columns);
  float offset = 0.5F;
};

void infer_priors(ShapeContext& context, const Reals& variance, int64_t per_cell) {
  context.set_type(0, ElementType::f32);
  OVTRIM_CHECK(variance.size() <= 1 || variance.size() == 4, "variance needs 0, 1 or 4 items");
  for (const int input : {0, 1}) expect_shape(context, input, {2});
  Dim size = 4 * per_cell;
  for (const Dim side : context.bounds(0)) size = size * merge(side, Dim::dynamic());
  context.set_shape(0, {2, size});
}

// Writes one of each cell's priors.
void write_prior(const Tensor& output, const Grid& grid, int64_t index, const Prior& prior, bool clip) {
  const int64_t cell_size = output.shape[1] / (grid.rows * grid.columns);
  float* corners = output.as<float>() + 4 * index;
  for (int64_t row = 0; row < grid.rows; ++row) {
    const float y = (static_cast<float>(row) + grid.offset) * grid.step_y + prior.shift_y;
    for (int64_t column = 0; column < grid.columns; ++column, corners += cell_size) {
      const float x = (static_cast<float>(column) + grid.offset) * grid.step_x + prior.shift_x;
      Box box{x - prior.half_width, y - prior.half_height, x + prior.half_width, y + prior.half_height};
      box = box.divided(grid.image_width, grid.image_height);
      if (prior.stays_in_image) {
        box = {std::max(box.left, 0.0F), std::max(box.top, 0.0F), std::min(box.right, 1.0F),
               std::min(box.bottom, 1.0F)};
      }
      (clip ? box.clipped(1, 1) : box).store(corners);
    }
  }
}

void write_variances(const Tensor& output, const Reals& variance) {
  float* row = output.as<float>() + output.shape[1];
  for (int i = 0; i < 4; ++i) row[i] = variance.empty() ? 0.1F : variance[i % variance.size()];
  for (int64_t i = 4; i < output.shape[1]; ++i) row[i] = row[i - 4];
}

struct PriorOp : Op {
  static constexpr OpTraits kTraits{.shape_inputs = bit_set(0), .typed_by = OpTraits::kOutput};
};

struct PriorBox : PriorOp {
  struct Attributes {
    Reals min_size, max_size, aspect_ratio, density, fixed_ratio, fixed_size, variance;
    float step = 0;
    float offset = 0;
    bool clip = false;
    bool flip = false;
    bool scale_all_sizes = true;
    bool min_max_aspect_ratios_order = true;
  };

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("min_size", attributes.min_size);
    visit("max_size", attributes.max_size);
    visit("aspect_ratio", attributes.aspect_ratio);
    visit("density", attributes.density);
    visit("fixed_ratio", attributes.fixed_ratio);
    visit("fixed_size", attributes.fixed_size);
    visit("clip", attributes.clip);
    visit("flip", attributes.flip);
    visit("step", attributes.step);
    visit("offset", attributes.offset);
    visit("variance", attributes.variance);
    visit("scale_all_sizes", attributes.scale_all_sizes);
    if (visit.version() >= 8) visit("min_max_aspect_ratios_order", attributes.min_max_aspect_ratios_order);
  }

  // Each ratio once, beginning with 1.
  static Reals aspect_ratios(const Attributes& attributes) {
    Reals ratios{1};
    for (const float ratio : attributes.aspect_ratio) {
      if (std::ranges::any_of(ratios, [&](float known) { return std::abs(ratio - known) < 1e-6F; })) continue;
      ratios.push_back(ratio);
      if (attributes.flip) ratios.push_back(1 / ratio);
    }
    return ratios;
  }

  static Prior stretched(float size, float ratio) { return {size / 2 * std::sqrt(ratio), size / 2 / std::sqrt(ratio)}; }

  // Boxes of a fixed size, repeated density x density times within that size. The shifts are whole pixels.
  static void visit_dense_priors(float size, float density, float ratio, PriorVisitor visit) {
    OVTRIM_CHECK(density >= 1 && density <= 1024, "each fixed_size needs a density from 1 to 1024");
    const int count = static_cast<int>(density);
    const float shift = std::trunc(size / static_cast<float>(count));
    const auto shift_of = [&](int index) { return (static_cast<float>(index) + 0.5F) * shift - std::trunc(size / 2); };
    Prior prior = stretched(size, ratio);
    prior.stays_in_image = true;
    for (int i = 0; i < count * count; ++i) {
      prior.shift_x = shift_of(i % count);
      prior.shift_y = shift_of(i / count);
      visit(prior);
    }
  }

  // `unit` scales min_size.
  static void for_each_prior(const Attributes& attributes, float unit, PriorVisitor visit) {
    const Reals ratios = aspect_ratios(attributes);
    for (int i = 0; i < attributes.fixed_size.size(); ++i) {
      for (const float ratio : attributes.fixed_ratio.empty() ? ratios : attributes.fixed_ratio) {
        visit_dense_priors(attributes.fixed_size[i], attributes.density[i], ratio, visit);
      }
    }
    for (int i = 0; i < attributes.min_size.size(); ++i) {
      const float size = attributes.min_size[i] * unit;
      const bool has_max = attributes.scale_all_sizes && i < attributes.max_size.size();
      const Prior large = stretched(std::sqrt(size * attributes.max_size[i]), 1);
      visit(stretched(size, 1));
      if (has_max && attributes.min_max_aspect_ratios_order) visit(large);
      if (attributes.scale_all_sizes || i == attributes.min_size.size() - 1) {
        const float base = attributes.scale_all_sizes ? size : attributes.min_size[0] * unit;
        for (int j = 1; j < ratios.size(); ++j) visit(stretched(base, ratios[j]));
      }
      if (has_max && !attributes.min_max_aspect_ratios_order) visit(large);
    }
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    int64_t count = 0;
    for_each_prior(attributes, 1, [&](const Prior&) { ++count; });
    infer_priors(context, attributes.variance, count);
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    Grid grid(context);
    // MXNet's priors give sizes and the step as fractions of the image's height.
    const float unit = attributes.scale_all_sizes ? 1 : grid.image_height;
    if (attributes.step != 0) {
      const bool is_automatic = !attributes.scale_all_sizes && attributes.step == -1;
      grid.step_x = grid.step_y = is_automatic ? grid.step_y : attributes.step * unit;
      grid.offset = attributes.offset;
    }
    int64_t index = 0;
    for_each_prior(attributes, unit,
                   [&](const Prior& prior) { write_prior(context.output(0), grid, index++, prior, attributes.clip); });
    write_variances(context.output(0), attributes.variance);
  }
};

struct PriorBoxClustered : PriorOp {
  struct Attributes {
    Reals width, height, variance;
    float step = 0;
    float step_w = 0;
    float step_h = 0;
    float offset = 0;
    bool clip = true;
  };

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("step", attributes.step);
    visit("step_w", attributes.step_w);
    visit("step_h", attributes.step_h);
    visit("width", attributes.width);
    visit("height", attributes.height);
    visit("clip", attributes.clip);
    visit("offset", attributes.offset);
    visit("variance", attributes.variance);
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    OVTRIM_CHECK(attributes.width.size() == attributes.height.size(), "width and height need as many items");
    infer_priors(context, attributes.variance, attributes.width.size());
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    Grid grid(context);
    grid.offset = attributes.offset;
    if (attributes.step != 0 || attributes.step_w != 0 || attributes.step_h != 0) {
      grid.step_x = attributes.step_w != 0 ? attributes.step_w : attributes.step;
      grid.step_y = attributes.step_h != 0 ? attributes.step_h : attributes.step;
    }
    for (int i = 0; i < attributes.width.size(); ++i) {
      write_prior(context.output(0), grid, i, {attributes.width[i] / 2, attributes.height[i] / 2}, attributes.clip);
    }
    write_variances(context.output(0), attributes.variance);
  }
};

}  // namespace

OVTRIM_DEFINE_OP(PriorBox, REAL, PriorBox);
OVTRIM_DEFINE_OP(PriorBoxClustered, REAL, PriorBoxClustered);

}  // namespace ovtrim
