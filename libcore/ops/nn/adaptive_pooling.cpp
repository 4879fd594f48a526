// AdaptiveAvgPool and AdaptiveMaxPool, whose second input gives the output's spatial sizes.
#include "libcore/ops/nn/common.h"
#include "libcore/ops/nn/sliding_window.h"
#include "libcore/ops/op.h"

namespace ovtrim {
namespace {

PartialShape adapted_shape(const ShapeContext& context) {
  PartialShape shape = context.shape(0, 3, 2 + kMaxSpatialRank);
  OVTRIM_CHECK(element_count(shape, 2).max > 0, "there is nothing to pool");
  expect_shape(context, 1, {shape.size() - 2});
  std::ranges::copy(context.bounds(1), shape.begin() + 2);
  return shape;
}

// The part of a plane that one output element covers.
class Bin {
 public:
  Bin(const Shape& input, const Shape& output, int64_t position) {
    for (int axis = input.size() - 1, slot = kMaxSpatialRank - 1; axis >= 2; --axis, --slot) {
      const int64_t index = position % output[axis];
      ranges_[slot] = {index * input[axis] / output[axis], ceil_div((index + 1) * input[axis], output[axis])};
      sizes_[slot] = input[axis];
      position /= output[axis];
    }
  }

  int64_t size() const { return ranges_[0].size() * ranges_[1].size() * ranges_[2].size(); }

  template <class Visitor>
  void for_each_place(Visitor visit) const {
    for (int64_t z = ranges_[0].begin; z < ranges_[0].end; ++z) {
      for (int64_t y = ranges_[1].begin; y < ranges_[1].end; ++y) {
        for (int64_t x = ranges_[2].begin; x < ranges_[2].end; ++x) visit((z * sizes_[1] + y) * sizes_[2] + x);
      }
    }
  }

 private:
  IndexRange ranges_[kMaxSpatialRank] = {{0, 1}, {0, 1}, {0, 1}};
  int64_t sizes_[kMaxSpatialRank] = {1, 1, 1};
};

void pool_bins(const KernelContext& context, FunctionRef<float(int64_t index, const float* plane, const Bin&)> pool) {
  const Tensor& data = context.input(0);
  const Tensor& output = context.output(0);
  const int64_t input_plane = element_count(data.shape, 2);
  const int64_t output_plane = element_count(output.shape, 2);
  const float* source = data.as<float>();
  auto* target = output.as<float>();
  context.parallel_ranges(output.size(), 16 + input_plane / output_plane, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      target[i] = pool(i, source + i / output_plane * input_plane, Bin(data.shape, output.shape, i));
    }
  });
}

struct AdaptiveAvgPool : Op {
  static constexpr OpTraits kTraits{.shape_inputs = bit_set(1)};

  static void infer(const Attributes& /*attributes*/, ShapeContext& context) {
    context.set_shape(0, adapted_shape(context));
  }

  template <class T>
  static void run(const Attributes& /*attributes*/, const KernelContext& context) {
    pool_bins(context, [](int64_t, const T* plane, const Bin& bin) {
      double sum = 0;
      bin.for_each_place([&](int64_t place) { sum += plane[place]; });
      return static_cast<T>(sum / static_cast<double>(bin.size()));
    });
  }
};

struct AdaptiveMaxPool : Op {
  struct Attributes {
    ElementType index_type = ElementType::i64;
  };
  static constexpr OpTraits kTraits{.shape_inputs = bit_set(1)};

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("index_element_type", attributes.index_type);
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    context.set_output_count(2);
    set_index_type(context, 1, attributes.index_type);
    for (const int output : {0, 1}) context.set_shape(output, adapted_shape(context));
  }

  template <class T>
  static void run(const Attributes& /*attributes*/, const KernelContext& context) {
    pool_bins(context, [&](int64_t index, const T* plane, const Bin& bin) {
      int64_t best = -1;
      bin.for_each_place([&](int64_t place) { best = best < 0 || plane[place] > plane[best] ? place : best; });
      store_index(context.output(1), index, best);
      return plane[best];
    });
  }
};

}  // namespace

OVTRIM_DEFINE_OP(AdaptiveAvgPool, REAL, AdaptiveAvgPool);
OVTRIM_DEFINE_OP(AdaptiveMaxPool, REAL, AdaptiveMaxPool);

}  // namespace ovtrim
