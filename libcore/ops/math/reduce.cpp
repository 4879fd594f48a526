#include <functional>

#include "libcore/ops/math/accumulate.h"
#include "libcore/ops/math/attributes.h"
#include "libcore/ops/math/formulas.h"
#include "libcore/ops/op.h"
#include "libcore/ops/operands.h"

namespace ovtrim {
namespace {

struct ReduceOp : Op {
  using Attributes = ReduceAttributes;
  static constexpr OpTraits kTraits{.shape_inputs = bit_set(1)};

  static void bind(Attributes& attributes, AttributeVisitor& visit) { visit("keep_dims", attributes.keep_dims); }

  [[gnu::cold, gnu::noinline]] static void infer(const Attributes& attributes, ShapeContext& context) {
    PartialShape shape = context.shape(0);
    const Tensor* axes = context.value(1);
    if (!axes && !attributes.keep_dims) {
      // Several axes may repeat, which leaves the rank open.
      const bool is_one_axis = element_count(context.shape(1)) == 1 && !shape.empty();
      if (is_one_axis) context.set_shape(0, PartialShape::dynamic(shape.size() - 1));
      return;
    }
    const AxisSet reduced = axes ? axis_set_of(*axes, shape.size()) : 0;
    for (int axis = shape.size() - 1; axis >= 0; --axis) {
      if (!axes) shape[axis] = hull(shape[axis], 1);
      if (!has_axis(reduced, axis)) continue;
      shape[axis] = 1;
      if (!attributes.keep_dims) shape.erase(axis);
    }
    context.set_shape(0, shape);
  }
};

// Sets every output to `*identity`, and has `body` combine the input (operand 1) into it (operand 0).
[[gnu::noinline]] void reduce_rows(const KernelContext& context, void* identity, RowFunction body) {
  const Tensor& input = context.input(0);
  const Tensor& output = context.output(0);
  const AxisSet reduced = axis_set_of(context.input(1), input.rank());
  Shape kept = input.shape;
  for (int axis = 0; axis < kept.size(); ++axis) {
    if (has_axis(reduced, axis)) kept[axis] = 1;
  }
  const StridedView operands[] = {{output, kept}, input};
  copy_view(context, operands[0], Tensor{output.type, {}, identity});
  for_each_row(context, operands, body);
}

enum class Start { zero, one, lowest, highest };

template <class T>
constexpr T value_of(Start start) {
  using Limits = std::numeric_limits<std::conditional_t<std::is_same_v<T, Boolean>, bool, T>>;
  switch (start) {
    case Start::zero: return 0;
    case Start::one: return 1;
    case Start::lowest: return Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
    default: return Limits::has_infinity ? Limits::infinity() : Limits::max();
  }
}

template <Start Identity, auto Combine, auto Term = std::identity{}>
struct Reduce : ReduceOp {
  template <class T>
  static void run(const Attributes& /*attributes*/, const KernelContext& context) {
    constexpr T kIdentity = value_of<T>(Identity);
    T identity = kIdentity;
    reduce_rows(context, &identity, [](const StridedRow& row) {
      const Lane<T> output = row.lane<T>(0);
      const Lane<T> input = row.lane<T>(1);
      const auto dense_term = [first = &input[0]](int64_t i) -> T { return Term(first[i]); };
      if (input.is_dense() && output.stride == 0) {
        output[0] = Combine(output[0], fold_terms(kIdentity, row.count, Combine, dense_term));
        return;
      }
      int64_t i =
          input.is_dense() && output.is_dense() ? combine_vectors(&output[0], row.count, Combine, dense_term) : 0;
      for (const int64_t count = row.count; i < count; ++i)
        output[i] = Combine(output[i], static_cast<T>(Term(input[i])));
    });
  }
};

using ReduceSum = Reduce<Start::zero, formula::add>;

struct ReduceMean : ReduceOp {
  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    ReduceSum::run<T>(attributes, context);
    const Tensor& output = context.output(0);
    const int64_t outputs = output.size();
    const int64_t terms = context.input(0).size() / outputs;
    for (T& sum : std::span(output.as<T>(), outputs)) sum = formula::divide(sum, static_cast<T>(terms));
  }
};

struct ReduceL2 : ReduceOp {
  static constexpr auto kSquare = [](auto x) { return formula::multiply(x, x); };

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    Reduce<Start::zero, formula::add, kSquare>::run<T>(attributes, context);
    const Tensor& output = context.output(0);
    for (T& sum : std::span(output.as<T>(), output.size())) {
      sum = std::is_integral_v<T> ? formula::saturate<T>(std::sqrt(sum)) : static_cast<T>(std::sqrt(sum));
    }
  }
};

struct CumSum : Op {
  struct Attributes {
    bool exclusive = false;
    bool reverse = false;
  };

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("exclusive", attributes.exclusive);
    visit("reverse", attributes.reverse);
  }

  static void infer(const Attributes& /*attributes*/, ShapeContext& context) {
    if (context.input_count() > 1) check_one_element(context, 1);
    context.set_shape(0, context.shape(0, 1, kMaxRank));
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    // Neighbouring columns are summed together, so that memory is read in runs.
    constexpr int64_t kColumns = 64;
    const Tensor& data = context.input(0);
    const AroundAxis layout(data.shape, context.input_count() > 1 ? axis_of(context.input(1), data.rank()) : 0);
    const T* input = data.as<T>();
    T* output = context.output(0).as<T>();
    const int64_t groups = ceil_div(layout.inner, kColumns);
    const int64_t cost = layout.size * std::min(layout.inner, kColumns);
    context.parallel_ranges(layout.outer * groups, cost, [&](int64_t begin, int64_t end) {
      for (int64_t task = begin; task < end; ++task) {
        const int64_t column = task % groups * kColumns;
        const int64_t width = std::min(kColumns, layout.inner - column);
        T sums[kColumns] = {};
        for (int64_t step = 0; step < layout.size; ++step) {
          const int64_t position = attributes.reverse ? layout.size - 1 - step : step;
          const int64_t first = (task / groups * layout.size + position) * layout.inner + column;
          for (int64_t j = 0; j < width; ++j) {
            const T before = sums[j];
            sums[j] = formula::add(before, input[first + j]);
            output[first + j] = attributes.exclusive ? before : sums[j];
          }
        }
      }
    });
  }
};

}  // namespace

OVTRIM_DEFINE_OP(CumSum, NUMERIC, CumSum);
OVTRIM_DEFINE_OP(ReduceL1, NUMERIC, Reduce<Start::zero, formula::add, formula::abs>);
OVTRIM_DEFINE_OP(ReduceL2, NUMERIC, ReduceL2);
OVTRIM_DEFINE_OP(ReduceLogicalAnd, BOOLEAN, Reduce<Start::one, std::logical_and{}>);
OVTRIM_DEFINE_OP(ReduceLogicalOr, BOOLEAN, Reduce<Start::zero, std::logical_or{}>);
OVTRIM_DEFINE_OP(ReduceMax, ALL, Reduce<Start::lowest, formula::maximum>);
OVTRIM_DEFINE_OP(ReduceMean, NUMERIC, ReduceMean);
OVTRIM_DEFINE_OP(ReduceMin, ALL, Reduce<Start::highest, formula::minimum>);
OVTRIM_DEFINE_OP(ReduceProd, NUMERIC, Reduce<Start::one, formula::multiply>);
OVTRIM_DEFINE_OP(ReduceSum, NUMERIC, ReduceSum);

}  // namespace ovtrim
