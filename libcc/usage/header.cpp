#include "libcc/usage/header.h"

#include <tuple>
#include <utility>

#include "libcc/usage/marker.h"

namespace ovtrim::cc {
namespace {

class MacroBuilder {
 public:
  void add(const Region& region, const Marker& marker) {
    const std::string name(marker.name), key(marker.key);
    switch (marker.kind) {
      case Marker::kScope: define(region, marker, name); break;
      case Marker::kCase:
        define(region, marker, name);
        define(region, marker, name + "_cases", key);
        break;
      case Marker::kType:
        define(region, marker, "enabled_" + name);
        define(region, marker, name, "::ov::element::" + key);
        break;
      case Marker::kRegistration: register_key(region, marker); break;
      case Marker::kCreation: creations_.emplace_back(&region, marker); break;
    }
  }

  Macros finish() {
    for (const auto& [region, marker] : creations_) {
      const auto found = registrations_.find(key_of(marker));
      if (found != registrations_.end() && !found->second.first.empty()) {
        define(*region, marker, std::string(found->second.first));
      }
    }
    return std::move(macros_);
  }

 private:
  using Key = std::tuple<std::string_view, std::string_view, std::string_view>;
  static Key key_of(const Marker& marker) { return {marker.module, marker.name, marker.key}; }

  void define(const Region& region, const Marker& marker, const std::string& name, const std::string& value = "1") {
    const std::string module(marker.module);
    std::set<std::string>& values = macros_[module][name];
    values.insert(value);
    if (values.size() > 1 && values.contains("1")) region.fail(module + "_" + name + " is both a flag and a list");
  }

  void register_key(const Region& region, const Marker& marker) {
    const auto [implementation, other] =
        registrations_.try_emplace(key_of(marker), marker.implementation, &region).first->second;
    if (implementation == marker.implementation) return;
    region.fail("key " + std::string(marker.key) + " of factory " + std::string(marker.name) + " is '" +
                std::string(marker.implementation) + "' here, but '" + std::string(implementation) + "' at " +
                other->place + "; collect all files with one build");
  }

  Macros macros_;
  std::map<Key, std::pair<std::string_view, const Region*>> registrations_;
  std::vector<std::pair<const Region*, Marker>> creations_;
};

}  // namespace

Macros macros_of(const Usage& usage) {
  MacroBuilder builder;
  for (const auto& [id, timing] : usage.totals()) {
    if (const auto marker = marker_of(usage.region(id))) builder.add(usage.region(id), *marker);
  }
  return builder.finish();
}

std::string header_of(const Usage& usage) {
  const Macros macros = macros_of(usage);
  if (macros.empty()) {
    const auto totals = usage.totals();
    const Region first = totals.empty() ? Region{.place = "usage"} : usage.region(totals[0].first);
    first.fail("no usable row: nothing that is registered was created, so the header would turn everything off");
  }
  std::string header = "#pragma once\n";
  for (const auto& [module, definitions] : macros) {
    header += '\n';
    for (const auto& [name, values] : definitions) {
      header.append("#define ").append(module).append("_").append(name);
      const char* separator = " ";
      for (const std::string& value : values) header.append(std::exchange(separator, ", ")).append(value);
      header += '\n';
    }
  }
  return header;
}

}  // namespace ovtrim::cc
