#include "apps/ovtrim/usage/model_needs.h"

#include <algorithm>

#include "apps/library/pipeline.h"
#include "apps/ovtrim/benchmark/profiler.h"
#include "apps/ovtrim/cli/log.h"
#include "apps/ovtrim/usage/stats.h"
#include "libcore/ir/writer.h"

namespace ovtrim::cli {
namespace {

// Hides the tuned kernels of every other instruction set, so that an Executable takes this one.
template <Isa kIsa>
const Kernel* find_kernel_on(std::string_view name) {
  const std::optional<TunedKernel> tuned = tuned_kernel_named(name);
  return !tuned || tuned->isa == kIsa ? find_kernel(name) : nullptr;
}

constexpr KernelFinder kFinders[kIsaCount] = {find_kernel_on<Isa::scalar>, find_kernel_on<Isa::sse4>,
                                              find_kernel_on<Isa::avx2>, find_kernel_on<Isa::avx512>,
                                              find_kernel_on<Isa::neon>};

}  // namespace

Settings settings_after_optimizing(const PipelineOptions& pipeline) {
  Settings settings;
  for (const std::string& setting : pipeline.given) {
    const auto still_applies = [&](const PipelineOption& option) {
      const std::string name = option.name;
      return (option.stage == PipelineOption::kProgram || name == "device") && setting.starts_with(name + "=");
    };
    if (std::ranges::any_of(pipeline_options(), still_applies)) settings.push_back(setting);
  }
  return settings;
}

ModelNeeds ModelNeeds::of_kernels(const ModelArgument& model, const PipelineOptions& pipeline) {
  ModelNeeds needs;
  needs.model_ = model;
  needs.programs_.push_back(load_program(model.path, pipeline.given));
  return needs;
}

ModelNeeds ModelNeeds::of_ir(const ModelArgument& model, const PipelineOptions& pipeline,
                             const std::string& optimized_path) try {
  OVTRIM_CHECK(
      pipeline.kernels != Kernels::tune,
      "a runtime that reads IR would tune anew at every load, and could then need other kernels. Collect or trim "
      "what `ovtrim compile --kernels tune` writes, or choose --kernels native or onednn");
  {
    Graph graph = read_model(model.path);
    prepare(graph, pipeline);
    write_ir(graph, optimized_path);
  }
  const cc::Recording recording;
  ModelNeeds needs = of_kernels(model, pipeline);
  needs.programs_.push_back(load_program(optimized_path, settings_after_optimizing(pipeline)));
  needs.reading_ = recording.uses();
  OVTRIM_CHECK(!needs.reading_.empty(), "this ovtrim cannot record; build it with -DSELECTIVE_BUILD=COLLECT");
  return needs;
} catch (const Error& error) {
  fail_in_file(model.path, error);
}

Trial ModelNeeds::try_out(const InputOptions& inputs, const IsaSet& isas) try {
  std::vector<std::optional<Isa>> to_try;
  std::ranges::copy_if(isas, std::back_inserter(to_try), is_usable);
  if (to_try.empty()) to_try.emplace_back();
  Trial trial;
  for (const std::optional<Isa> isa : to_try) {
    const Executable executable(program(), isa ? kFinders[static_cast<int>(*isa)] : find_kernel);
    Request request(executable, 0);
    trial = trial_run(request, inputs);
    if (!trial.succeeded()) {
      log::warning(model_.path + " is unverified: " + trial.failure);
      break;
    }
    time(executable, request, isa.value_or(executable.isa()));
  }
  return trial;
} catch (const Error& error) {
  fail_in_file(model_.path, error);
}

void ModelNeeds::time(const Executable& executable, Request& request, Isa isa) {
  benchmark::Profiler profiler(executable);
  request.reset_state();
  request.set_observer(&profiler);
  request.infer();
  request.set_observer(nullptr);

  const std::vector<std::string> kernels = required_kernels(program(), isa);
  layer_times_.clear();
  for (size_t index = 0; index < profiler.steps().size(); ++index) {
    const auto& [whole, own] = profiler.steps()[index];
    if (whole.count == 0) continue;
    const Step& step = program().steps()[index];
    const Layer& layer = program().layers()[step.layer];
    kernel_times_[isa][kernels[step.kernel]] += whole;
    layer_times_.push_back(
        {program().text_of(layer.name), program().text_of(layer.type), kernels[step.kernel], own.real_ns});
  }
}

void ModelNeeds::add_to(cc::Usage& usage, const IsaSet& isas) const {
  cc::Run reading{{model_.name, program().device()}};
  for (const cc::Use& use : reading_) {
    usage.add_use(reading, use.domain, use.name,
                  use.nanoseconds > 0 ? cc::Timing::once(use.nanoseconds) : cc::Timing{});
  }
  usage.add_run(std::move(reading));

  for (const Isa isa : isas) {
    cc::Run run{{model_.name, program().device(), name_of(isa)}};
    for (const Program& program : programs_) {
      for (const std::string& kernel : required_kernels(program, isa)) usage.add_use(run, kKernelDomain, kernel, {});
    }
    if (kernel_times_.contains(isa)) {
      for (const auto& [kernel, timing] : kernel_times_.at(isa)) usage.add_use(run, kKernelDomain, kernel, timing);
    }
    usage.add_run(std::move(run));
  }
}

}  // namespace ovtrim::cli
