#pragma once

#include <filesystem>

#include "openvino/runtime/infer_request.hpp"
#include "openvino/runtime/properties.hpp"

namespace ov {
inline namespace over_ovtrim {

class CompiledModel : public detail::Ports<const Node> {
 public:
  CompiledModel() = default;
  CompiledModel(const Model& model, const std::string& device, AnyMap properties) : properties_(std::move(properties)) {
    std::vector<std::string> options;
    if (device != "CPU" && device != "AUTO" && device != "AUTO:CPU") options.push_back("device=" + device);
    // Other precisions are hints that allow a loss, and f32 meets them all.
    if (properties_[hint::inference_precision.name()].as<std::string>() == "i16")
      options.emplace_back("infer-precision=i16");
    adopt(options.empty() ? model.handle() : model.load(options));
    inputs_.assign(model.inputs().begin(), model.inputs().end());
    divide_threads();
  }

  InferRequest create_infer_request() const {
    detail::require(handle_ != nullptr, "the compiled model is not initialised");
    return InferRequest(std::make_shared<detail::RequestState>(*this, threads_per_request_));
  }

  Any get_property(const std::string& name) const {
    const auto found = properties_.find(name);
    if (found == properties_.end() || found->second.empty()) throw Exception("the property " + name + " is not set");
    return found->second;
  }
  template <class T>
  T get_property(const Property<T>& property) const {
    return get_property(property.name()).template as<T>();
  }

  explicit operator bool() const noexcept { return handle_ != nullptr; }

 private:
  int number(const char* name) { return std::atoi(properties_[name].as<std::string>().c_str()); }

  // For throughput every core runs a request of its own; for latency all work on one.
  void divide_threads() {
    const int given_threads = number(inference_num_threads.name());
    const int threads = given_threads > 0 ? given_threads : ovtrim_available_cpus();
    int streams = number(num_streams.name());
    if (streams <= 0) {
      const auto mode = properties_[hint::performance_mode.name()].as<std::string>();
      const int requests = number(hint::num_requests.name());
      streams = mode.find("THROUGHPUT") == std::string::npos ? 1 : requests > 0 ? std::min(requests, threads) : threads;
    }
    threads_per_request_ = std::max(threads / streams, 1);
    properties_[inference_num_threads.name()] = threads;
    properties_[num_streams.name()] = streams;
    properties_[optimal_number_of_infer_requests.name()] = streams;
  }

  AnyMap properties_;
  int threads_per_request_ = 1;
};

class Core {
  template <class... Properties>
  using IfProperties =
      std::enable_if_t<std::conjunction_v<std::is_convertible<Properties, std::pair<std::string, Any>>...>, int>;

 public:
  // Where NAME.xml is not shipped and NAME.ovt is, as in a folder that `ovtrim trim` wrote, it reads the latter.
  std::shared_ptr<Model> read_model(const std::filesystem::path& path,
                                    const std::filesystem::path& weights = {}) const {
    const auto beside = [&](const char* extension) { return std::filesystem::path(path).replace_extension(extension); };
    detail::require(weights.empty() || weights == beside(".bin"), "the weights must be NAME.bin beside NAME.xml");
    std::error_code ignored;
    const bool was_compiled = path.extension() == ".xml" && !exists(path, ignored) && exists(beside(".ovt"), ignored);
    return std::make_shared<Model>((was_compiled ? beside(".ovt") : path).string());
  }

  CompiledModel compile_model(const std::shared_ptr<const Model>& model, const std::string& device = "CPU",
                              AnyMap properties = {}) const {
    detail::require(model != nullptr, "the model is null");
    properties.insert(defaults_.begin(), defaults_.end());
    return {*model, device, std::move(properties)};
  }
  CompiledModel compile_model(const std::filesystem::path& path, const std::string& device = "CPU",
                              const AnyMap& properties = {}) const {
    return compile_model(read_model(path), device, properties);
  }
  template <class Source, class First, class... Rest, IfProperties<First, Rest...> = 0>
  CompiledModel compile_model(const Source& source, const std::string& device, const First& first,
                              const Rest&... rest) const {
    return compile_model(source, device, AnyMap{first, rest...});
  }
  template <class Source, class First, class... Rest, IfProperties<First, Rest...> = 0>
  CompiledModel compile_model(const Source& source, const First& first, const Rest&... rest) const {
    return compile_model(source, "CPU", AnyMap{first, rest...});
  }

  void set_property(const AnyMap& properties) {
    for (const auto& [name, value] : properties) defaults_[name] = value;
  }
  void set_property(const std::string& device, const AnyMap& properties) {
    if (device == "CPU" || device == "AUTO") set_property(properties);
  }
  template <class... Properties, IfProperties<Properties...> = 0>
  void set_property(const Properties&... properties) {
    set_property(AnyMap{properties...});
  }
  template <class... Properties, IfProperties<Properties...> = 0>
  void set_property(const std::string& device, const Properties&... properties) {
    set_property(device, AnyMap{properties...});
  }

  std::vector<std::string> get_available_devices() const { return {"CPU"}; }

 private:
  AnyMap defaults_;
};

}  // namespace over_ovtrim
}  // namespace ov
