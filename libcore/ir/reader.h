#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "libcore/graph/graph.h"

namespace ovtrim {

struct UnsupportedLayer {
  std::string type, opset, name;
};

// The model needs ops that are unknown, or were trimmed away. The message lists every such layer.
class UnsupportedLayers : public Error {
 public:
  UnsupportedLayers(const std::string& model, std::vector<UnsupportedLayer> found);

  std::vector<UnsupportedLayer> layers;
};

// The xml's path, with its last extension replaced by ".bin".
std::string weights_path_of(const std::string& xml_path);

// Reads IR of version 10 or 11, and infers its types and shapes. Constants share the mapped bin. Errors name the file.
Graph read_ir(const std::string& xml_path);
// Constants share `weights`; `xml` is not needed afterwards.
Graph read_ir(std::string_view xml, SharedBytes weights);

}  // namespace ovtrim
