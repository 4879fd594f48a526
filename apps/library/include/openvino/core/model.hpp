#pragma once

#include <map>
#include <memory>
#include <unordered_set>

#include "openvino/core/element_type.hpp"
#include "openvino/core/shape.hpp"

namespace ov {
inline namespace over_ovtrim {

class Node;

namespace detail {

using ModelHandle = std::shared_ptr<ovtrim_model>;

class Port {
 public:
  Port() = default;
  Port(const ovtrim_model* model, ovtrim_port_kind port_kind, int port_index) : kind(port_kind), index(port_index) {
    ovtrim_port port;
    check(ovtrim_model_port(model, kind, index, &port));
    type = element::Type(port.type);
    shape = PartialShape::dynamic(port.rank);
    for (size_t axis = 0; axis < shape.size(); ++axis) shape[axis] = {port.min_shape[axis], port.max_shape[axis]};
    for (int which = 0; const char* name = ovtrim_model_port_name(model, kind, index, which); ++which)
      names.insert(name);
  }

  const element::Type& get_element_type() const { return type; }
  const PartialShape& get_partial_shape() const { return shape; }
  Shape get_shape() const { return shape.to_shape(); }
  const std::unordered_set<std::string>& get_names() const { return names; }
  const std::string& get_any_name() const {
    require(!names.empty(), "this port has no name");
    return *std::min_element(names.begin(), names.end());
  }

  ovtrim_port_kind kind = OVTRIM_INPUT;
  int index = 0;
  element::Type type;
  PartialShape shape;
  std::unordered_set<std::string> names;
};

}  // namespace detail

template <class NodeType>
class Output : public detail::Port {
 public:
  Output() = default;
  Output(const detail::Port& port) : detail::Port(port) {}
  template <class Other>
  Output(const Output<Other>& port) : detail::Port(port) {}
};

using OutputVector = std::vector<Output<Node>>;

namespace detail {

// What Model and CompiledModel have in common.
template <class NodeType>
class Ports {
 public:
  using List = std::vector<Output<NodeType>>;

  const List& inputs() const { return inputs_; }
  const List& outputs() const { return outputs_; }
  const Output<NodeType>& input() const { return only(inputs_); }
  const Output<NodeType>& output() const { return only(outputs_); }
  const Output<NodeType>& input(size_t index) const { return at(inputs_, index); }
  const Output<NodeType>& output(size_t index) const { return at(outputs_, index); }
  const Output<NodeType>& input(const std::string& name) const { return inputs_[find(OVTRIM_INPUT, name)]; }
  const Output<NodeType>& output(const std::string& name) const { return outputs_[find(OVTRIM_OUTPUT, name)]; }

  // For the rest of the C API.
  const ModelHandle& handle() const { return handle_; }

 protected:
  void adopt(ModelHandle handle) {
    handle_ = std::move(handle);
    inputs_ = list(OVTRIM_INPUT);
    outputs_ = list(OVTRIM_OUTPUT);
  }

  ModelHandle handle_;
  List inputs_, outputs_;

 private:
  List list(ovtrim_port_kind kind) const {
    List ports;
    for (int i = 0; i < ovtrim_model_port_count(handle_.get(), kind); ++i)
      ports.emplace_back(Port(handle_.get(), kind, i));
    return ports;
  }
  size_t find(ovtrim_port_kind kind, const std::string& name) const {
    const int index = ovtrim_model_find_port(handle_.get(), kind, name.c_str());
    check(index >= 0);
    return static_cast<size_t>(index);
  }
  static const Output<NodeType>& at(const List& ports, size_t index) {
    require(index < ports.size(), "the model has no port with that index");
    return ports[index];
  }
  static const Output<NodeType>& only(const List& ports) {
    require(ports.size() == 1, "the model does not have exactly one such port; give a name or an index");
    return ports[0];
  }
};

}  // namespace detail

// A model's interface. Its graph cannot be seen or edited.
class Model : public detail::Ports<Node> {
 public:
  explicit Model(std::string path) : path_(std::move(path)) { adopt(load({})); }

  std::string get_friendly_name() const { return ovtrim_model_name(handle_.get()); }
  bool is_dynamic() const {
    const auto is_open = [](const detail::Port& port) { return port.shape.is_dynamic(); };
    return std::any_of(inputs_.begin(), inputs_.end(), is_open) ||
           std::any_of(outputs_.begin(), outputs_.end(), is_open);
  }

  void reshape(const PartialShape& shape) { reshape(std::map<size_t, PartialShape>{{input().index, shape}}); }
  void reshape(const std::map<std::string, PartialShape>& shapes) {
    std::map<size_t, PartialShape> by_index;
    for (const auto& [name, shape] : shapes) by_index[static_cast<size_t>(input(name).index)] = shape;
    reshape(by_index);
  }
  // An IR is compiled again. A .ovt cannot be, so there the shapes must lie within those that it was compiled for.
  void reshape(const std::map<size_t, PartialShape>& shapes) {
    Model changed = *this;
    for (const auto& [index, shape] : shapes) changed.inputs_[static_cast<size_t>(input(index).index)].shape = shape;
    std::string option = "shape=";
    bool fits = true;
    for (const detail::Port& port : changed.inputs_) {
      option += (port.index > 0 ? "," : "") + port.shape.to_string();
      fits = fits && detail::Port(handle_.get(), OVTRIM_INPUT, port.index).shape.relaxes(port.shape);
    }
    if (!fits || !is_compiled()) {
      changed.options_ = {option};
      changed.adopt(changed.load({}));
    }
    *this = std::move(changed);
  }

  // The model with more options of ovtrim's pipeline.
  detail::ModelHandle load(std::vector<std::string> options) const {
    options.insert(options.end(), options_.begin(), options_.end());
    std::vector<const char*> list(options.size() + 1);
    for (size_t i = 0; i < options.size(); ++i) list[i] = options[i].c_str();
    ovtrim_model* model = ovtrim_model_load(path_.c_str(), list.data());
    detail::check(model != nullptr);
    return {model, ovtrim_model_free};
  }
  bool is_compiled() const { return path_.size() >= 4 && path_.compare(path_.size() - 4, 4, ".ovt") == 0; }

 private:
  std::string path_;
  std::vector<std::string> options_;
};

}  // namespace over_ovtrim
}  // namespace ov
