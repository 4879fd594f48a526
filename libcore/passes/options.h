#pragma once

#include <functional>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "libcore/base/element_type.h"
#include "libcore/base/partial_shape.h"

namespace ovtrim {

class Graph;

// The most that one fold may add to the weights by default: about the XML of the layers that it removes.
constexpr int64_t CF_BYTE_THRESHOLD = 1024;  // NOLINT(readability-identifier-naming): OpenVINO's name for it
constexpr int64_t kUnlimitedBytes = std::numeric_limits<int64_t>::max();

// Wherever an option names an input, an empty name means the next input in the model's order.
struct InputShape {
  std::string input;
  PartialShape shape;
};

struct PrecisionConversion {
  ElementType from = ElementType::dynamic;
  ElementType to = ElementType::dynamic;
};

// What the user will give, where that is not what the model takes. The model gets (x - mean) / scale, and the values
// of both are in the model's order of channels.
struct Preprocessing {
  // If empty, this supplies what the named entries lack; without those, it is for the only input, or the only image.
  std::string input;
  ElementType type = ElementType::dynamic;
  std::string layout;        // "NHWC"
  std::string model_layout;  // where the model does not state it; by default channels follow the batch
  bool reverse_channels = false;
  std::vector<float> mean, scale;  // one value, or one for each channel
};

struct PassOptions {
  std::vector<InputShape> shapes;
  int64_t cf_threshold = CF_BYTE_THRESHOLD;
  // How much folding may grow xml + bin in all. Negative: 0, but unlimited if the threshold is above its default.
  int64_t cf_budget = -1;
  // The type that f32 weights are stored in (--precision); dynamic leaves them as they are.
  ElementType weight_type = ElementType::dynamic;
  std::vector<PrecisionConversion> conversions;
  std::vector<Preprocessing> preprocessing;
  std::vector<std::string> disabled_passes;
  // Called each time that a pass has run.
  std::function<void(std::string_view pass, const Graph& graph)> after_pass;
};

// Reads "[1,3,224,224]", "[1,16],[1,16]" or "ids[1,?],mask[1,?]".
std::vector<InputShape> parse_input_shapes(std::string_view spelling);
// Reads "1024", "4KiB", "1.5MB" or "unlimited".
int64_t parse_byte_count(const std::string& spelling);
ElementType parse_element_type(const std::string& spelling);
// Reads "i64:i32" or "i64:i32,f32:f16".
std::vector<PrecisionConversion> parse_conversions(const std::string& spelling);

// These take "VALUE", "[VALUE]" or "NAME[VALUE],NAME[VALUE]", and fill in `options.preprocessing`.
void set_input_type(PassOptions& options, const std::string& spelling);
void set_input_layout(PassOptions& options, const std::string& spelling);
void set_mean(PassOptions& options, const std::string& spelling);
void set_scale(PassOptions& options, const std::string& spelling);
Preprocessing& preprocessing_of(PassOptions& options, const std::string& input);

}  // namespace ovtrim
