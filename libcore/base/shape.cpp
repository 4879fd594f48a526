#include "libcore/base/shape.h"

namespace ovtrim {

int64_t element_count(const Shape& shape, int first, int last) {
  int64_t count = 1;
  for (int axis = first; axis < std::min(last, shape.size()); ++axis) {
    if (__builtin_mul_overflow(count, shape[axis], &count)) fail("the shape %s is too large", to_string(shape).c_str());
  }
  return count;
}

Shape strides_of(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (int axis = shape.size() - 1; axis > 0; --axis) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

int normalize_axis(int64_t axis, int rank) {
  OVTRIM_CHECK(axis >= -rank && axis < rank, "axis %ld is out of range for rank %d", axis, rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

std::string to_string(const Shape& shape) {
  std::string result = "[";
  for (int axis = 0; axis < shape.size(); ++axis) result += text(axis ? ",%ld" : "%ld", shape[axis]);
  return result += ']';
}

}  // namespace ovtrim
