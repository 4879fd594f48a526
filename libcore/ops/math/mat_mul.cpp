#include "libcore/ops/math/accumulate.h"
#include "libcore/ops/math/attributes.h"
#include "libcore/ops/math/formulas.h"
#include "libcore/ops/op.h"
#include "libcore/ops/operands.h"

namespace ovtrim {

template <class T>
void add_products(const KernelContext& context, const StridedView& sums, const StridedView& a, const StridedView& b) {
  const StridedView operands[] = {sums, a, b};
  for_each_row(context, operands, [](const StridedRow& row) {
    using formula::add, formula::multiply;
    const Lane<T> output = row.lane<T>(0);
    const Lane<T> x = row.lane<T>(1);
    const Lane<T> y = row.lane<T>(2);
    const T* dense_x = &x[0];
    const T* dense_y = &y[0];
    if (output.stride == 0 && x.is_dense() && y.is_dense()) {
      const auto product = [=](int64_t i) { return multiply(dense_x[i], dense_y[i]); };
      output[0] = add(output[0], fold_terms(T{0}, row.count, add, product));
      return;
    }
    int64_t i = 0;
    if (output.is_dense() && x.stride == 0 && y.is_dense()) {
      const auto product = [factor = x[0], dense_y](int64_t j) { return multiply(factor, dense_y[j]); };
      i = combine_vectors(&output[0], row.count, add, product);
    }
    for (const int64_t count = row.count; i < count; ++i) output[i] = add(output[i], multiply(x[i], y[i]));
  });
}

template void add_products<float>(const KernelContext&, const StridedView&, const StridedView&, const StridedView&);
template void add_products<int32_t>(const KernelContext&, const StridedView&, const StridedView&, const StridedView&);
template void add_products<int64_t>(const KernelContext&, const StridedView&, const StridedView&, const StridedView&);

namespace {

// Takes the last two axes off `shape`, and gives them as the product sees them: the free one, then the summed one.
std::pair<Dim, Dim> pop_matrix(PartialShape& shape, bool sums_rows) {
  const int rank = shape.size();
  const std::pair<Dim, Dim> matrix = rank == 1   ? std::pair{Dim(1), shape[0]}
                                     : sums_rows ? std::pair{shape[rank - 1], shape[rank - 2]}
                                                 : std::pair{shape[rank - 2], shape[rank - 1]};
  shape.resize(std::max(rank - 2, 0));
  return matrix;
}

void swap_last_axes(StridedView& view) {
  std::swap(view.shape.end()[-2], view.shape.back());
  std::swap(view.strides.end()[-2], view.strides.back());
}

// As [batch..., free, summed].
StridedView as_matrices(const Tensor& tensor, bool sums_rows) {
  Shape shape = tensor.shape;
  if (tensor.rank() == 1) shape.insert(0, 1);
  StridedView view(tensor, shape);
  if (sums_rows && tensor.rank() > 1) swap_last_axes(view);
  return view;
}

void insert_axis(StridedView& view, int axes_after) {
  view.shape.insert(view.shape.size() - axes_after, 1);
  view.strides.insert(view.strides.size() - axes_after, 0);
}

struct MatMul : Op {
  using Attributes = MatMulAttributes;

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("transpose_a", attributes.transpose_a);
    visit("transpose_b", attributes.transpose_b);
  }

  [[gnu::cold, gnu::noinline]] static void infer(const Attributes& attributes, ShapeContext& context) {
    check_same_arithmetic(context, 0, 1);
    PartialShape a = context.shape(0, 1, kMaxRank - 1);
    PartialShape b = context.shape(1, 1, kMaxRank - 1);
    const auto [rows, a_depth] = pop_matrix(a, attributes.transpose_a);
    const auto [columns, b_depth] = pop_matrix(b, !attributes.transpose_b);
    merge(a_depth, b_depth);
    PartialShape shape = broadcast(a, b);
    if (context.shape(0).size() > 1) shape.push_back(rows);
    if (context.shape(1).size() > 1) shape.push_back(columns);
    context.set_shape(0, shape);
  }

  struct Operands {
    StridedView sums, a, b;
  };

  // Over the axes [batch..., row, column, depth], of which the last two trade places where b lies that way.
  [[gnu::noinline]] static Operands operands_of(const Attributes& attributes, const KernelContext& context) {
    const Tensor& output = context.output(0);
    Shape shape = output.shape;
    if (context.input(1).rank() == 1) shape.push_back(1);
    if (context.input(0).rank() == 1) shape.insert(shape.size() - 1, 1);
    Operands views{{output, shape},
                   as_matrices(context.input(0), attributes.transpose_a),
                   as_matrices(context.input(1), !attributes.transpose_b)};
    insert_axis(views.sums, 0);
    insert_axis(views.a, 1);
    insert_axis(views.b, 2);
    if (!attributes.transpose_b) {
      for (StridedView* view : {&views.sums, &views.a, &views.b}) swap_last_axes(*view);
    }
    return views;
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const Operands views = operands_of(attributes, context);
    fill_with_zeros(context.output(0));
    add_products<T>(context, views.sums, views.a, views.b);
  }
};

}  // namespace

OVTRIM_DEFINE_OP(MatMul, NUMERIC, MatMul);

}  // namespace ovtrim
