// Ops that find where values are.
#include <compare>
#include <numeric>

#include "libcore/ops/op.h"
#include "libcore/ops/operands.h"
#include "libcore/ops/strided.h"
#include "libcore/ops/tensor/attributes.h"
#include "libcore/ops/tensor/order_key.h"

namespace ovtrim {
namespace {

// A scalar counts as a vector of one.
struct NonZero : Op {
  using Attributes = ShapeOfAttributes;
  static constexpr OpTraits kTraits{.sizes_outputs = true};

  static void bind(Attributes& attributes, AttributeVisitor& visit) { visit("output_type", attributes.output_type); }

  [[gnu::cold, gnu::noinline]] static void infer(const Attributes& attributes, ShapeContext& context) {
    set_index_type(context, 0, attributes.output_type);
    context.set_shape(0, PartialShape::dynamic(2));
    const PartialShape& data = context.shape(0);
    context.set_shape(0, {std::max(data.size(), 1), {0, element_count(data).max}});
  }

  template <class T>
  static void run(const Attributes& /*attributes*/, const KernelContext& context) {
    const Tensor& data = context.input(0);
    const Shape shape = data.rank() ? data.shape : Shape{1};
    const T* elements = data.as<T>();
    const int64_t count = data.size() - std::count(elements, elements + data.size(), T{0});
    const Tensor& output = context.allocate_output(0, {shape.size(), count});
    Shape position(shape.size(), 0);
    for (int64_t found = 0; found < count;) {
      if (*elements++ != 0) {
        for (int axis = 0; axis < shape.size(); ++axis) store_index(output, axis * count + found, position[axis]);
        ++found;
      }
      for (int axis = shape.size() - 1; axis >= 0 && ++position[axis] == shape[axis]; --axis) position[axis] = 0;
    }
  }
};

// The slices of a tensor along one axis, compared through the keys of their elements.
struct Slices {
  AroundAxis layout;
  const int64_t* keys;

  std::strong_ordering compare(int64_t a, int64_t b) const {
    for (int64_t table = 0; table < layout.outer; ++table) {
      const int64_t* first = keys + (table * layout.size + a) * layout.inner;
      const int64_t* second = keys + (table * layout.size + b) * layout.inner;
      for (int64_t i = 0; i < layout.inner; ++i) {
        if (first[i] != second[i]) return first[i] <=> second[i];
      }
    }
    return std::strong_ordering::equal;
  }

  // For each slice, the first that equals it. `order` becomes the slices' sorted order.
  std::vector<int64_t> first_occurrences(std::vector<int64_t>& order) const {
    std::ranges::sort(order, [this](int64_t a, int64_t b) {
      const std::strong_ordering ordering = compare(a, b);
      return std::is_eq(ordering) ? a < b : std::is_lt(ordering);
    });
    std::vector<int64_t> firsts(order.size());
    for (size_t i = 0; i < order.size(); ++i) {
      firsts[order[i]] = i > 0 && std::is_eq(compare(order[i - 1], order[i])) ? firsts[order[i - 1]] : order[i];
    }
    return firsts;
  }
};

// Gives the distinct elements or slices, where each first occurs, which of them each one is, and how often each occurs.
struct Unique : Op {
  using Attributes = UniqueAttributes;
  static constexpr OpTraits kTraits{.shape_inputs = bit_set(1), .sizes_outputs = true};

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("sorted", attributes.sorted);
    visit("index_element_type", attributes.index_element_type);
    visit("count_element_type", attributes.count_element_type);
  }

  [[gnu::cold, gnu::noinline]] static void infer(const Attributes& attributes, ShapeContext& context) {
    context.set_output_count(4);
    for (int i = 1; i < 4; ++i) {
      set_index_type(context, i, i < 3 ? attributes.index_element_type : attributes.count_element_type);
      context.set_shape(i, {Dim::dynamic()});
    }
    const bool has_axis = context.input_count() > 1;
    if (!has_axis) context.set_shape(0, {Dim::dynamic()});
    if (has_axis && !context.value(1)) return;
    PartialShape shape = has_axis ? context.shape(0) : PartialShape{element_count(context.shape(0))};
    Dim& along = shape[has_axis ? axis_of(*context.value(1), shape.size()) : 0];
    context.set_shape(2, {along});
    along.min = std::min<int64_t>(along.min, 1);
    context.set_shape(0, shape);
    context.set_shape(1, {along});
    context.set_shape(3, {along});
  }

