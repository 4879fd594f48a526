#include "apps/library/pipeline.h"

#include "apps/library/pipeline_table.h"
#include "libcore/ir/reader.h"
#include "libcore/passes/pipeline.h"

namespace ovtrim {
namespace {

const Device& device_of(const PipelineOptions& options) {
  const Device* device = find_device(options.device);
  OVTRIM_CHECK(device, "this runtime has no compiler for the %s; collect the model with `-d %s`, and build it again",
               options.device.c_str(), options.device.c_str());
  return *device;
}

void check_kernel_choice(const PipelineOptions& options) {
  const cpu::InferPrecision precision = options.cpu.precision;
  OVTRIM_CHECK(options.device == "CPU" || (options.kernels == Kernels::native && precision == cpu::InferPrecision::f32),
               "--kernels and --infer-precision are for the CPU; leave them out for the %s", options.device.c_str());
  OVTRIM_CHECK(precision != cpu::InferPrecision::bf16 || options.kernels != Kernels::native,
               "only oneDNN's kernels multiply in bf16; add --kernels onednn, or choose --infer-precision i16");
  OVTRIM_CHECK(precision != cpu::InferPrecision::i16 || options.kernels != Kernels::onednn,
               "oneDNN's kernels do not multiply in i16; leave out --kernels onednn, or choose --infer-precision bf16");
}

Program compile_for_cpu(const Graph& graph, const PipelineOptions& options) {
  if (options.kernels == Kernels::native) return cpu::compile(graph, options.cpu);
  const KernelProvider* provider = find_onednn_provider();
  OVTRIM_CHECK(provider, "this runtime was trimmed without oneDNN; trim again with --kernels onednn, or leave it out");
  return provider->compile(graph, options);
}

Program prepare_and_compile(Graph graph, const PipelineOptions& options) {
  prepare(graph, options);
  return compile(graph, options);
}

}  // namespace

constinit const Device cpu_device{
    [](Graph& graph, const PipelineOptions& options) { return optimize(graph, options.passes); },
    compile_for_cpu,
};

constinit const FrontEnd ir_front_end{
    [](const std::string& path, const Settings& settings) { return compile_model(path, parse_settings(settings)); },
    [](const SharedBytes& xml, const SharedBytes& weights, const Settings& settings) {
      const std::string_view document(reinterpret_cast<const char*>(xml.data.get()), xml.size);
      return prepare_and_compile(read_ir(document, weights), parse_settings(settings));
    },
};

Graph read_model(const std::string& path) {
  OVTRIM_CHECK(!is_compiled_model(path), "'%s' is compiled already; give the model's .xml", path.c_str());
  front_end_for(path);
  return read_ir(path);
}

PassReport prepare(Graph& graph, const PipelineOptions& options) { return device_of(options).prepare(graph, options); }

Program compile(const Graph& graph, const PipelineOptions& options) {
  check_kernel_choice(options);
  return device_of(options).compile(graph, options);
}

Program compile_model(const std::string& path, const PipelineOptions& options) try {
  return prepare_and_compile(read_model(path), options);
} catch (const Error& error) {
  fail_in_file(path, error);
}

}  // namespace ovtrim
