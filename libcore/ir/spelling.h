// How the IR spells things, where the reader and the writer must agree.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "libcore/graph/graph.h"

namespace ovtrim::ir {

struct TypeSpelling {
  std::string_view op, xml;
};
constexpr TypeSpelling kTypeSpellings[] = {
    {"Constant", "Const"}, {"Relu", "ReLU"}, {"PRelu", "PReLU"}, {"Softmax", "SoftMax"}};

struct BodyTags {
  const char *body, *port_map;
};

// One entry for each body of the op, in the order of Node::bodies.
inline std::span<const BodyTags> body_tags_of(std::string_view op) {
  static constexpr BodyTags kLoop[] = {{"body", "port_map"}};
  static constexpr BodyTags kIf[] = {{"then_body", "then_port_map"}, {"else_body", "else_port_map"}};
  if (op == "Loop" || op == "TensorIterator") return kLoop;
  if (op == "If") return kIf;
  return {};
}

constexpr std::pair<const char*, int64_t Slicing::*> kSlicingAttributes[] = {{"axis", &Slicing::axis},
                                                                             {"start", &Slicing::start},
                                                                             {"end", &Slicing::end},
                                                                             {"stride", &Slicing::stride},
                                                                             {"part_size", &Slicing::part_size}};

// The name that a tensor of a v10 model gets from its layer, if it is an input or an output.
inline std::string implied_name(const std::string& layer_name, const Value& value) {
  return value.producer->output_count() > 1 ? layer_name + text(".%d", value.index) : layer_name;
}

// The `name` of an entry of rt_info.
inline std::string_view name_of(const Annotation& entry) {
  for (const auto& [key, value] : entry.attributes) {
    if (key == "name") return value;
  }
  return {};
}

inline bool is_layout(const Annotation& entry) { return entry.tag == "attribute" && name_of(entry) == "layout"; }

inline bool contains(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

}  // namespace ovtrim::ir
