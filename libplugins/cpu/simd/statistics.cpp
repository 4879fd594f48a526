// Loops that reduce along one axis and then rescale: normalisation and softmax.
#include <cfloat>

#include "libplugins/cpu/simd/exponential.h"

HWY_BEFORE_NAMESPACE();
namespace ovtrim::cpu::OVTRIM_ISA {
namespace {

// Whole vectors first, where the compiler drops the masks, and then the rest.
template <class Body>
HWY_INLINE void along_row(int64_t columns, const Body& body) {
  int64_t column = 0;
  for (; column + kLanes <= columns; column += kLanes) body(column, Part(kLanes), false);
  if (column < columns) body(column, Part(columns - column), true);
}

#define ROW_BODY [&](int64_t column, Part part, [[maybe_unused]] bool is_tail) __attribute__((always_inline)) HWY_ATTR

HWY_INLINE V softmax_term(V x, V largest, V scale) { return exp2(Mul(Sub(x, largest), scale)); }

}  // namespace

void normalize_row(const NormalizeParameters& parameters, const float* row, int64_t columns, float* target) {
  const float share = 1.0F / static_cast<float>(columns);
  V sum = splat(0);
  along_row(columns, ROW_BODY { sum = Add(sum, part.load(row + column)); });
  const V mean = splat(sum_of(sum) * share);
  sum = splat(0);
  along_row(
      columns, ROW_BODY {
        V centred = Sub(part.load(row + column), mean);
        if (is_tail) centred = IfThenElseZero(part.mask(), centred);
        sum = Add(sum, Mul(centred, centred));
      });
  const V scale = splat(parameters.scale_for(sum_of(sum) * share));
  along_row(columns, ROW_BODY { store(Mul(Sub(part.load(row + column), mean), scale), target + column); });
}

void column_moments(Rows source, int64_t rows, int64_t columns, float* means, float* squares) {
  for (int64_t column = 0; column < columns; column += kLanes) {
    const Part part(columns - column);
    const auto read = [&](int64_t row) __attribute__((always_inline)) HWY_ATTR {
      return source.kind == Rows::kLevels ? part.load_levels(source.at(row, column))
                                          : part.load(source.reals(row, column));
    };
    // An infinite origin would turn an infinite mean into NaN.
    const V origin = IfThenElseZero(IsFinite(read(0)), read(0));
    V sum = splat(0);
    V square = splat(0);
    for (int64_t row = 0; row < rows; ++row) {
      const V x = Sub(read(row), origin);
      sum = Add(sum, x);
      square = Add(square, Mul(x, x));
    }
    const V shift = Div(sum, splat(static_cast<float>(rows)));
    store(Add(origin, shift), means + column);
    store(NegMulAdd(sum, shift, square), squares + column);
  }
}

void scale_row(const float* source, float factor, int64_t columns, float* target) {
  along_row(columns, ROW_BODY { part.store(Mul(part.load(source + column), splat(factor)), target + column); });
}

float softmax_row(const SoftmaxRow& given) {
  const SoftmaxRow row = given;  // which no store can change
  const V lowest = splat(-INFINITY);
  const float* source = row.source;
  float* target = row.target;
  V scale = splat(row.scale);
  V largest = lowest;
  if (row.bias || row.keep || !(row.scale > 0)) {
    along_row(
        row.columns, ROW_BODY {
          V x = Mul(part.load(source + column), scale);
          if (row.bias) x = Add(x, part.load(row.bias + column));
          if (row.keep) x = IfThenElse(Eq(part.load_levels(row.keep + column), splat(0)), splat(-FLT_MAX), x);
          part.store(x, target + column);
          largest = Max(largest, is_tail ? IfThenElse(part.mask(), x, lowest) : x);
        });
    source = target;
    scale = splat(1);
  } else {
    // Two maxima take turns, so that neither waits for itself.
    V other = lowest;
    along_row(
        row.columns, ROW_BODY {
          const V x = part.load(source + column);
          const V newest = Max(other, is_tail ? IfThenElse(part.mask(), x, lowest) : x);
          other = largest;
          largest = newest;
        });
    largest = Max(largest, other);
  }
  largest = MaxOfLanes(Reals(), largest);
  scale = Mul(scale, splat(kLog2E));
  V sum = splat(0);
  along_row(
      row.columns, ROW_BODY {
        const V term = softmax_term(part.load(source + column), largest, scale);
        part.store(row.column_weights ? Mul(term, load(row.column_weights + column)) : term, target + column);
        sum = Add(sum, is_tail ? IfThenElseZero(part.mask(), term) : term);
      });
  const float total = sum_of(sum);
  if (!row.divides) return 1 / total;
  scale_row(target, 1 / total, row.columns, target);
  return 1;
}

void softmax_columns(Rows source, Rows target, int64_t rows, int64_t columns) {
  for (int64_t column = 0; column < columns; column += kLanes) {
    const Part part(columns - column);
    V largest = splat(-INFINITY);
    for (int64_t row = 0; row < rows; ++row) largest = Max(largest, part.load(source.reals(row, column)));
    V sum = splat(0);
    for (int64_t row = 0; row < rows; ++row) {
      const V term = softmax_term(part.load(source.reals(row, column)), largest, splat(kLog2E));
      part.store(term, target.reals(row, column));
      sum = Add(sum, term);
    }
    const V factor = Div(splat(1), sum);
    for (int64_t row = 0; row < rows; ++row) {
      part.store(Mul(part.load(target.reals(row, column)), factor), target.reals(row, column));
    }
  }
}

}  // namespace ovtrim::cpu::OVTRIM_ISA
HWY_AFTER_NAMESPACE();
