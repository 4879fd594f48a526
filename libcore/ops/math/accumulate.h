// The inner loop of reductions and matrix products.
#pragma once

#include "libcore/ops/strided.h"

namespace ovtrim {

// The compiler turns a loop of this fixed length into vector code.
constexpr int kAccumulators = 8;

// Combines term(0), term(1)... into one value, as several interleaved parts: that is faster and rounds less.
template <class T>
T fold_terms(T identity, int64_t count, auto combine, auto term) {
  T parts[kAccumulators];
  for (T& part : parts) part = identity;
  int64_t i = 0;
  for (; i + kAccumulators <= count; i += kAccumulators) {
#pragma GCC unroll 8
    for (int j = 0; j < kAccumulators; ++j) parts[j] = combine(parts[j], term(i + j));
  }
  T result = identity;
  for (; i < count; ++i) result = combine(result, term(i));
  for (const T part : parts) result = combine(result, part);
  return result;
}

// Combines term(i) into output[i] for whole vectors, and says how many elements that was.
template <class T>
int64_t combine_vectors(T* output, int64_t count, auto combine, auto term) {
  int64_t i = 0;
  for (; i + kAccumulators <= count; i += kAccumulators) {
    T results[kAccumulators];
#pragma GCC unroll 8
    for (int j = 0; j < kAccumulators; ++j) results[j] = combine(output[i + j], term(i + j));
#pragma GCC unroll 8
    for (int j = 0; j < kAccumulators; ++j) output[i + j] = results[j];
  }
  return i;
}

// Adds the product of `a` and `b` to `sums`, all three broadcast against each other. For f32, i32 and i64.
template <class T>
void add_products(const KernelContext& context, const StridedView& sums, const StridedView& a, const StridedView& b);

}  // namespace ovtrim
