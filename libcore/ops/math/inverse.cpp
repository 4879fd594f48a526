#include <cmath>

#include "libcore/ops/op.h"

namespace ovtrim {
namespace {

// Gauss-Jordan elimination with row pivoting, on `size` rows that hold a matrix and then the identity. The inverse
// takes the identity's place.
void eliminate(double* rows, int64_t size) {
  const int64_t width = 2 * size;
  for (int64_t column = 0; column < size; ++column) {
    double* pivot = rows + column * width;
    double* best = pivot;
    for (double* row = pivot; row < rows + size * width; row += width) {
      if (std::fabs(row[column]) > std::fabs(best[column])) best = row;
    }
    if (best != pivot) std::swap_ranges(pivot, pivot + width, best);
    const double divisor = pivot[column];
    for (int64_t i = column; i < width; ++i) pivot[i] /= divisor;
    for (double* row = rows; row < rows + size * width; row += width) {
      if (row == pivot) continue;
      const double factor = row[column];
      for (int64_t i = column; i < width; ++i) row[i] -= factor * pivot[i];
    }
  }
}

// With `adjoint`, the inverse of the transpose. A singular matrix gives infinities and NaN.
struct Inverse : Op {
  struct Attributes {
    bool adjoint = false;
  };

  static void bind(Attributes& attributes, AttributeVisitor& visit) { visit("adjoint", attributes.adjoint); }

  static void infer(const Attributes& /*attributes*/, ShapeContext& context) {
    PartialShape shape = context.shape(0, 2, kMaxRank);
    shape.back() = shape.end()[-2] = merge(shape.back(), shape.end()[-2]);
    context.set_shape(0, shape);
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const Tensor& input = context.input(0);
    const int64_t size = input.shape.back();
    const int64_t area = size * size;
    auto* rows = context.scratch<double>(2 * area);
    for (int64_t first = 0, end = input.size(); first < end; first += area) {
      const T* matrix = input.as<T>() + first;
      T* result = context.output(0).as<T>() + first;
      for (int64_t i = 0; i < area; ++i) {
        rows[i + i / size * size] = matrix[attributes.adjoint ? i % size * size + i / size : i];
        rows[i + i / size * size + size] = i / size == i % size ? 1 : 0;
      }
      eliminate(rows, size);
      for (int64_t i = 0; i < area; ++i) result[i] = static_cast<T>(rows[i + i / size * size + size]);
    }
  }
};

}  // namespace

OVTRIM_DEFINE_OP(Inverse, REAL, Inverse);

}  // namespace ovtrim
