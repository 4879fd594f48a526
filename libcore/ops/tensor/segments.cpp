// Ops on rows that come in groups of varying size: bags of embeddings, segments and sparse rows.
#include <numeric>
#include <tuple>

#include "libcore/ops/math/formulas.h"
#include "libcore/ops/op.h"
#include "libcore/ops/operands.h"
#include "libcore/ops/strided.h"

namespace ovtrim {
namespace {

// Items [starts[i], starts[i + 1]) belong to group i.
using Starts = std::span<const int64_t>;

// `ids` names each item's group, in ascending order. Groups from `count` on are left out.
Starts starts_from_ids(const KernelContext& context, const Tensor& ids, int64_t count) {
  auto* starts = context.scratch<int64_t>(count + 1);
  std::fill_n(starts, count + 1, 0);
  for (int64_t i = 0, previous = 0, items = ids.size(); i < items; ++i) {
    const int64_t id = index_at(ids, i);
    OVTRIM_CHECK(id >= previous, "segment ids must be sorted, and not negative");
    if (id < count) ++starts[id + 1];
    previous = id;
  }
  std::partial_sum(starts, starts + count + 1, starts);
  return {starts, starts + count + 1};
}

struct BagAttributes {
  enum class Reduction : uint8_t { sum, mean };
  Reduction reduction = Reduction::sum;
};

// The three ways to say which indices form a bag. Inputs 0 and 1 are always the table and the indices.
struct ByOffsets {
  static constexpr uint32_t kShapeInputs = 0;
  static constexpr int kDefaultIndex = 3;
  static constexpr int kWeights = 4;

  static Dim bag_count(const ShapeContext& context) {
    check_integers(context, 2);
    context.shape(1, 1, 1);
    return context.shape(2, 1, 1)[0];
  }

  static Starts starts(const KernelContext& context, int64_t bags) {
    auto* starts = context.scratch<int64_t>(bags + 1);
    starts[bags] = context.input(1).size();
    for (int64_t bag = bags - 1; bag >= 0; --bag) {
      starts[bag] = index_at(context.input(2), bag);
      OVTRIM_CHECK(starts[bag] >= 0 && starts[bag] <= starts[bag + 1],
                   "offsets must be sorted, and within the indices");
    }
    return {starts, starts + bags + 1};
  }
};

struct Packed {
  static constexpr uint32_t kShapeInputs = 0;
  static constexpr int kDefaultIndex = INT32_MAX;  // it has none
  static constexpr int kWeights = 2;

  static Dim bag_count(const ShapeContext& context) { return context.shape(1, 2, 2)[0]; }

  static Starts starts(const KernelContext& context, int64_t bags) {
    auto* starts = context.scratch<int64_t>(bags + 1);
    for (int64_t bag = 0; bag <= bags; ++bag) starts[bag] = bag * context.input(1).shape[1];
    return {starts, starts + bags + 1};
  }
};

struct BySegments {
  static constexpr uint32_t kShapeInputs = bit_set(3);
  static constexpr int kDefaultIndex = 4;
  static constexpr int kWeights = 5;

  static Dim bag_count(const ShapeContext& context) {
    check_integers(context, 2);
    merge(context.shape(1, 1, 1), context.shape(2));
    return size_in(context, 3);
  }

  static Starts starts(const KernelContext& context, int64_t bags) {
    return starts_from_ids(context, context.input(2), bags);
  }
};

// An empty bag gets the row `default_index`, or zeros if that is negative.
template <class T>
void sum_bags(const BagAttributes& attributes, const KernelContext& context, Starts starts, int64_t default_index,
              const T* weights) {
  const int64_t rows = context.input(0).shape[0];
  const int64_t width = element_count(context.input(0).shape, 1);
  const Tensor& indices = context.input(1);
  const auto row_at = [&, table = context.input(0).as<T>()](int64_t index) {
    return table + normalize_index(index, rows) * width;
  };
  T* output = context.output(0).as<T>();
  const int64_t bags = std::ssize(starts) - 1;
  context.parallel_ranges(bags, (starts.back() / bags + 1) * width, [&](int64_t begin, int64_t end) {
    for (int64_t bag = begin; bag < end; ++bag) {
      T* sums = output + bag * width;
      const int64_t count = starts[bag + 1] - starts[bag];
      count == 0 && default_index >= 0 ? std::copy_n(row_at(default_index), width, sums) : std::fill_n(sums, width, 0);
      for (int64_t item = starts[bag]; item < starts[bag + 1]; ++item) {
        const T* row = row_at(index_at(indices, item));
        const T weight = weights ? weights[item] : 1;
        for (int64_t i = 0; i < width; ++i) sums[i] = formula::add(sums[i], formula::multiply(weight, row[i]));
      }
      if (attributes.reduction != BagAttributes::Reduction::mean || count == 0) continue;
      for (int64_t i = 0; i < width; ++i) sums[i] /= static_cast<T>(count);
    }
  });
}

template <class Grouping>
struct EmbeddingBag : Op {
  using Attributes = BagAttributes;
  static constexpr OpTraits kTraits{.shape_inputs = Grouping::kShapeInputs};

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    if (visit.version() >= 15) visit("reduction", attributes.reduction, {"sum", "mean"});
  }

