#include "apps/ovtrim/trim/trim_job.h"

#include <algorithm>

#include "apps/ovtrim/cli/log.h"
#include "apps/ovtrim/usage/stats.h"
#include "apps/runner/npy.h"
#include "libcc/usage/header.h"

namespace ovtrim::cli {
namespace {

class TrimJob {
 public:
  TrimJob(const TrimOptions& options, const Kit& kit, const fs::path& folder)
      : options_(options),
        kit_(kit),
        isas_(options.isas.empty() ? default_isas(kit.architecture()) : options.isas),
        output_(folder),
        runtime_{output_.draft()} {}

  Report run() {
    if (!options_.stats.empty()) add_stats();
    for (const ModelArgument& model : options_.models) add_model(model);
    OVTRIM_CHECK(!options_.keeps_ir || reads_ir(usage_),
                 "--keep-ir needs usage that was collected from IR; collect the .xml files, not the .ovt");
    write_file(runtime_.path / "usage.csv", cc::csv_of(usage_));
    // A model that only passes its inputs on needs no kernel.
    write_file(runtime_.header(), usage_.runs().empty() ? "#pragma once\n" : cc::header_of(usage_));

    const bool with_onednn = needs_onednn(usage_);
    if (with_onednn) check_onednn_can_be_linked(kit_, options_.is_static);
    kit_.build();
    log::info("Linking the runtime");
    RuntimeBuilder builder(kit_, runtime_, output_.scratch(), with_onednn);
    builder.compile_tables();
    builder.link(options_.is_static);
    builder.package();

    const RuntimeFolder full = full_runtime();
    report_.checks = verify(cases_, isas_, {runtime_.runner(), full.runner()}, kit_, output_.scratch());
    report_.architecture = kit_.architecture();
    report_.full_library_bytes = stripped_size(full.library());
    report_.measure(runtime_, builder.object(), usage_);
    if (with_onednn) report_.dependencies = onednn_libraries(kit_);
    write_file(runtime_.path / "report.html", report_.html());
    Interruptible::check();
    output_.commit();
    return std::move(report_);
  }

 private:
  // The files' own instruction sets are kept, unless the user names others or none suits the target.
  void add_stats() {
    usage_ = read_stats(options_.stats, cc::Numbers::kRead);
    OVTRIM_CHECK(!kernels_alone(usage_).runs().empty(),
                 "%s names no kernel of ovtrim; for a file of OpenVINO's collector, use `ovtrim gen-header`",
                 options_.stats[0].c_str());
    if (!options_.keeps_ir) usage_ = kernels_alone(usage_);
    std::ranges::copy_if(isas_in(usage_), std::inserter(report_.isas, report_.isas.end()),
                         [&](Isa isa) { return belongs_to(isa, kit_.architecture()); });
    if (!options_.isas.empty() || report_.isas.empty()) {
      usage_ = retargeted(usage_, isas_);
      report_.isas = isas_;
    }
  }

  void add_model(const ModelArgument& model) {
    Interruptible::check();
    log::info("Compiling " + model.path);
    Words arguments = options_.run_arguments(runtime_.path, model);
    fs::create_directories(runtime_.path / "models");
    ModelNeeds needs = options_.keeps_ir ? ModelNeeds::of_ir(model, options_.pipeline, arguments[0])
                                         : ModelNeeds::of_kernels(model, options_.pipeline);
    if (!options_.keeps_ir) {
      OutputFile file(arguments[0]);
      file.write(needs.program().image().data.get(), needs.program().image().size);
      file.commit();
    }

    const auto best = std::find_if(isas_.rbegin(), isas_.rend(), is_usable);
    const Trial trial = needs.try_out(options_.inputs, best == isas_.rend() ? IsaSet{} : IsaSet{*best});
    needs.add_to(usage_, isas_);
    report_.models.insert(model.name);
    report_.isas.insert(isas_.begin(), isas_.end());
    report_.profiles.push_back({model.name, needs.layer_times()});

    TestCase& test = cases_.emplace_back(TestCase{model.name});
    if (!trial.succeeded()) return;
    if (const auto difference = difference_from_f32(model.path, options_.pipeline, needs.program(), trial))
      report_.differences.push_back({model.name, *difference});
    if (needs.program().variable_count() > 0) arguments = arguments + Words{"--repeat", "3"};
    test.arguments = arguments + input_arguments(trial);
  }

  Words input_arguments(const Trial& trial) const {
    Words arguments;
    for (const Constant& input : trial.inputs) {
      const std::string path = output_.scratch() / text("input%zu-%zu.npy", cases_.size(), arguments.size());
      OutputFile file(path);
      write_npy(file, input.view());
      file.commit();
      arguments.insert(arguments.end(), {"--input", path});
    }
    return arguments;
  }

  // For another target it has to be linked first, from every kernel there is.
  RuntimeFolder full_runtime() const {
    if (!kit_.is_cross()) return {kit_.prefix()};
    RuntimeFolder full{output_.scratch() / "full"};
    RuntimeBuilder builder(kit_, full, full.path, false);
    IsaSet isas = default_isas(kit_.architecture());
    isas.insert(Isa::scalar);
    cc::Usage everything = all_kernels(isas);
    everything.merge(usage_);
    write_file(full.header(), cc::header_of(everything));
    builder.compile_tables();
    builder.link(options_.is_static);
    return full;
  }

  int64_t stripped_size(const fs::path& library) const {
    const fs::path stripped = output_.scratch() / "stripped.so";
    run_all({{kit_.tool("objcopy"), "--strip-all", library, stripped}}, "Measuring the full library");
    return static_cast<int64_t>(fs::file_size(stripped));
  }

  const TrimOptions& options_;
  const Kit& kit_;
  const IsaSet isas_;
  OutputFolder output_;
  const RuntimeFolder runtime_;
  cc::Usage usage_;
  std::vector<TestCase> cases_;
  Report report_;
};

}  // namespace

Words TrimOptions::run_arguments(const fs::path& folder, const ModelArgument& model) const {
  Words arguments = {folder / "models" / (model.name + (keeps_ir ? ".xml" : ".ovt"))};
  if (!keeps_ir) return arguments;
  for (const std::string& setting : settings_after_optimizing(pipeline))
    arguments.insert(arguments.end(), {"--set", setting});
  return arguments;
}

Report trim(const TrimOptions& options, const Kit& kit, const fs::path& folder) {
  for (const Isa isa : options.isas) {
    if (belongs_to(isa, kit.architecture())) continue;
    throw UsageError(text("%s is no instruction set of %s; a runtime is for one architecture, which --target chooses",
                          name_of(isa), kit.architecture().c_str()));
  }
  OVTRIM_CHECK(
      !options.keeps_ir || !kit["reads_ir"].empty(),
      "--keep-ir needs pugixml for %s, and the toolchain has none. On Debian and Ubuntu, add that architecture "
      "with `dpkg --add-architecture` and install its libpugixml-dev",
      kit.architecture().c_str());
  const Interruptible interruptible;
  return TrimJob(options, kit, folder).run();
}

}  // namespace ovtrim::cli
