#pragma once

#include <map>
#include <sstream>

#include "openvino/core/element_type.hpp"

namespace ov {
inline namespace over_ovtrim {

// A property's value, kept as text.
class Any {
 public:
  Any() = default;
  template <class T>
  Any(const T& value) {
    std::ostringstream stream;
    stream << value;
    text_ = stream.str();
  }

  bool empty() const { return text_.empty(); }
  template <class T>
  T as() const {
    if constexpr (std::is_same_v<T, std::string>) {
      return text_;
    } else {
      T value{};
      if (!(std::istringstream(text_) >> value)) throw Exception("the property's value '" + text_ + "' is no number");
      return value;
    }
  }

 private:
  std::string text_;
};

using AnyMap = std::map<std::string, Any>;

template <class T>
struct Property {
  const char* key;

  const char* name() const { return key; }
  std::pair<std::string, Any> operator()(const T& value) const { return {key, value}; }
};

inline constexpr Property<int32_t> inference_num_threads{"INFERENCE_NUM_THREADS"};
inline constexpr Property<int32_t> num_streams{"NUM_STREAMS"};
inline constexpr Property<uint32_t> optimal_number_of_infer_requests{"OPTIMAL_NUMBER_OF_INFER_REQUESTS"};
inline constexpr Property<std::string> cache_dir{"CACHE_DIR"};

namespace hint {

enum class PerformanceMode { LATENCY, THROUGHPUT, CUMULATIVE_THROUGHPUT };
enum class ExecutionMode { PERFORMANCE, ACCURACY };

inline std::ostream& operator<<(std::ostream& stream, PerformanceMode mode) {
  return stream << (mode == PerformanceMode::LATENCY ? "LATENCY" : "THROUGHPUT");
}
inline std::ostream& operator<<(std::ostream& stream, ExecutionMode mode) {
  return stream << (mode == ExecutionMode::ACCURACY ? "ACCURACY" : "PERFORMANCE");
}

inline constexpr Property<PerformanceMode> performance_mode{"PERFORMANCE_HINT"};
inline constexpr Property<ExecutionMode> execution_mode{"EXECUTION_MODE_HINT"};
inline constexpr Property<element::Type> inference_precision{"INFERENCE_PRECISION_HINT"};
inline constexpr Property<uint32_t> num_requests{"PERFORMANCE_HINT_NUM_REQUESTS"};

}  // namespace hint
}  // namespace over_ovtrim
}  // namespace ov