  static void run_on_keys(const Attributes& attributes, const KernelContext& context, const int64_t* keys) {
    const Tensor& data = context.input(0);
    const bool has_axis = context.input_count() > 1;
    const int axis = has_axis ? axis_of(context.input(1), data.rank()) : 0;
    Shape shape = has_axis ? data.shape : Shape{data.size()};
    const AroundAxis layout(shape, axis);
    std::vector<int64_t> distinct(layout.size);
    std::iota(distinct.begin(), distinct.end(), 0);
    const std::vector<int64_t> firsts = Slices{layout, keys}.first_occurrences(distinct);
    if (!attributes.sorted) std::iota(distinct.begin(), distinct.end(), 0);
    std::erase_if(distinct, [&](int64_t slice) { return firsts[slice] != slice; });

    const int64_t count = shape[axis] = std::ssize(distinct);
    std::byte* output = context.allocate_output(0, shape).raw();
    const Tensor& positions = context.allocate_output(1, {count});
    const Tensor& inverse = context.allocate_output(2, {layout.size});
    const Tensor& occurrences = context.allocate_output(3, {count});
    std::vector<int64_t> ranks(layout.size);
    std::vector<int64_t> tallies(layout.size);
    for (const int64_t first : firsts) ++tallies[first];
    const int64_t bytes = bytes_of(data.type, layout.inner);
    for (int64_t i = 0; i < count; ++i) {
      ranks[distinct[i]] = i;
      store_index(positions, i, distinct[i]);
      store_index(occurrences, i, tallies[distinct[i]]);
      for (int64_t table = 0; table < layout.outer; ++table) {
        copy_bytes(output + (table * count + i) * bytes, data.raw() + (table * layout.size + distinct[i]) * bytes,
                   bytes);
      }
    }
    for (int64_t slice = 0; slice < layout.size; ++slice) store_index(inverse, slice, ranks[firsts[slice]]);
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const Tensor& data = context.input(0);
    auto* keys = context.scratch<int64_t>(data.size());
    std::transform(data.as<T>(), data.as<T>() + data.size(), keys, order_key<T>);
    run_on_keys(attributes, context, keys);
  }
};

enum class Side { left, right };

// Writes to output 0 where each value would go in its row of `sorted`, to that side of its equals.
template <class Bound, class T>
void find_places(const KernelContext& context, const Bound* sorted, int64_t length, const T* values,
                 int64_t values_in_row, Side side) {
  constexpr int64_t kCostOfASearch = 32;
  const Tensor& output = context.output(0);
  context.parallel_ranges(output.size(), kCostOfASearch, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const Bound* row = sorted + i / values_in_row * length;
      const auto value = static_cast<Bound>(values[i]);
      const auto is_before = [=](Bound bound) { return side == Side::left ? bound < value : !(value < bound); };
      store_index(output, i, std::partition_point(row, row + length, is_before) - row);
    }
  });
}

struct Bucketize : Op {
  using Attributes = BucketizeAttributes;

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("output_type", attributes.output_type);
    visit("with_right_bound", attributes.with_right_bound);
  }

  [[gnu::cold, gnu::noinline]] static void infer(const Attributes& attributes, ShapeContext& context) {
    set_index_type(context, 0, attributes.output_type);
    context.set_shape(0, context.shape(0));
    context.shape(1, 1, 1);
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const Tensor& data = context.input(0);
    const Tensor& buckets = context.input(1);
    // The bounds may have another type than the data.
    auto* bounds = context.scratch<double>(buckets.size());
    for (int64_t i = 0; i < buckets.size(); ++i) bounds[i] = buckets.real(i);
    const Side side = attributes.with_right_bound ? Side::left : Side::right;
    find_places(context, bounds, buckets.size(), data.as<T>(), data.size(), side);
  }
};

struct SearchSorted : Op {
  struct Attributes {
    bool right_mode = false;
    ElementType output_type = ElementType::i64;
  };

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("right_mode", attributes.right_mode);
    visit("output_type", attributes.output_type);
  }

  [[gnu::cold, gnu::noinline]] static void infer(const Attributes& attributes, ShapeContext& context) {
    check_same_arithmetic(context, 0, 1);
    set_index_type(context, 0, attributes.output_type);
    context.set_shape(0, context.shape(1));
    PartialShape sorted = context.shape(0, 1, kMaxRank);
    sorted.back() = Dim::dynamic();
    if (sorted.size() > 1) context.set_shape(0, merge(context.shape(1), sorted));
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const Tensor& sorted = context.input(0);
    const Tensor& values = context.input(1);
    const int64_t values_in_row = sorted.rank() > 1 ? values.shape.back() : values.size();
    const Side side = attributes.right_mode ? Side::right : Side::left;
    find_places(context, sorted.as<T>(), sorted.shape.back(), values.as<T>(), values_in_row, side);
  }
};

}  // namespace

OVTRIM_DEFINE_OP(Bucketize, NUMERIC, Bucketize);
OVTRIM_DEFINE_OP(NonZero, ALL, NonZero);
OVTRIM_DEFINE_OP(SearchSorted, NUMERIC, SearchSorted);
OVTRIM_DEFINE_OP(Unique, ALL, Unique);

}  // namespace ovtrim
