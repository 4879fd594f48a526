#pragma once

#include <map>
#include <set>
#include <string>

#include "libcc/usage/usage.h"

namespace ovtrim::cc {

// The values of each macro, by module and name.
using Macros = std::map<std::string, std::map<std::string, std::set<std::string>>>;

// The macros that OpenVINO's ccheader.py would define. Fails where two rows contradict each other.
Macros macros_of(const Usage& usage);

// Fails if there is nothing to define.
std::string header_of(const Usage& usage);

}  // namespace ovtrim::cc
