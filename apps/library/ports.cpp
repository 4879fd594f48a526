#include "apps/library/ports.h"

namespace ovtrim {

int find_port(const Program& program, std::span<const Port> ports, std::string_view name, const char* kind) {
  std::string names;
  for (const Port& port : ports) {
    for (uint32_t i = 0; i < port.names.count; ++i) {
      if (name == program.name_of(port, i)) return static_cast<int>(&port - ports.data());
      names += text(" '%s'", program.name_of(port, i));
    }
  }
  fail("the model has no %s '%.*s'; its %ss have %s%s", kind, static_cast<int>(name.size()), name.data(), kind,
       names.empty() ? "no names" : "the names", names.c_str());
}

std::vector<std::string> names_of(const Program& program, const Port& port) {
  std::vector<std::string> names(port.names.count);
  for (uint32_t i = 0; i < port.names.count; ++i) names[i] = program.name_of(port, i);
  return names;
}

const char* first_name(const Program& program, const Port& port) {
  return port.names.count ? program.name_of(port, 0) : "";
}

}  // namespace ovtrim
