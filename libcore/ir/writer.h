#pragma once

#include <string>

#include "libcore/graph/graph.h"

namespace ovtrim {

struct IrSize {
  int64_t xml_bytes = 0;
  int64_t bin_bytes = 0;
};

// Writes the xml and its bin, which replace earlier files as a pair and may be those that the graph was read from.
// Equal graphs give equal bytes, and equal constants are stored once.
IrSize write_ir(const Graph& graph, const std::string& xml_path);

// What write_ir() would write.
IrSize measure_ir(const Graph& graph);

// The xml of one layer and of the edges into it, give or take the digits of ids and offsets.
int64_t estimate_xml_bytes(const Node& node);

}  // namespace ovtrim
