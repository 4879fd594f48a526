#pragma once

#include <cstring>

#include "openvino/core/model.hpp"

namespace ov {
inline namespace over_ovtrim {

// A handle: copies share the elements and the shape.
class Tensor {
 public:
  Tensor() = default;
  Tensor(const element::Type& type, const Shape& shape) : state_(std::make_shared<State>()) {
    state_->type = type;
    set_shape(shape);
  }
  // Uses the caller's memory in place.
  Tensor(const element::Type& type, const Shape& shape, const void* memory) : state_(std::make_shared<State>()) {
    const size_t bytes = bytes_of(type, shape);
    detail::require(memory || bytes == 0, "the tensor's memory is null");
    *state_ = {type, shape, const_cast<void*>(memory), bytes, true, nullptr};
  }
  Tensor(const detail::Port& port) : Tensor(port.type, first_shape(port.shape)) {}
  Tensor(const detail::Port& port, const void* memory) : Tensor(port.type, port.get_shape(), memory) {}

  // The elements are lost if it needs more memory.
  void set_shape(const Shape& shape) {
    State& tensor = state();
    if (const size_t bytes = bytes_of(tensor.type, shape); bytes > tensor.capacity) {
      detail::require(!tensor.is_borrowed, "the new shape does not fit the memory that the tensor was given");
      tensor.owned = std::make_unique<Line[]>(bytes / sizeof(Line) + 1);
      tensor.data = tensor.owned.get();
      tensor.capacity = bytes;
    }
    tensor.shape = shape;
  }

  const element::Type& get_element_type() const { return state().type; }
  const Shape& get_shape() const { return state().shape; }
  size_t get_size() const { return shape_size(get_shape()); }
  size_t get_byte_size() const { return bytes_of(get_element_type(), get_shape()); }
  bool is_continuous() const { return true; }

  void* data() const { return state().data; }
  template <class T>
  T* data() const {
    constexpr element::Type kWanted = element::from<std::remove_cv_t<T>>();
    const element::Type type = get_element_type();
    if (kWanted.bitwidth() != type.bitwidth() || kWanted.is_real() != type.is_real()) {
      throw Exception("a tensor of " + type.to_string() + " cannot be read as " + kWanted.to_string());
    }
    return static_cast<T*>(data());
  }

  void copy_to(Tensor target) const { target.assign(view()); }
  explicit operator bool() const noexcept { return state_ != nullptr; }

  // To and from the C API.
  ovtrim_tensor view() const {
    const Shape& shape = get_shape();
    detail::require(shape.size() <= OVTRIM_MAX_RANK, "the tensor has too many dimensions");
    ovtrim_tensor tensor{get_element_type().c_type(), static_cast<int32_t>(shape.size()), {}, data()};
    std::copy(shape.begin(), shape.end(), tensor.shape);
    return tensor;
  }
  void assign(const ovtrim_tensor& source) {
    detail::require(source.type == get_element_type().c_type(), "the tensors have different element types");
    set_shape(Shape(source.shape, source.shape + source.rank));
    if (source.data && data() && source.data != data()) std::memmove(data(), source.data, get_byte_size());
  }

 private:
  struct alignas(64) Line {
    char bytes[64];
  };
  struct State {
    element::Type type;
    Shape shape;
    void* data = nullptr;
    size_t capacity = 0;
    bool is_borrowed = false;
    std::unique_ptr<Line[]> owned;
  };

  static size_t bytes_of(const element::Type& type, const Shape& shape) {
    return (shape_size({shape_size(shape), type.bitwidth()}) + 7) / 8;
  }
  // As in OpenVINO, dynamic dimensions start at 0.
  static Shape first_shape(const PartialShape& allowed) {
    if (allowed.rank().is_dynamic()) return {0};
    Shape shape = allowed.get_min_shape();
    for (size_t axis = 0; axis < shape.size(); ++axis) shape[axis] *= allowed[axis].is_static();
    return shape;
  }
  State& state() const {
    detail::require(state_ != nullptr, "the tensor is not initialised");
    return *state_;
  }

  std::shared_ptr<State> state_;
};

using TensorVector = std::vector<Tensor>;

}  // namespace over_ovtrim
}  // namespace ov
