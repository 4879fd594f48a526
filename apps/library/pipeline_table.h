#pragma once

#include <string_view>

namespace ovtrim {

struct Device;
struct FrontEnd;
struct KernelProvider;

extern const FrontEnd ir_front_end;
extern const Device cpu_device;
extern const Device vpu_device;
extern const KernelProvider onednn_provider;

// By its name in capitals. Null if it was trimmed away.
const Device* find_device(std::string_view name);
// Null if it was trimmed away.
const KernelProvider* find_onednn_provider();

// Tells `ovtrim collect -- APP` which model is being loaded. The device is empty until there is a Program.
void announce_model(const char* path, const char* device);

}  // namespace ovtrim
