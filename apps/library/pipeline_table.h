#pragma once

#include <string_view>

namespace ovtrim {

struct Device;
struct FrontEnd;

extern const FrontEnd ir_front_end;
extern const Device cpu_device;

// By its name in capitals. Null if it was trimmed away.
const Device* find_device(std::string_view name);

}  // namespace ovtrim
