// It is slow to compile: include it only in files that do nothing but write JSON.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace ovtrim {

using Json = nlohmann::ordered_json;

// Names in a model may be any bytes; those that are no UTF-8 are replaced. A negative indent gives one line.
inline std::string text_of(const Json& json, int indent = 2) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace ovtrim
