#pragma once

#include "apps/ovtrim/trim/kit.h"
#include "apps/ovtrim/usage/isa_list.h"

namespace ovtrim::cli {

struct Check {
  std::string model;
  Isa isa = Isa::scalar;
  bool is_verified = false;
  std::string result;
};

// How to run one model.
struct TestCase {
  std::string model;
  std::optional<Words> arguments;  // of ovtrim-run; none if no data fits the model
};

struct Runners {
  fs::path trimmed;
  fs::path full;
};

// Runs each model on both runners, on each instruction set that this CPU or an emulator has, and compares their
// outputs bit for bit. Fails on a difference.
std::vector<Check> verify(const std::vector<TestCase>& cases, const IsaSet& isas, const Runners& runners,
                          const Kit& kit, const fs::path& scratch);

}  // namespace ovtrim::cli
