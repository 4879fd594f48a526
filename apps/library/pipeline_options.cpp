#include "apps/library/pipeline_options.h"

#include <strings.h>

#include <charconv>

#include "libcore/passes/pipeline.h"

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

void set_precision(PipelineOptions& options, const std::string& name) {
  const ElementType type = options.passes.weight_type = parse_element_type(name);
  OVTRIM_CHECK(type == ElementType::f16 || type == ElementType::bf16 || type == ElementType::f32,
               "weights can be stored as f16, bf16 or f32, but not as %s", name.c_str());
  if (type == ElementType::f32) options.passes.weight_type = ElementType::dynamic;
}

void set_infer_precision(PipelineOptions& options, const std::string& name) {
  using enum cpu::InferPrecision;
  for (const auto& [spelling, precision] : {std::pair{"f32", f32}, {"i16", i16}, {"bf16", bf16}}) {
    if (strcasecmp(name.c_str(), spelling) != 0) continue;
    options.cpu.precision = precision;
    return;
  }
  fail("there is no inference precision '%s'; choose f32 or i16, or bf16 with --kernels onednn", name.c_str());
}

void set_kernels(PipelineOptions& options, const std::string& name) {
  using enum Kernels;
  for (const auto& [spelling, kernels] : {std::pair{"native", native}, {"onednn", onednn}, {"tune", tune}}) {
    if (strcasecmp(name.c_str(), spelling) != 0) continue;
    options.kernels = kernels;
    return;
  }
  fail("there are no kernels '%s'; choose native, onednn or tune", name.c_str());
}

void add_conversions(PipelineOptions& options, const std::string& value) {
  for (const PrecisionConversion conversion : parse_conversions(value)) {
    for (const PrecisionConversion earlier : options.passes.conversions) {
      OVTRIM_CHECK(earlier.from != conversion.from, "%s is converted twice", name_of(conversion.from));
    }
    options.passes.conversions.push_back(conversion);
  }
}

template <void (*Set)(PassOptions&, const std::string&)>
void for_passes(PipelineOptions& options, const std::string& value) {
  Set(options.passes, value);
}

template <int vpu::Options::* Count, int Most>
void set_vpu_count(PipelineOptions& options, const std::string& value) {
  int count = 0;
  const char* end = value.data() + value.size();
  OVTRIM_CHECK(std::from_chars(value.data(), end, count).ptr == end && count >= 1 && count <= Most,
               "'%s' is no whole number from 1 to %d", value.c_str(), Most);
  options.vpu.*Count = count;
}

constexpr PipelineOption kOptions[] = {
    {"device", "CPU|VPU", "The device to compile for (default: CPU)", set_device},
    {"shape", "SHAPES", "New input shapes: [1,3,224,224], or ids[1,?],mask[1,1..512]",
     [](PipelineOptions& options, const std::string& value) {
       for (InputShape& shape : parse_input_shapes(value)) options.passes.shapes.push_back(std::move(shape));
     }},
    {"cf-threshold", "BYTES", "The most that one fold may add to the weights: 0, 4KiB, 1MB, unlimited (default: 1024)",
     [](PipelineOptions& options, const std::string& value) { options.passes.cf_threshold = parse_byte_count(value); }},
    {"cf-budget", "BYTES", "How much xml + bin may grow in all (default: 0, but unlimited with a threshold above 1024)",
     [](PipelineOptions& options, const std::string& value) { options.passes.cf_budget = parse_byte_count(value); }},
    {"precision", "f16|bf16|f32", "Store f32 weights in this type, except those that it would harm", set_precision},
    {"convert-precision", "FROM:TO", "Retype the graph, as in i64:i32 or f32:f16; inputs and outputs keep their types",
     add_conversions},
    {"input-type", "TYPE", "Take the input in this type, such as u8", for_passes<set_input_type>},
    {"input-layout", "LAYOUT", "Take the input in this layout: NHWC, or NHWC:NCHW to name the model's own too",
     for_passes<set_input_layout>},
    {"reverse-channels", nullptr, "Take BGR where the model wants RGB, or the other way round",
     [](PipelineOptions& options, const std::string& value) {
       OVTRIM_CHECK(value.empty(), "reverse-channels is a switch, and takes no value such as '%s'", value.c_str());
       preprocessing_of(options.passes, "").reverse_channels = true;
     }},
    {"mean", "VALUES",
     "Subtract these from the input, in the model's order of channels: 123.7,116.3,103.5 or NAME[...]",
     for_passes<set_mean>},
    {"scale", "VALUES", "Then divide the input by these: 255, 58.4,57.1,57.4 or NAME[...]", for_passes<set_scale>},
    {"infer-precision", "f32|i16|bf16",
     "Multiply in this type: i16 is faster and less exact; bf16 needs --kernels onednn (default: f32)",
     set_infer_precision, PipelineOption::kProgram},
    {"kernels", "native|onednn|tune",
     "Whose convolutions and MatMuls to use; tune times both and keeps the faster for each layer (default: native)",
     set_kernels, PipelineOption::kProgram},
    {"disable-pass", "NAME", "Skip a pass; `ovtrim optimize --list-passes` names them",
     [](PipelineOptions& options, const std::string& name) {
       options.passes.disabled_passes.push_back(checked_pass_of_any_device(name));
     }},
    {"shaves", "N", "VPU: the SHAVE cores of each stream, up to 16 in all (default: 7)",
     set_vpu_count<&vpu::Options::shaves, vpu::kShaves>},
    {"cmx-slices", "N", "VPU: each stream's slices of on-chip memory, up to 19 in all (default: 9)",
     set_vpu_count<&vpu::Options::cmx_slices, vpu::kCmxSlices>},
    {"streams", "N", "VPU: the inferences that share the device, 1 to 3 (default: 2)",
     set_vpu_count<&vpu::Options::streams, vpu::kMaxStreams>},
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

const std::string& checked_pass_of_any_device(const std::string& name) {
  return name == vpu::kExtractBatchPass || name == vpu::kPrecisionPass ? name : checked_pass_name(name);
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
