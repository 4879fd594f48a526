#include "apps/ovtrim/usage/stats.h"

#include <algorithm>

#include "libcc/catalog.h"
#include "libcc/usage/header.h"
#include "libcc/usage/marker.h"

namespace ovtrim::cli {
namespace {

using Catalog = std::set<std::pair<std::string, std::string>>;

// A family counts as known on every instruction set, including those of other architectures.
std::pair<std::string, std::string> catalog_key(std::string_view domain, std::string_view name) {
  return {std::string(domain), domain == kKernelDomain ? kernel_for(name, Isa::scalar) : std::string(name)};
}

Catalog read_catalog() {
  Catalog catalog;
  for (const cc::CatalogEntry* entry = cc::first_in_catalog(); entry; entry = entry->next) {
    catalog.insert(catalog_key(entry->domain, entry->name));
  }
  return catalog;
}

void check_known(const cc::Usage& usage) {
  const Catalog catalog = read_catalog();
  if (catalog.empty()) return;  // a build with SELECTIVE_BUILD=OFF has no list
  std::set<cc::RegionId> collected_here;
  for (const auto& [id, run] : usage.runs()) {
    if (run.origin.device.empty()) continue;
    for (const auto& [region, timing] : run.uses) collected_here.insert(region);
  }
  for (const auto& [id, timing] : usage.totals()) {
    const cc::Region& region = usage.region(id);
    const std::optional<cc::Marker> marker = cc::marker_of(region);
    if (!marker || !(collected_here.contains(id) || marker->module.starts_with("ovtrim"))) continue;
    const std::string_view name = marker->kind == cc::Marker::kCreation       ? marker->key
                                  : marker->kind == cc::Marker::kRegistration ? marker->implementation
                                                                              : region.name;
    if (!catalog.contains(catalog_key(region.domain, name))) {
      region.fail("this version of ovtrim has no '" + std::string(name) + "' in " + std::string(marker->module) +
                  "; update it, or collect the model again");
    }
  }
}

// Such a run holds the kernels of a Program. So may one that was written by hand.
bool is_for_program(const cc::Run& run) { return !run.origin.isa.empty() || run.origin.device.empty(); }

}  // namespace

cc::Usage read_stats(const std::vector<std::string>& patterns, cc::Numbers numbers) {
  cc::Usage usage = cc::read_usage(patterns, numbers);
  check_known(usage);
  cc::macros_of(usage);
  return usage;
}

std::optional<std::string> kernel_in(const cc::Region& region) {
  if (region.domain != kKernelDomain) return std::nullopt;
  const std::optional<cc::Marker> marker = cc::marker_of(region);
  if (!marker || marker->kind != cc::Marker::kCreation) return std::nullopt;
  return std::string(marker->key);
}

cc::Usage kernels_alone(const cc::Usage& usage) {
  cc::Usage kernels;
  for (auto [id, run] : usage.runs()) {
    if (!is_for_program(run)) continue;
    std::erase_if(run.uses, [&](const auto& use) { return usage.region(use.first).domain != kKernelDomain; });
    kernels.add_run_of(usage, std::move(run), id);
  }
  return kernels;
}

cc::Usage retargeted(const cc::Usage& usage, const IsaSet& isas) {
  cc::Usage result;
  for (const auto& [id, run] : usage.runs()) {
    const std::optional<Isa> own = isa_named(run.origin.isa);
    if (!own || isas.contains(*own)) result.add_run_of(usage, run, id);
    for (const Isa isa : isas) {
      if (!own || isa == own) continue;
      cc::Run moved{{run.origin.model, run.origin.device, name_of(isa)}};
      for (const auto& [region, timing] : run.uses) {
        const std::optional<std::string> kernel = kernel_in(usage.region(region));
        if (kernel) result.add_use(moved, kKernelDomain, kernel_for(*kernel, isa), {});
      }
      result.add_run(std::move(moved));
    }
  }
  return result;
}

IsaSet isas_in(const cc::Usage& usage) {
  IsaSet isas;
  for (const auto& [id, run] : usage.runs()) {
    if (const std::optional<Isa> isa = isa_named(run.origin.isa)) isas.insert(*isa);
  }
  return isas;
}

bool reads_ir(const cc::Usage& usage) { return cc::macros_of(usage).contains("ovtrim_reader"); }

cc::Usage all_kernels(const IsaSet& isas) {
  cc::Usage usage;
  cc::Run run;
  for (const auto& [domain, name] : read_catalog()) {
    if (domain != kKernelDomain) continue;
    for (const Isa isa : isas) usage.add_use(run, domain, kernel_for(name, isa), {});
  }
  usage.add_run(std::move(run));
  return usage;
}

}  // namespace ovtrim::cli
