// MaxPool and AvgPool.
#include "libcore/ops/nn/common.h"
#include "libcore/ops/nn/sliding_window.h"
#include "libcore/ops/op.h"

namespace ovtrim {
namespace {

void bind_pool(PoolAttributes& attributes, AttributeVisitor& visit, bool has_dilations) {
  bind_window(attributes.window, visit, has_dilations);
  visit("kernel", attributes.kernel);
  visit("rounding_type", attributes.window.rounding, {"floor", "ceil", "ceil_torch"});
}

PartialShape pooled_shape(const PoolAttributes& attributes, const ShapeContext& context) {
  const PartialShape& data = context.shape(0, 3, 2 + kMaxSpatialRank);
  OVTRIM_CHECK(attributes.kernel.size() == data.size() - 2, "the kernel needs %d sizes", data.size() - 2);
  return windowed_shape(attributes.window, data, attributes.kernel);
}

// The sizes of a pooling, and its loop over the planes.
struct Pooling : SlidingWindow {
  Pooling(const PoolAttributes& attributes, const KernelContext& context)
      : SlidingWindow(attributes.window, context.input(0).shape, context.output(0).shape, attributes.kernel) {}

  void for_each_plane(const KernelContext& context, FunctionRef<void(int64_t)> pool) const {
    const int64_t cost = output_plane * product(&WindowAxis::kernel);
    context.parallel_ranges(context.output(0).size() / output_plane, cost, [&](int64_t begin, int64_t end) {
      for (int64_t plane = begin; plane < end; ++plane) pool(plane);
    });
  }

  int64_t input_plane = product(&WindowAxis::size);
  int64_t output_plane = product(&WindowAxis::positions);
  int64_t step = axes[2].stride;
};

struct MaxPool : Op {
  using Attributes = PoolAttributes;

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    attributes.has_indices = visit.version() >= 8;
    bind_pool(attributes, visit, visit.version() >= 8);
    if (!attributes.has_indices) return;
    visit("index_element_type", attributes.index_type);
    visit("axis", attributes.axis);
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    if (attributes.has_indices) {
      context.set_output_count(2);
      set_index_type(context, 1, attributes.index_type);
    }
    const PartialShape shape = pooled_shape(attributes, context);
    normalize_axis(attributes.axis, shape.size());
    context.set_shape(0, shape);
    if (attributes.has_indices) context.set_shape(1, shape);
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    using Limits = std::numeric_limits<T>;
    const Tensor& data = context.input(0);
    const Pooling pooling(attributes, context);
    const int64_t period = element_count(data.shape, normalize_axis(attributes.axis, data.rank()));
    // Where in its plane each maximum lies, or -1 until a tap has been seen.
    int64_t* all_places = context.scratch<int64_t>(context.output(0).size());
    pooling.for_each_plane(context, [&](int64_t plane) {
      const int64_t first = plane * pooling.output_plane;
      const T* source = data.as<T>() + plane * pooling.input_plane;
      T* best = context.output(0).as<T>() + first;
      int64_t* places = all_places + first;
      std::fill_n(best, pooling.output_plane, Limits::has_infinity ? -Limits::infinity() : Limits::lowest());
      std::fill_n(places, pooling.output_plane, -1);
      pooling.for_each_run([&](const SlidingWindow::Run& run) {
        for (int64_t i = run.position, place = run.place; i < run.position + run.count; ++i, place += pooling.step) {
          places[i] = source[place] > best[i] || places[i] < 0 ? place : places[i];
          best[i] = std::max(best[i], source[place]);
        }
      });
      for (int64_t i = 0; i < pooling.output_plane; ++i) {
        if (places[i] < 0) best[i] = Limits::lowest();  // a window that lies in the padding alone
        if (!attributes.has_indices) continue;
        store_index(context.output(1), first + i,
                    places[i] < 0 ? 0 : (plane * pooling.input_plane + places[i]) % period);
      }
    });
  }
};

struct AvgPool : Op {
  using Attributes = PoolAttributes;

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    bind_pool(attributes, visit, visit.version() >= 16);
    visit("exclude-pad", attributes.exclude_pad);
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    context.set_shape(0, pooled_shape(attributes, context));
  }

  static float divisor_at(const Pooling& pooling, int64_t position, bool by_kernel) {
    if (by_kernel) return static_cast<float>(pooling.product(&WindowAxis::kernel));
    int64_t taps = 1;
    for (int axis = kMaxSpatialRank - 1; axis >= 0; --axis) {
      const WindowAxis& along = pooling.axes[axis];
      taps *=
          indices_within(along.place(position % along.positions, 0), along.dilation, along.kernel, along.size).size();
      position /= along.positions;
    }
    return static_cast<float>(std::max<int64_t>(taps, 1));
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const Pooling pooling(attributes, context);
    auto* divisors = context.scratch<float>(pooling.output_plane);
    const bool by_kernel = divides_by_kernel(attributes);
    for (int64_t i = 0; i < pooling.output_plane; ++i) divisors[i] = divisor_at(pooling, i, by_kernel);
    pooling.for_each_plane(context, [&](int64_t plane) {
      const T* source = context.input(0).as<T>() + plane * pooling.input_plane;
      T* sums = context.output(0).as<T>() + plane * pooling.output_plane;
      std::fill_n(sums, pooling.output_plane, T{});
      pooling.for_each_run([&](const SlidingWindow::Run& run) {
        for (int64_t i = 0; i < run.count; ++i) sums[run.position + i] += source[run.place + i * pooling.step];
      });
      for (int64_t i = 0; i < pooling.output_plane; ++i) sums[i] /= divisors[i];
    });
  }
};

}  // namespace

OVTRIM_DEFINE_OP(MaxPool, NUMERIC, MaxPool);
OVTRIM_DEFINE_OP(AvgPool, REAL, AvgPool);

}  // namespace ovtrim
