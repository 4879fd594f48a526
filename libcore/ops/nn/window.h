// The geometry of a window that slides over spatial axes, which count from 0 here whatever the tensor's layout.
#pragma once

#include "libcore/base/partial_shape.h"
#include "libcore/ops/nn/attributes.h"

namespace ovtrim {

struct Padding {
  int64_t begin = 0;
  int64_t end = 0;
};

// Fails on a stride, dilation or kernel size below 1, and on a window that cannot fit the padded input.
Dim window_output_size(const WindowAttributes& window, int axis, Dim input, int64_t kernel);
// With auto_pad resolved. Output `o` and tap `k` read the input at o * stride + k * dilation - begin. A rounding other
// than floor lets the last window reach past `end`.
Padding window_padding(const WindowAttributes& window, int axis, int64_t input, int64_t kernel);

// Whether AvgPool divides by the kernel's size, even where a window reaches past the pads, or else by the taps inside
// the input. As in OpenVINO, exclude_pad = false counts only if there is a pad.
bool divides_by_kernel(const PoolAttributes& pool);

// For a transposed convolution without its third input, which gives the output's sizes itself.
Dim transposed_output_size(const TransposedConvolutionAttributes& attributes, int axis, Dim input, int64_t kernel);
// Input `i` and tap `k` add to the output at i * stride + k * dilation - begin, if that lies within it.
// `requested_output` comes from the third input, and is negative without one.
Padding transposed_padding(const TransposedConvolutionAttributes& attributes, int axis, int64_t input, int64_t kernel,
                           int64_t requested_output = -1);

struct IndexRange {
  int64_t begin = 0;
  int64_t end = 0;

  int64_t size() const { return end - begin; }
};

// The indices `i` in [0, count) for which start + i * step lies in [0, limit). `step` is positive.
IndexRange indices_within(int64_t start, int64_t step, int64_t count, int64_t limit);

}  // namespace ovtrim
