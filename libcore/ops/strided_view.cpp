#include "libcore/ops/strided.h"

namespace ovtrim {

StridedView::StridedView(const Tensor& tensor) : StridedView(tensor, tensor.shape) {}

StridedView::StridedView(const Tensor& tensor, const Shape& dense_shape)
    : data(tensor.raw()), element_bytes(bits_of(tensor.type) / 8), shape(dense_shape), strides(strides_of(shape)) {
  for (int64_t& stride : strides) stride *= element_bytes;
}

StridedView StridedView::sliced(int axis, int64_t start, int64_t count, int64_t step) const {
  StridedView view = *this;
  view.shape[axis] = count;
  if (count > 0) view.data += start * strides[axis];
  if (count > 1) view.strides[axis] *= step;
  return view;
}

StridedView StridedView::permuted(const Shape& order) const {
  StridedView view = *this;
  for (int axis = 0; axis < order.size(); ++axis) {
    view.shape[axis] = shape[order[axis]];
    view.strides[axis] = strides[order[axis]];
  }
  return view;
}

}  // namespace ovtrim
