#include "apps/library/pipeline_table.h"

#include "libcc/markers.h"

namespace ovtrim {
namespace {

// clang-format off
constexpr cc::Entry<FrontEnd> kFrontEnds[] = {
    OVTRIM_FACTORY_ENTRY(ovtrim_reader, IR, ir_front_end)
    {}};

constexpr cc::Entry<Device> kDevices[] = {
    OVTRIM_FACTORY_ENTRY(ovtrim_device, CPU, cpu_device)
    OVTRIM_FACTORY_ENTRY(ovtrim_device, VPU, vpu_device)
    {}};

constexpr cc::Entry<KernelProvider> kProviders[] = {
    OVTRIM_FACTORY_ENTRY(ovtrim_provider, oneDNN, onednn_provider)
    {}};
// clang-format on

}  // namespace

const FrontEnd* find_ir_front_end() { return OVTRIM_FACTORY_CREATE(ovtrim_reader, kFrontEnds, "IR"); }

const Device* find_device(std::string_view name) { return OVTRIM_FACTORY_CREATE(ovtrim_device, kDevices, name); }

const KernelProvider* find_onednn_provider() { return OVTRIM_FACTORY_CREATE(ovtrim_provider, kProviders, "oneDNN"); }

void announce_model(const char* path, const char* device) { OVTRIM_CC_SUBJECT(path, device); }

}  // namespace ovtrim
