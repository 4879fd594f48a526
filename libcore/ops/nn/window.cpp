#include "libcore/ops/nn/window.h"

namespace ovtrim {
namespace {

// Keeps the products of sizes, strides and pads far from overflow.
constexpr int64_t kMaxStep = int64_t{1} << 30;

bool pads_to_same_size(const WindowAttributes& window) {
  return window.auto_pad == AutoPad::same_upper || window.auto_pad == AutoPad::same_lower;
}

// The input elements from the window's first tap to its last.
int64_t extent_of(const WindowAttributes& window, int axis, int64_t kernel) {
  for (const int64_t step : {window.stride(axis), window.dilation(axis), kernel}) {
    OVTRIM_CHECK(step > 0 && step <= kMaxStep, "a stride, dilation or kernel size is %ld, outside 1..2^30", step);
  }
  return (kernel - 1) * window.dilation(axis) + 1;
}

int64_t pad_at(const Shape& pads, int axis) {
  const int64_t pad = axis < pads.size() ? pads[axis] : 0;
  OVTRIM_CHECK(pad >= -kMaxStep && pad <= kMaxStep, "a pad of %ld is too large", pad);
  return pad;
}

Padding explicit_padding(const WindowAttributes& window, int axis) {
  if (window.auto_pad != AutoPad::explicit_pads) return {};
  return {pad_at(window.pads_begin, axis), pad_at(window.pads_end, axis)};
}

Padding split_padding(int64_t total, bool odd_one_last) {
  total = std::max<int64_t>(total, 0);
  const int64_t begin = odd_one_last ? total / 2 : total - total / 2;
  return {begin, total - begin};
}

}  // namespace

Dim window_output_size(const WindowAttributes& window, int axis, Dim input, int64_t kernel) {
  const int64_t extent = extent_of(window, axis, kernel);
  const int64_t stride = window.stride(axis);
  if (pads_to_same_size(window)) return ceil_div(input, stride);
  const Padding pads = explicit_padding(window, axis);
  Dim slack = input + (pads.begin + pads.end - extent);
  OVTRIM_CHECK(slack.max >= 0, "a window of %ld does not fit an input of %s with pads of %ld and %ld", extent,
               to_string(input).c_str(), pads.begin, pads.end);
  slack.min = std::max<int64_t>(slack.min, 0);
  if (window.rounding == WindowRounding::floor) return floor_div(slack, stride) + 1;
  Dim last = ceil_div(slack, stride);
  if (window.rounding == WindowRounding::ceil_torch) {
    // The last window is dropped if it would start in the end padding.
    const Dim last_inside = floor_div(input + (pads.begin - 1), stride);
    last = {last.min - (last.min > last_inside.min), last.max - (last.max > last_inside.max)};
  }
  return last + 1;
}

Padding window_padding(const WindowAttributes& window, int axis, int64_t input, int64_t kernel) {
  if (!pads_to_same_size(window)) return explicit_padding(window, axis);
  const int64_t extent = extent_of(window, axis, kernel);
  const int64_t stride = window.stride(axis);
  return split_padding((ceil_div(input, stride) - 1) * stride + extent - input, window.auto_pad == AutoPad::same_upper);
}

bool divides_by_kernel(const PoolAttributes& pool) {
  bool has_pads = pads_to_same_size(pool.window);
  for (int axis = 0; axis < pool.kernel.size(); ++axis) {
    const Padding pads = explicit_padding(pool.window, axis);
    has_pads |= pads.begin != 0 || pads.end != 0;
  }
  return has_pads && !pool.exclude_pad;
}

Dim transposed_output_size(const TransposedConvolutionAttributes& attributes, int axis, Dim input, int64_t kernel) {
  const WindowAttributes& window = attributes.window;
  const Padding pads = explicit_padding(window, axis);
  return (input - 1) * window.stride(axis) +
         (extent_of(window, axis, kernel) - pads.begin - pads.end + pad_at(attributes.output_padding, axis));
}

Padding transposed_padding(const TransposedConvolutionAttributes& attributes, int axis, int64_t input, int64_t kernel,
                           int64_t requested_output) {
  const WindowAttributes& window = attributes.window;
  if (requested_output < 0 || !pads_to_same_size(window)) return explicit_padding(window, axis);
  // The specification gives the two modes the opposite meaning here.
  return split_padding(transposed_output_size(attributes, axis, input, kernel).min - requested_output,
                       window.auto_pad == AutoPad::same_lower);
}

IndexRange indices_within(int64_t start, int64_t step, int64_t count, int64_t limit) {
  const int64_t end = start >= limit ? 0 : std::min(count, ceil_div(limit - start, step));
  return {std::min(start >= 0 ? 0 : ceil_div(-start, step), end), end};
}

}  // namespace ovtrim
