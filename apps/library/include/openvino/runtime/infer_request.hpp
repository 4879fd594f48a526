#pragma once

#include "openvino/runtime/tensor.hpp"
#include "openvino/runtime/worker.hpp"

namespace ov {
inline namespace over_ovtrim {
namespace detail {

struct RequestState {
  RequestState(const Ports<const Node>& ports, int threads)
      : model(ports),
        request(ovtrim_request_create(ports.handle().get(), threads), ovtrim_request_free),
        inputs(ports.inputs().size()),
        outputs(ports.outputs().size()) {
    check(request != nullptr);
  }

  // Made when it is first needed, since most programs bring their own inputs.
  Tensor& tensor(const Port& port) {
    Tensor& slot = (port.kind == OVTRIM_INPUT ? inputs : outputs).at(static_cast<size_t>(port.index));
    if (!slot) slot = Tensor(port);
    return slot;
  }

  // An output of a fixed shape is written in place; any other is copied once its shape is known.
  void infer() {
    for (const Port& port : model.inputs()) {
      const ovtrim_tensor view = tensor(port).view();
      check(ovtrim_request_set_input(request.get(), port.index, &view));
    }
    for (const Port& port : model.outputs()) {
      if (port.shape.is_dynamic()) continue;
      const Tensor& output = tensor(port);
      check(ovtrim_request_set_output_buffer(request.get(), port.index, output.data(), output.get_byte_size()));
    }
    check(ovtrim_request_infer(request.get()));
    for (const Port& port : model.outputs()) {
      ovtrim_tensor view;
      check(ovtrim_request_get_output(request.get(), port.index, &view));
      tensor(port).assign(view);
    }
  }

  Ports<const Node> model;
  std::unique_ptr<ovtrim_request, void (*)(ovtrim_request*)> request;
  TensorVector inputs, outputs;
  Worker worker{[this] { infer(); }};  // last, so that it ends first
};

inline RequestState& when_free(const std::shared_ptr<RequestState>& state) {
  require(state != nullptr, "the request is not initialised");
  state->worker.require_free();
  return *state;
}

}  // namespace detail

class VariableState {
 public:
  VariableState(std::shared_ptr<detail::RequestState> owner, int index)
      : owner_(std::move(owner)), port_(owner_->model.handle().get(), OVTRIM_VARIABLE, index) {}

  std::string get_name() const { return port_.get_any_name(); }
  void reset() { detail::check(ovtrim_request_set_variable(request(), port_.index, nullptr)); }
  // A copy. It holds zeros until the first inference.
  Tensor get_state() const {
    ovtrim_tensor view;
    detail::check(ovtrim_request_get_variable(request(), port_.index, &view));
    Tensor copy(port_);
    copy.assign(view);
    return copy;
  }
  void set_state(const Tensor& state) {
    const ovtrim_tensor view = state.view();
    detail::check(ovtrim_request_set_variable(request(), port_.index, &view));
  }

 private:
  ovtrim_request* request() const { return detail::when_free(owner_).request.get(); }

  std::shared_ptr<detail::RequestState> owner_;
  detail::Port port_;
};

// A handle: copies are the same request.
class InferRequest {
 public:
  InferRequest() = default;
  explicit InferRequest(std::shared_ptr<detail::RequestState> state) : state_(std::move(state)) {}

  Tensor get_tensor(const detail::Port& port) { return state().tensor(own(port)); }
  Tensor get_tensor(const std::string& name) { return get_tensor(named(name)); }
  Tensor get_input_tensor() { return get_tensor(state().model.input()); }
  Tensor get_input_tensor(size_t index) { return get_tensor(state().model.input(index)); }
  Tensor get_output_tensor() { return get_tensor(state().model.output()); }
  Tensor get_output_tensor(size_t index) { return get_tensor(state().model.output(index)); }

  void set_tensor(const detail::Port& any_port, const Tensor& tensor) {
    const detail::Port& port = own(any_port);
    const bool is_input = port.kind == OVTRIM_INPUT;
    const bool fits = (!is_input && port.shape.is_dynamic()) || port.shape.relaxes(tensor.get_shape());
    if (!fits || tensor.get_element_type() != port.type) {
      throw Exception("the port takes " + port.type.to_string() + " " + port.shape.to_string() + ", not " +
                      tensor.get_element_type().to_string() + " " + tensor.get_shape().to_string());
    }
    (is_input ? state_->inputs : state_->outputs)[static_cast<size_t>(port.index)] = tensor;
  }
  void set_tensor(const std::string& name, const Tensor& tensor) { set_tensor(named(name), tensor); }
  void set_input_tensor(const Tensor& tensor) { set_tensor(state().model.input(), tensor); }
  void set_input_tensor(size_t index, const Tensor& tensor) { set_tensor(state().model.input(index), tensor); }
  void set_output_tensor(const Tensor& tensor) { set_tensor(state().model.output(), tensor); }
  void set_output_tensor(size_t index, const Tensor& tensor) { set_tensor(state().model.output(index), tensor); }

  void infer() { state().infer(); }
  void start_async() { worker().start(); }
  void wait() {
    while (!wait_for(std::chrono::hours(1))) continue;
  }
  bool wait_for(std::chrono::milliseconds timeout) {
    const std::chrono::milliseconds longest = std::chrono::hours(24 * 365);
    return worker().wait_until(std::chrono::steady_clock::now() + std::min(timeout, longest));
  }
  void set_callback(std::function<void(std::exception_ptr)> callback) { worker().set_callback(std::move(callback)); }

  std::vector<VariableState> query_state() {
    std::vector<VariableState> variables;
    const int count = ovtrim_model_port_count(state().model.handle().get(), OVTRIM_VARIABLE);
    for (int index = 0; index < count; ++index) variables.emplace_back(state_, index);
    return variables;
  }
  void reset_state() { detail::check(ovtrim_request_reset_state(state().request.get())); }

  explicit operator bool() const noexcept { return state_ != nullptr; }
  bool operator==(const InferRequest& other) const noexcept { return state_ == other.state_; }
  bool operator!=(const InferRequest& other) const noexcept { return state_ != other.state_; }

 private:
  detail::RequestState& state() const { return detail::when_free(state_); }
  detail::Worker& worker() const {
    detail::require(state_ != nullptr, "the request is not initialised");
    return state_->worker;
  }
  // A port may come from the Model that was compiled.
  const detail::Port& own(const detail::Port& port) const {
    const auto index = static_cast<size_t>(port.index);
    return port.kind == OVTRIM_INPUT ? state().model.input(index) : state().model.output(index);
  }
  const detail::Port& named(const std::string& name) const {
    for (const auto* ports : {&state().model.inputs(), &state().model.outputs()}) {
      for (const detail::Port& port : *ports) {
        if (port.names.count(name) != 0) return port;
      }
    }
    throw Exception("the model has no input or output '" + name + "'");
  }

  std::shared_ptr<detail::RequestState> state_;
};

}  // namespace over_ovtrim
}  // namespace ov
