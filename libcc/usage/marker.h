#pragma once

#include <optional>
#include <string_view>

#include "libcc/usage/usage.h"

namespace ovtrim::cc {

// What a row means. Its views point into the Region.
struct Marker {
  enum Kind { kScope, kCase, kRegistration, kCreation, kType };

  Kind kind = kScope;
  std::string_view module;
  std::string_view name;            // of the scope, switch, factory or type list
  std::string_view key;             // the case, the factory's key or the type
  std::string_view implementation;  // what a registration's key stands for
};

bool is_marker_domain(std::string_view domain);

// Empty for a row that plays no part in the header. Fails on one that is malformed, or unsafe to write into C++.
std::optional<Marker> marker_of(const Region& region);

}  // namespace ovtrim::cc
