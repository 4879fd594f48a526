// MVN, GroupNormalization, BatchNormInference, NormalizeL2, GRN and LRN.
#include <bit>
#include <cmath>

#include "libcore/ops/nn/attributes.h"
#include "libcore/ops/nn/axis_groups.h"
#include "libcore/ops/nn/common.h"
#include "libcore/ops/op.h"

namespace ovtrim {
namespace {

// Writes the group less its mean, and returns its variance.
float center(const AxisGroup& group) {
  const auto count = static_cast<double>(group.offsets.size());
  double sum = 0;
  for (const int64_t at : group.offsets) sum += group.source[at];
  const auto mean = static_cast<float>(sum / count);
  double squares = 0;
  for (const int64_t at : group.offsets) {
    const double deviation = group.target[at] = group.source[at] - mean;
    squares += deviation * deviation;
  }
  return static_cast<float>(squares / count);
}

void divide_by_norm(const KernelContext& context, AxisSet axes, float eps, NormEpsMode mode) {
  for_each_group(context, context.input(0).shape, axes, [&](const AxisGroup& group) {
    double sum = 0;
    for (const int64_t at : group.offsets) sum += group.source[at] * group.source[at];
    const auto squares = static_cast<float>(sum);
    const float norm = std::sqrt(mode == NormEpsMode::add ? squares + eps : std::max(squares, eps));
    for (const int64_t at : group.offsets) group.target[at] = group.source[at] / norm;
  });
}

// For ops that keep the shape of their data, and take axes as input 1.
struct AlongAxes : Op {
  static constexpr OpTraits kTraits{.shape_inputs = bit_set(1)};

  static void infer_shape(ShapeContext& context) {
    check_axes_input(context, 1);
    context.set_shape(0, context.shape(0));
  }
  static AxisSet axes_of(const KernelContext& context) {
    return axis_set_of(context.input(1), context.input(0).rank());
  }
};

struct Mvn : AlongAxes {
  using Attributes = MvnAttributes;

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    attributes.has_axes_input = visit.version() >= 6;
    visit("eps", attributes.eps);
    visit("normalize_variance", attributes.normalize_variance);
    if (attributes.has_axes_input) {
      visit("eps_mode", attributes.eps_mode, {"INSIDE_SQRT", "OUTSIDE_SQRT"});
    } else {
      visit("across_channels", attributes.across_channels);
    }
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    if (attributes.has_axes_input) check_axes_input(context, 1);
    context.set_shape(0, context.shape(0));
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const AxisSet axes = attributes.has_axes_input ? axes_of(context) : ~0U << (attributes.across_channels ? 1 : 2);
    for_each_group(context, context.input(0).shape, axes, [&](const AxisGroup& group) {
      const float variance = center(group);
      if (!attributes.normalize_variance) return;
      const float deviation = attributes.eps_mode == MvnEpsMode::inside_sqrt ? std::sqrt(variance + attributes.eps)
                                                                             : std::sqrt(variance) + attributes.eps;
      for (const int64_t at : group.offsets) group.target[at] /= deviation;
    });
  }
};

struct GroupNormalization : Op {
  using Attributes = GroupNormalizationAttributes;

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("num_groups", attributes.num_groups);
    visit("epsilon", attributes.epsilon);
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    const PartialShape& data = context.shape(0, 2, kMaxRank);
    expect_positive("num_groups", attributes.num_groups);
    expect_multiple("channels", data[1], attributes.num_groups);
    for (const int input : {1, 2}) expect_shape(context, input, {data[1]});
    context.set_shape(0, data);
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const Shape& shape = context.input(0).shape;
    const int64_t channels = shape[1] / attributes.num_groups;
    const int64_t plane = element_count(shape, 2);
    const T* scales = context.input(1).as<T>();
    const T* biases = context.input(2).as<T>();
    const Shape rows{shape[0] * attributes.num_groups, channels * plane};
    for_each_group(context, rows, bit_set(1), [&](const AxisGroup& group) {
      const float deviation = std::sqrt(center(group) + static_cast<float>(attributes.epsilon));
      const int64_t first = group.index % attributes.num_groups * channels;
      T* value = group.target;
      for (int64_t channel = first; channel < first + channels; ++channel) {
        const T scale = scales[channel] / deviation;
        for (int64_t i = 0; i < plane; ++i, ++value) *value = *value * scale + biases[channel];
      }
    });
  }
};

