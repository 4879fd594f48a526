#include <filesystem>

#include "apps/library/pipeline.h"
#include "apps/library/ports.h"
#include "apps/ovtrim/info/model_info.h"
#include "apps/ovtrim/usage/stats.h"
#include "libcc/recorder.h"
#include "libcc/usage/header.h"
#include "libcore/graph/interface.h"

namespace ovtrim::cli {
namespace {

void count_ops(const Graph& graph, std::map<std::string, int>& ops) {
  for (const Node* node : graph.ordered_nodes()) {
    if (!node->is_any_of({"Parameter", "Constant", "Result"})) ++ops[std::string(node->type())];
    for (const Body& body : node->bodies) count_ops(*body.graph, ops);
  }
}

void describe(const Graph& graph, ModelInfo& info) {
  info.name = graph.name;
  info.format = text("IR version %d", graph.ir_version);
  for (const Node* node : graph.parameters) {
    info.inputs.push_back({node->output().names, name_of(input_type(graph, *node)), to_string(node->output().shape)});
  }
  for (const Node* node : graph.results) {
    info.outputs.push_back({node->output().names, name_of(output_type(graph, *node)), to_string(node->output().shape)});
  }
  count_ops(graph, info.ops);
}

std::vector<PortInfo> describe(const Program& program, std::span<const Port> ports) {
  std::vector<PortInfo> infos;
  for (const Port& port : ports)
    infos.push_back({names_of(program, port), name_of(port.type), to_string(program.shape_of(port))});
  return infos;
}

void describe(const Program& program, ModelInfo& info) {
  info.name = program.name();
  info.device = program.device();
  info.inputs = describe(program, program.inputs());
  info.outputs = describe(program, program.outputs());
  info.variables = describe(program, program.variables());
  info.sizes.emplace_back("ovt", program.image().size);
  for (const KernelName& kernel : program.kernels()) info.kernels.emplace_back(program.text_of(kernel.name));
  std::ranges::sort(info.kernels);
}

Program open_compiled(const PipelineOptions& pipeline, ModelInfo& info) {
  Program program = load_program(info.path, pipeline.given);
  info.format = text("compiled, format %u", Program::kFormatVersion);
  for (const Layer& layer : program.layers()) ++info.ops[program.text_of(layer.type)];
  return program;
}

std::optional<Program> compile_ir(const PipelineOptions& pipeline, ModelInfo& info) {
  info.format = "IR";
  info.device = pipeline.device;
  for (const auto& [kind, path] : {std::pair("xml", info.path), std::pair("bin", weights_path_of(info.path))}) {
    std::error_code missing;
    const auto bytes = static_cast<int64_t>(std::filesystem::file_size(path, missing));
    info.sizes.emplace_back(kind, missing ? 0 : bytes);
  }
  std::optional<Graph>& graph = info.graph;
  try {
    graph = read_model(info.path);
    describe(*graph, info);
    prepare(*graph, pipeline);
    if (pipeline.device == "VPU") info.vpu_plan = vpu::make_plan(*graph, pipeline.vpu);
    return compile(*graph, pipeline);
  } catch (const UnsupportedLayers& error) {
    info.unsupported = error.layers;
    info.problem = error.what();
  } catch (const Error& error) {
    if (!graph) throw;
    info.problem = error.what();
  }
  return std::nullopt;
}

// The macros of the header decide what a build holds, so they are what is compared.
void add_missing(const cc::Usage& needed, const cc::Usage& usage, std::vector<std::string>& missing) {
  cc::Macros held = cc::macros_of(usage);
  for (const auto& [module, macros] : cc::macros_of(needed)) {
    for (const auto& [name, values] : macros) {
      if (!std::ranges::includes(held[module][name], values)) missing.push_back(module + " " + name);
    }
  }
}

Coverage coverage_of(const Program& program, const std::vector<cc::Use>& reading, const cc::Usage& usage) {
  Coverage coverage{isas_in(usage).empty() ? default_isas() : isas_in(usage)};
  cc::Usage needed;
  cc::Run kernels;
  for (const Isa isa : coverage.isas) {
    for (const std::string& kernel : required_kernels(program, isa)) needed.add_use(kernels, kKernelDomain, kernel, {});
  }
  needed.add_run(std::move(kernels));
  add_missing(needed, kernels_alone(usage), coverage.missing);
  coverage.has_all_kernels = coverage.missing.empty();
  if (!reads_ir(usage)) return coverage;

  cc::Usage to_read;
  cc::Run reader;
  for (const cc::Use& use : reading) to_read.add_use(reader, use.domain, use.name, {});
  to_read.add_run(std::move(reader));
  std::vector<std::string> also_missing;
  add_missing(to_read, usage, also_missing);
  for (std::string& name : also_missing) {
    if (!std::ranges::contains(coverage.missing, name)) coverage.missing.push_back(std::move(name));
  }
  return coverage;
}

}  // namespace

ModelInfo inspect(const std::string& path, const PipelineOptions& pipeline, const std::vector<std::string>& stats) {
  ModelInfo info{path};
  const cc::Recording recording;
  const std::optional<Program> program =
      is_compiled_model(path) ? open_compiled(pipeline, info) : compile_ir(pipeline, info);
  if (!program) return info;
  describe(*program, info);
  if (!stats.empty()) info.coverage = coverage_of(*program, recording.uses(), read_stats(stats, cc::Numbers::kIgnore));
  return info;
}

}  // namespace ovtrim::cli