  [[gnu::cold, gnu::noinline]] static void infer(const Attributes& /*attributes*/, ShapeContext& context) {
    check_integers(context, 1);
    PartialShape shape = context.shape(0, 1, kMaxRank);
    shape[0] = Dim::dynamic();
    context.set_shape(0, shape);
    shape[0] = Grouping::bag_count(context);
    context.set_shape(0, shape);
    if (context.input_count() > Grouping::kWeights) merge(context.shape(1), context.shape(Grouping::kWeights));
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const int inputs = context.input_count();
    sum_bags<T>(attributes, context, Grouping::starts(context, context.output(0).shape[0]),
                inputs > Grouping::kDefaultIndex ? context.input(Grouping::kDefaultIndex).integer() : -1,
                inputs > Grouping::kWeights ? context.input(Grouping::kWeights).template as<T>() : nullptr);
  }
};

struct SegmentMax : Op {
  enum class Fill : uint8_t { zero, lowest };
  struct Attributes {
    Fill fill_mode = Fill::zero;
  };
  static constexpr OpTraits kTraits{.shape_inputs = bit_set(1, 2)};

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("fill_mode", attributes.fill_mode, {"zero", "lowest"});
  }

  [[gnu::cold, gnu::noinline]] static void infer(const Attributes& /*attributes*/, ShapeContext& context) {
    check_integers(context, 1);
    PartialShape shape = context.shape(0, 1, kMaxRank);
    if (context.has_rank(1)) merge(context.shape(1), {shape[0]});
    shape[0] = Dim::dynamic();
    if (context.input_count() > 2) {
      shape[0] = size_in(context, 2);
    } else if (const Tensor* ids = context.value(1)) {
      shape[0] = ids->size() ? Dim(ids->integer(ids->size() - 1)) + 1 : 0;
    }
    context.set_shape(0, shape);
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const int64_t segments = context.output(0).shape[0];
    const int64_t width = element_count(context.output(0).shape, 1);
    const Starts starts = starts_from_ids(context, context.input(1), segments);
    const T* data = context.input(0).as<T>();
    T* best = context.output(0).as<T>();
    for (int64_t segment = 0; segment < segments; ++segment, best += width) {
      std::fill_n(best, width, attributes.fill_mode == Fill::zero ? 0 : std::numeric_limits<T>::lowest());
      for (int64_t row = starts[segment]; row < starts[segment + 1]; ++row) {
        const T* values = data + row * width;
        for (int64_t i = 0; i < width; ++i)
          best[i] = row == starts[segment] ? values[i] : formula::maximum(best[i], values[i]);
      }
    }
  }
};

// Takes a sparse matrix as values, dense shape and indices, and gives each empty row the default value in column 0.
struct SparseFillEmptyRows : Op {
  static constexpr OpTraits kTraits{.shape_inputs = bit_set(1), .sizes_outputs = true};

  [[gnu::cold, gnu::noinline]] static void infer(const Attributes& /*attributes*/, ShapeContext& context) {
    check_integers(context, 2);
    check_same_type(context, 0, 3);
    check_one_element(context, 3);
    context.set_output_count(3);
    set_index_type(context, 0, context.type(2));
    context.set_type(2, ElementType::boolean);
    const Dim given = merge(context.shape(2), {context.shape(0, 1, 1)[0], 2})[0];
    merge(context.shape(1), {2});
    const Dim rows = context.shape(1).is_static() ? sizes_of(context, 1)[0] : Dim::dynamic();
    const Dim count(given.min, (given + rows).max);
    context.set_shape(0, {count, 2});
    context.set_shape(1, {count});
    context.set_shape(2, {rows});
  }

  static void run(const Attributes& /*attributes*/, const KernelContext& context) {
    const Tensor& values = context.input(0);
    const Tensor& indices = context.input(2);
    const int64_t rows = context.input(1).integer();
    const int64_t width = bytes_of(values.type, 1);
    struct Entry {
      int64_t row, column;
      const std::byte* value;

      bool operator<(const Entry& other) const {
        return std::tie(row, column, value) < std::tie(other.row, other.column, other.value);
      }
    };
    std::vector<Entry> entries;
    const std::span is_empty(context.allocate_output(2, {rows}).as<Boolean>(), rows);
    std::ranges::fill(is_empty, 1);
    for (int64_t i = 0; i < values.shape[0]; ++i) {
      entries.push_back(
          {normalize_index(index_at(indices, 2 * i), rows), index_at(indices, 2 * i + 1), values.raw() + i * width});
      is_empty[entries.back().row] = 0;
    }
    for (int64_t row = 0; row < rows; ++row) {
      if (is_empty[row]) entries.push_back({row, 0, context.input(3).raw()});
    }
    std::sort(entries.begin(), entries.end());
    const Tensor& positions = context.allocate_output(0, {std::ssize(entries), 2});
    std::byte* output = context.allocate_output(1, {std::ssize(entries)}).raw();
    for (int64_t i = 0; i < std::ssize(entries); ++i) {
      store_index(positions, 2 * i, entries[i].row);
      store_index(positions, 2 * i + 1, entries[i].column);
      copy_bytes(output + i * width, entries[i].value, width);
    }
  }
};

}  // namespace

OVTRIM_DEFINE_OP(EmbeddingBagOffsets, NUMERIC, EmbeddingBag<ByOffsets>);
OVTRIM_DEFINE_OP(EmbeddingBagOffsetsSum, NUMERIC, EmbeddingBag<ByOffsets>);
OVTRIM_DEFINE_OP(EmbeddingBagPacked, NUMERIC, EmbeddingBag<Packed>);
OVTRIM_DEFINE_OP(EmbeddingBagPackedSum, NUMERIC, EmbeddingBag<Packed>);
OVTRIM_DEFINE_OP(EmbeddingSegmentsSum, NUMERIC, EmbeddingBag<BySegments>);
OVTRIM_DEFINE_OP(SegmentMax, NUMERIC, SegmentMax);
OVTRIM_DEFINE_OP(SparseFillEmptyRows, ANY, SparseFillEmptyRows);

}  // namespace ovtrim
