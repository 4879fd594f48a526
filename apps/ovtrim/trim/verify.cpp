#include "apps/ovtrim/trim/verify.h"

#include "apps/ovtrim/cli/log.h"

namespace ovtrim::cli {
namespace {

using Outputs = std::map<std::string, std::string>;

// A CPU with one instruction set at most: this one, or an emulated one.
class Machine {
 public:
  Machine(Isa isa, Words emulator) : isa_(isa), emulator_(std::move(emulator)) {}

  // Asked of the runner itself, which would otherwise fall back to a lesser instruction set unnoticed.
  bool can_run(const fs::path& runner) const {
    const auto [status, output] = run({runner, "--print-isa"});
    return status == 0 && ("\n" + output).ends_with(text("\n%s\n", name_of(isa_)));
  }

  Outputs outputs_of(const fs::path& runner, const char* runtime, const TestCase& test, const fs::path& scratch) const {
    const ScratchFolder folder(scratch);
    const auto [status, output] = run(Words{runner, "--output-dir", folder.path()} + *test.arguments);
    OVTRIM_CHECK(status == 0, "%s does not run on the %s runtime with %s (status %d): %s", test.model.c_str(), runtime,
                 name_of(isa_), status, output.c_str());
    Outputs outputs;
    for (const fs::directory_entry& file : fs::directory_iterator(folder.path())) {
      outputs[file.path().stem()] = read_text(file);
    }
    return outputs;
  }

  Check check(const TestCase& test, const Runners& runners, const fs::path& scratch) const {
    const std::string how = emulator_.empty() ? "" : " under " + fs::path(emulator_[0]).filename().string();
    log::info("Verifying " + test.model + " on " + name_of(isa_) + how);
    const Outputs full = outputs_of(runners.full, "full", test, scratch);
    if (outputs_of(runners.trimmed, "trimmed", test, scratch) == full)
      return {test.model, isa_, true, "bit for bit" + how};
    OVTRIM_CHECK(outputs_of(runners.full, "full", test, scratch) != full,
                 "%s gives other results on the trimmed runtime than on the full one, with %s; nothing was written. "
                 "This is a fault in ovtrim, or its installation mixes two versions",
                 test.model.c_str(), name_of(isa_));
    return {test.model, isa_, false, "unverified: it runs, but its outputs are random"};
  }

 private:
  Finished run(const Words& command) const {
    return run_captured(emulator_ + command, {text("OVTRIM_MAX_ISA=%s", name_of(isa_))});
  }

  Isa isa_;
  Words emulator_;
};

std::optional<Machine> find_machine(Isa isa, const fs::path& runner, const Kit& kit) {
  const bool is_native = kit.architecture() == host_architecture() && cpu_supports(isa);
  if (is_native && (!kit.is_cross() || kit["emulator"].empty())) {
    const Machine native(isa, {});
    if (!kit.is_cross()) return native;
    try {
      if (native.can_run(runner)) return native;
    } catch (const Error&) {
      Interruptible::check();  // otherwise the toolchain's C library is not installed here
    }
  }
  const Words emulator = kit.emulator();
  if (emulator.empty() || !Machine(isa, emulator).can_run(runner)) return std::nullopt;
  return Machine(isa, emulator);
}

}  // namespace

std::vector<Check> verify(const std::vector<TestCase>& cases, const IsaSet& isas, const Runners& runners,
                          const Kit& kit, const fs::path& scratch) {
  std::vector<Check> checks;
  for (const Isa isa : isas) {
    const std::optional<Machine> machine = find_machine(isa, runners.trimmed, kit);
    for (const TestCase& test : cases) {
      if (!test.arguments) {
        checks.push_back({test.model, isa, false, "unverified: give --input or --data-shape"});
      } else if (!machine) {
        checks.push_back({test.model, isa, false, "unverified: neither this CPU nor an installed qemu-user runs it"});
      } else {
        checks.push_back(machine->check(test, runners, scratch));
      }
    }
  }
  return checks;
}

}  // namespace ovtrim::cli
