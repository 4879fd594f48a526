#include "apps/library/pipeline_options.h"

#include <strings.h>

namespace ovtrim {
namespace {

void set_device(PipelineOptions& options, const std::string& name) {
  for (const char* device : {"CPU", "VPU"}) {
    if (strcasecmp(name.c_str(), device) != 0) continue;
    options.device = device;
    return;
  }
  fail("there is no device '%s'; choose CPU or VPU", name.c_str());
}

constexpr PipelineOption kOptions[] = {
    {"device", "CPU|VPU", "The device to compile for (default: CPU)", set_device},
    {"shape", "SHAPES", "New input shapes: [1,3,224,224], or ids[1,?],mask[1,1..512]",
     [](PipelineOptions& options, const std::string& value) {
       for (InputShape& shape : parse_input_shapes(value)) options.passes.shapes.push_back(std::move(shape));
     }},
};

}  // namespace

std::span<const PipelineOption> pipeline_options() { return kOptions; }

void PipelineOptions::set(std::string_view name, const std::string& value) {
  std::string names;
  for (const PipelineOption& option : kOptions) {
    if (name == option.name) {
      option.set(*this, value);
      given.push_back(text("%s=%s", option.name, value.c_str()));
      return;
    }
    names += text(" %s", option.name);
  }
  fail("there is no option '%s'; these exist:%s", std::string(name).c_str(), names.c_str());
}

PipelineOptions parse_settings(const Settings& settings) {
  PipelineOptions options;
  for (const std::string& setting : settings) {
    const size_t equals = setting.find('=');
    options.set(setting.substr(0, equals), equals == std::string::npos ? "" : setting.substr(equals + 1));
  }
  return options;
}

}  // namespace ovtrim
