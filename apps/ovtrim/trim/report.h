#pragma once

#include "apps/ovtrim/optimize/precision_loss.h"
#include "apps/ovtrim/trim/onednn_cost.h"
#include "apps/ovtrim/trim/runtime_builder.h"
#include "apps/ovtrim/trim/verify.h"
#include "apps/ovtrim/usage/model_needs.h"

namespace ovtrim::cli {

struct Report {
  struct Part {
    std::string component, name;
    int64_t bytes = 0;
    std::set<std::string> models;  // none for what every runtime holds
  };
  struct Profile {
    std::string model;
    std::vector<LayerTime> layers;
  };

  std::string architecture;
  IsaSet isas;
  std::set<std::string> models;
  int64_t library_bytes = 0, full_library_bytes = 0, runner_bytes = 0;
  std::string oldest_glibc, oldest_libstdcxx, oldest_cxxabi;
  std::vector<std::string> libraries;
  std::vector<SharedLibrary> dependencies;  // all that it loads but the C and C++ runtimes
  std::vector<Part> parts;
  std::vector<Check> checks;
  std::vector<std::pair<std::string, PrecisionLoss>> differences;  // by model
  std::vector<Profile> profiles;

  // Fills in the models, and all that can be read from the runtime's files. `object` is RuntimeBuilder's.
  void measure(const RuntimeFolder& runtime, const fs::path& object, const cc::Usage& usage);

  std::string summary() const;
  std::string json() const;
  std::string html() const;
};

}  // namespace ovtrim::cli
