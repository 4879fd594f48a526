// Ops that copy their data, and then write updates into it. Updates are applied in order, so the last of several for
// one place wins.
#include "libcore/ops/math/formulas.h"
#include "libcore/ops/op.h"
#include "libcore/ops/strided.h"
#include "libcore/ops/tensor/indexing.h"

namespace ovtrim {
namespace {

constexpr int kIndices = 1;
constexpr int kUpdates = 2;
constexpr int kAxis = 3;

enum class Reduction : uint8_t { none, sum, prod, min, max, sub, mean };

// For booleans a sum is OR, a product AND and a difference XOR.
template <class T>
T reduce(Reduction reduction, T present, T update) {
  constexpr bool kIsBoolean = std::is_same_v<T, Boolean>;
  switch (reduction) {
    case Reduction::sum:
    case Reduction::mean: return kIsBoolean ? present || update : formula::add(present, update);
    case Reduction::sub: return kIsBoolean ? present != update : formula::subtract(present, update);
    case Reduction::prod: return formula::multiply(present, update);
    case Reduction::min: return formula::minimum(update, present);
    case Reduction::max: return formula::maximum(update, present);
    default: return update;
  }
}

// Gives the data's shape.
const PartialShape& infer_scatter(ShapeContext& context) {
  check_integers(context, kIndices);
  check_same_arithmetic(context, 0, kUpdates);
  context.set_shape(0, context.shape(0));
  return context.shape(0);
}

struct ScatterUpdate : Op {
  static constexpr OpTraits kTraits{.shape_inputs = bit_set(kAxis)};

  [[gnu::cold, gnu::noinline]] static void infer(const Attributes& /*attributes*/, ShapeContext& context) {
    check_same_type(context, 0, kUpdates);
    const PartialShape& data = infer_scatter(context);
    if (!context.value(kAxis)) return;
    const int axis = axis_of(*context.value(kAxis), data.size());
    PartialShape updates;
    append(updates, data, 0, axis);
    append(updates, context.shape(kIndices));
    append(updates, data, axis + 1);
    merge(context.shape(kUpdates), updates);
  }

  static void run(const Attributes& /*attributes*/, const KernelContext& context) {
    copy_input(context);
    const Tensor& output = context.output(0);
    const Tensor& indices = context.input(kIndices);
    const AroundAxis layout(output.shape, axis_of(context.input(kAxis), output.rank()));
    const int64_t count = indices.size();
    const int64_t bytes = bytes_of(output.type, layout.inner);
    const std::byte* updates = context.input(kUpdates).raw();
    context.parallel_ranges(layout.outer, count * layout.inner, [&](int64_t begin, int64_t end) {
      for (int64_t table = begin; table < end; ++table) {
        for (int64_t i = 0; i < count; ++i) {
          const int64_t row = table * layout.size + normalize_index(index_at(indices, i), layout.size);
          copy_bytes(output.raw() + row * bytes, updates + (table * count + i) * bytes, bytes);
        }
      }
    });
  }
};

struct ScatterNDUpdate : Op {
  struct Attributes {
    Reduction reduction = Reduction::none;
  };

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    if (visit.version() >= 15) visit("reduction", attributes.reduction, {"none", "sum", "prod", "min", "max", "sub"});
  }

  [[gnu::cold, gnu::noinline]] static void infer(const Attributes& /*attributes*/, ShapeContext& context) {
    const PartialShape& data = infer_scatter(context);
    PartialShape updates = context.shape(kIndices, 1, kMaxRank);
    const Dim depth = updates.back();
    if (!depth.is_static()) return;
    OVTRIM_CHECK(depth.min <= data.size(), "an index has %ld parts, too many for the data", depth.min);
    updates.pop_back();
    append(updates, data, static_cast<int>(depth.min));
    // One element may come as a list of one.
    updates.empty() ? check_one_element(context, kUpdates) : void(merge(context.shape(kUpdates), updates));
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    copy_input(context);
    const Tensor& output = context.output(0);
    const Tensor& indices = context.input(kIndices);
    const int64_t items = element_count(indices.shape, 0, indices.rank() - 1);
    const int64_t inner = element_count(output.shape, static_cast<int>(indices.shape.back()));
    const T* update = context.input(kUpdates).as<T>();
    T* elements = output.as<T>();
    for (int64_t item = 0; item < items; ++item, update += inner) {
      T* slice = elements + slice_named_by(indices, item, output.shape, 0, 0) * inner;
      if (attributes.reduction == Reduction::none) {
        std::copy_n(update, inner, slice);
      } else {
        for (int64_t i = 0; i < inner; ++i) slice[i] = reduce(attributes.reduction, slice[i], update[i]);
      }
    }
  }
};

// Calls `apply` with the offsets of each update and of its place in the output. Updates for one place come in order,
// and on one thread.
void for_each_update(const KernelContext& context, FunctionRef<void(int64_t place, int64_t update)> apply) {
  const Tensor& output = context.output(0);
  const Tensor& indices = context.input(kIndices);
  const int axis = axis_of(context.input(kAxis), output.rank());
  const int64_t stride = element_count(output.shape, axis + 1);
  const StridedView operands[] = {elements_at_index_zero(output, indices.shape, axis), indices};
  for_each_row(context, operands, [&](const StridedRow& row) {
    const Offsets places(operands[0], row, 0);
    const Offsets updates(operands[1], row, 1);
    for (int64_t i = 0; i < row.count; ++i) {
      apply(places[i] + normalize_index(index_at(indices, updates[i]), output.shape[axis]) * stride, updates[i]);
    }
  });
}

struct ScatterElementsUpdate : Op {
  struct Attributes {
    Reduction reduction = Reduction::none;
    bool use_init_val = true;
  };
  static constexpr OpTraits kTraits{.shape_inputs = bit_set(kAxis)};

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    if (visit.version() < 12) return;
    visit("reduction", attributes.reduction, {"none", "sum", "prod", "min", "max", "sub", "mean"});
    visit("use_init_val", attributes.use_init_val);
  }

  [[gnu::cold, gnu::noinline]] static void infer(const Attributes& /*attributes*/, ShapeContext& context) {
    const PartialShape& data = infer_scatter(context);
    const PartialShape indices = merge(context.shape(kIndices), context.shape(kUpdates));
    if (const Tensor* axis = context.value(kAxis)) check_element_indices(data, indices, axis_of(*axis, data.size()));
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    copy_input(context);
    const int64_t size = context.output(0).size();
    T* elements = context.output(0).as<T>();
    const T* updates = context.input(kUpdates).as<T>();
    const bool averages = attributes.reduction == Reduction::mean;
    int64_t* hits = averages || !attributes.use_init_val ? context.scratch<int64_t>(size) : nullptr;
    if (hits) std::fill_n(hits, size, 0);
    for_each_update(context, [&](int64_t place, int64_t update) {
      const bool starts_anew = hits && hits[place]++ == 0 && !attributes.use_init_val;
      elements[place] = starts_anew ? updates[update] : reduce(attributes.reduction, elements[place], updates[update]);
    });
    for (int64_t i = 0; averages && i < size; ++i) {
      if (hits[i]) elements[i] = formula::python_divide(elements[i], static_cast<T>(hits[i] + attributes.use_init_val));
    }
  }
};

}  // namespace

OVTRIM_DEFINE_OP(ScatterElementsUpdate, ALL, ScatterElementsUpdate);
OVTRIM_DEFINE_OP(ScatterNDUpdate, ALL, ScatterNDUpdate);
OVTRIM_DEFINE_OP(ScatterUpdate, ANY, ScatterUpdate);

}  // namespace ovtrim