struct BatchNormInference : Op {
  using Attributes = BatchNormAttributes;

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    attributes.data_input = visit.version() >= 5 ? 0 : 2;
    visit("epsilon", attributes.epsilon);
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    const PartialShape& data = context.shape(static_cast<int>(attributes.data_input), 2, kMaxRank);
    for (const int input : {attributes.gamma_input(), attributes.beta_input(), 3, 4}) {
      expect_shape(context, input, {data[1]});
    }
    context.set_shape(0, data);
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const Tensor& data = context.input(static_cast<int>(attributes.data_input));
    const T* gamma = context.input(attributes.gamma_input()).as<T>();
    const T* beta = context.input(attributes.beta_input()).as<T>();
    const T* mean = context.input(3).as<T>();
    const T* variance = context.input(4).as<T>();
    const T* source = data.as<T>();
    T* target = context.output(0).as<T>();
    const int64_t size = element_count(data.shape, 2);
    context.parallel_ranges(data.size() / size, size, [&](int64_t begin, int64_t end) {
      for (int64_t plane = begin; plane < end; ++plane) {
        const int64_t c = plane % data.shape[1];
        const T scale = gamma[c] / std::sqrt(variance[c] + static_cast<T>(attributes.epsilon));
        for (int64_t i = plane * size; i < (plane + 1) * size; ++i) target[i] = (source[i] - mean[c]) * scale + beta[c];
      }
    });
  }
};

struct NormalizeL2 : AlongAxes {
  using Attributes = NormalizeL2Attributes;

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("eps", attributes.eps);
    visit("eps_mode", attributes.eps_mode, {"add", "max"});
  }

  static void infer(const Attributes& /*attributes*/, ShapeContext& context) { infer_shape(context); }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    if (const AxisSet axes = axes_of(context))
      return divide_by_norm(context, axes, attributes.eps, attributes.eps_mode);
    // Without axes, the specification divides each element by itself.
    const T* source = context.input(0).as<T>();
    std::transform(source, source + context.input(0).size(), context.output(0).as<T>(), [](T x) { return x != 0; });
  }
};

struct Grn : Op {
  struct Attributes {
    float bias = 1;
  };

  static void bind(Attributes& attributes, AttributeVisitor& visit) { visit("bias", attributes.bias); }

  static void infer(const Attributes& /*attributes*/, ShapeContext& context) {
    context.set_shape(0, context.shape(0, 2, 4));
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    divide_by_norm(context, bit_set(1), attributes.bias, NormEpsMode::add);
  }
};

struct Lrn : AlongAxes {
  struct Attributes {
    double alpha = 0;
    double beta = 0;
    double bias = 0;
    int64_t size = 0;
  };

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("alpha", attributes.alpha);
    visit("beta", attributes.beta);
    visit("bias", attributes.bias);
    visit("size", attributes.size);
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    expect_positive("size", attributes.size);
    infer_shape(context);
  }

  // Sums the elements within `reach` of each along one axis.
  static void sum_neighbours(const KernelContext& context, int axis, int64_t reach, const float* source, float* sums) {
    const Shape& shape = context.input(0).shape;
    const int64_t size = shape[axis];
    const int64_t inner = element_count(shape, axis + 1);
    context.parallel_ranges(element_count(shape, 0, axis + 1), inner * reach, [&](int64_t begin, int64_t end) {
      std::fill(sums + begin * inner, sums + end * inner, 0.0F);
      for (int64_t row = begin; row < end; ++row) {
        const int64_t last = row + std::min(reach, size - 1 - row % size);
        for (int64_t other = row - std::min(reach, row % size); other <= last; ++other) {
          for (int64_t i = 0; i < inner; ++i) sums[row * inner + i] += source[other * inner + i];
        }
      }
    });
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const AxisSet axes = axes_of(context);
    const int64_t count = context.input(0).size();
    const T* source = context.input(0).as<T>();
    T* target = context.output(0).as<T>();
    T* sums = target;
    T* spare = context.scratch<T>(count);
    std::transform(source, source + count, sums, [](T x) { return x * x; });
    for (int axis = 0; axis < context.input(0).rank(); ++axis) {
      if (!has_axis(axes, axis)) continue;
      sum_neighbours(context, axis, (attributes.size - 1) / 2, sums, spare);
      std::swap(sums, spare);
    }
    const auto scale = static_cast<T>(attributes.alpha / std::pow(attributes.size, std::popcount(axes)));
    const auto bias = static_cast<T>(attributes.bias);
    const auto beta = static_cast<T>(attributes.beta);
    context.parallel_ranges(count, 32, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) target[i] = source[i] / std::pow(bias + scale * sums[i], beta);
    });
  }
};

}  // namespace

OVTRIM_DEFINE_OP(MVN, REAL, Mvn);
OVTRIM_DEFINE_OP(GroupNormalization, REAL, GroupNormalization);
OVTRIM_DEFINE_OP(BatchNormInference, REAL, BatchNormInference);
OVTRIM_DEFINE_OP(NormalizeL2, REAL, NormalizeL2);
OVTRIM_DEFINE_OP(GRN, REAL, Grn);
OVTRIM_DEFINE_OP(LRN, REAL, Lrn);

}  // namespace ovtrim
