#include "apps/ovtrim/trim/report.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "apps/library/version.h"
#include "apps/ovtrim/trim/elf_file.h"
#include "apps/ovtrim/trim/footprint.h"
#include "apps/ovtrim/usage/stats.h"
#include "libcc/usage/marker.h"
#include "libplugins/onednn/kernel_table.h"

namespace ovtrim::cli {
namespace {

std::string component_of(const cc::Region& region) {
  const std::optional<std::string> kernel = kernel_in(region);
  if (!kernel) return region.domain == "FACTORY_ovtrim_op" ? "ops in IR" : "IR reader and compiler";
  if (kernel->starts_with(onednn::kKernelPrefix)) return "calls to oneDNN";
  const std::optional<TunedKernel> tuned = tuned_kernel_named(*kernel);
  return text("%s kernels", tuned ? name_of(tuned->isa) : "portable");
}

double kilobytes(int64_t bytes) { return static_cast<double>(bytes) / 1024; }

std::string component_lines(const std::vector<Report::Part>& parts) {
  struct Component {
    std::string name, largest;
    int64_t bytes = 0;
    int count = 0;
  };
  std::vector<Component> components;
  for (const Report::Part& part : parts) {
    auto found = std::ranges::find(components, part.component, &Component::name);
    if (found == components.end()) found = components.insert(found, {part.component});
    found->bytes += part.bytes;
    if (!part.name.starts_with("shared by") && found->count++ < 2) {
      found->largest +=
          text("%s%s %.1f", found->largest.empty() ? "  " : ", ", part.name.c_str(), kilobytes(part.bytes));
    }
  }
  std::ranges::stable_sort(components, std::greater(), &Component::bytes);
  std::string lines;
  for (const Component& each : components) {
    lines += text("  %-23s%7.1f KB%s%s\n", each.name.c_str(), kilobytes(each.bytes), each.largest.c_str(),
                  each.count > 2 ? ", ..." : "");
  }
  return lines;
}

std::string dependency_lines(const std::vector<SharedLibrary>& libraries, int64_t own_bytes) {
  if (libraries.empty()) return "";
  std::string lines;
  int64_t bytes = own_bytes;
  for (const SharedLibrary& library : libraries) {
    lines += text("  loads %-17s%7.1f KB\n", library.name.c_str(), kilobytes(library.bytes));
    bytes += library.bytes;
  }
  return lines +
         text("%-25s%7.1f KB  to ship; --kernels native needs no such library\n", "with oneDNN", kilobytes(bytes));
}

}  // namespace

void Report::measure(const RuntimeFolder& runtime, const fs::path& object, const cc::Usage& usage) {
  const ElfFile library(runtime.library());
  library_bytes = library.size();
  runner_bytes = static_cast<int64_t>(fs::file_size(runtime.runner()));
  oldest_glibc = library.needed_version("GLIBC_");
  oldest_libstdcxx = library.needed_version("GLIBCXX_");
  oldest_cxxabi = library.needed_version("CXXABI_");
  libraries = library.needed_libraries();

  std::map<std::string, std::string> components;
  std::map<std::string, std::set<std::string>> users;
  for (const auto& [id, run] : usage.runs()) {
    models.insert(run.origin.model);
    for (const auto& [region, timing] : run.uses) {
      const std::optional<cc::Marker> marker = cc::marker_of(usage.region(region));
      if (!marker || marker->kind != cc::Marker::kCreation) continue;
      components[std::string(marker->key)] = component_of(usage.region(region));
      users[std::string(marker->key)].insert(run.origin.model);
    }
  }
  for (const FootprintItem& item : footprint_of(object, runtime.library(), components)) {
    Part& part = parts.emplace_back(Part{item.component, item.name, item.bytes});
    for (const std::string& key : item.keys) part.models.insert(users[key].begin(), users[key].end());
  }
}

std::string Report::summary() const {
  std::string lines =
      text("%-25s%7.1f KB  of %.1f KB in full: %.1f times smaller\n", "lib/libovtrim.so", kilobytes(library_bytes),
           kilobytes(full_library_bytes), kilobytes(full_library_bytes) / kilobytes(library_bytes));
  lines += component_lines(parts) + dependency_lines(dependencies, library_bytes);
  lines += text("%-25s%7.1f KB\n\nRuns on %s with", "bin/ovtrim-run", kilobytes(runner_bytes), architecture.c_str());
  for (const Isa isa : isas)
    lines += text("%s %s", isa == *isas.begin() ? "" : isa == *isas.rbegin() ? " or" : ",", name_of(isa));
  if (!oldest_glibc.empty()) lines += "; the library needs glibc " + oldest_glibc + " or later";
  if (!oldest_libstdcxx.empty()) lines += ", and a libstdc++ with GLIBCXX_" + oldest_libstdcxx;
  if (!oldest_cxxabi.empty()) lines += " and CXXABI_" + oldest_cxxabi;
  lines += checks.empty() ? ".\nUnverified: no model was given with -m.\n" : ".\nAgainst the full runtime:\n";
  for (const Check& check : checks) {
    lines += text("  %-22s %-7s %s\n", check.model.c_str(), name_of(check.isa), check.result.c_str());
  }
  for (const auto& [model, loss] : differences) lines += model + ": " + loss.summary();
  return lines;
}

std::string Report::json() const {
  using Json = nlohmann::json;
  Json root = {{"version", version()},
               {"architecture", architecture},
               {"models", models},
               {"library_bytes", library_bytes},
               {"full_library_bytes", full_library_bytes},
               {"runner_bytes", runner_bytes},
               {"oldest_glibc", oldest_glibc},
               {"oldest_libstdcxx", oldest_libstdcxx},
               {"oldest_cxxabi", oldest_cxxabi},
               {"libraries", libraries}};
  for (const char* list : {"isa", "parts", "checks", "profiles", "dependencies", "differences"})
    root[list] = Json::array();
  for (const Isa isa : isas) root["isa"].push_back(name_of(isa));
  for (const Part& part : parts) {
    root["parts"].push_back(
        {{"component", part.component}, {"name", part.name}, {"bytes", part.bytes}, {"models", part.models}});
  }
  for (const Check& check : checks) {
    root["checks"].push_back({{"model", check.model},
                              {"isa", name_of(check.isa)},
                              {"verified", check.is_verified},
                              {"result", check.result}});
  }
  for (const SharedLibrary& library : dependencies)
    root["dependencies"].push_back({{"name", library.name}, {"bytes", library.bytes}});
  for (const auto& [model, loss] : differences) {
    for (const OutputDifference& each : loss.outputs) {
      root["differences"].push_back({{"model", model},
                                     {"precision", loss.precision},
                                     {"seeded", loss.is_seeded},
                                     {"output", each.output},
                                     {"largest", each.largest},
                                     {"relative", each.relative}});
    }
  }
  for (const Profile& profile : profiles) {
    Json layers = Json::array();
    for (const LayerTime& layer : profile.layers) {
      layers.push_back(
          {{"name", layer.name}, {"type", layer.type}, {"kernel", layer.kernel}, {"nanoseconds", layer.nanoseconds}});
    }
    root["profiles"].push_back({{"model", profile.model}, {"layers", std::move(layers)}});
  }
  return root.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string Report::html() const {
  // Without a '<', no layer's name can end the script element that holds the data.
  std::string data;
  for (const char c : json()) data += c == '<' ? "\\u003c" : std::string(1, c);
  std::string page = read_text(source_folder() / "apps/ovtrim/trim/report.html");
  const std::string_view slot = "@DATA@";
  return page.replace(page.find(slot), slot.size(), data);
}

}  // namespace ovtrim::cli
