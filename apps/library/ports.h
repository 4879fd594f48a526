#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "libcore/runtime/program.h"

namespace ovtrim {

// The index of the port that has this among its names. Fails with the names that exist; `kind` is "input" or "output".
int find_port(const Program& program, std::span<const Port> ports, std::string_view name, const char* kind);

std::vector<std::string> names_of(const Program& program, const Port& port);

// Its first name, or "" if it has none.
const char* first_name(const Program& program, const Port& port);

}  // namespace ovtrim
