#include "apps/ovtrim/usage/application.h"

#include <csignal>

#include "apps/ovtrim/system/files.h"
#include "apps/ovtrim/usage/stats.h"
#include "libcc/recorder.h"
#include "libcc/usage/csv.h"
#include "libcore/base/file.h"

namespace ovtrim::cli {
namespace {

// The library names a device once it has a Program; what it uses before that is for reading IR.
cc::Usage parse_journal(std::string_view journal, const std::string& application, const IsaSet& isas) {
  cc::Usage usage;
  std::map<cc::Origin, cc::Run> runs;
  std::map<std::string, std::string> devices;
  for (const std::string_view line : cc::split(journal, '\n')) {
    const std::vector<std::string_view> fields = cc::split(line, '\t');
    if (fields.size() != 5) continue;
    const std::string model = fields[3].empty() ? application : fs::path(fields[3]).stem().string();
    const std::string device(fields[4]);
    if (device.empty() || fields[0] != kKernelDomain) {
      const int64_t nanoseconds = cc::whole_number(fields[2]).value_or(0);
      usage.add_use(runs[{model}], fields[0], fields[1],
                    nanoseconds > 0 ? cc::Timing::once(nanoseconds) : cc::Timing{});
      continue;
    }
    devices[model] = device;
    for (const Isa isa : isas)
      usage.add_use(runs[{model, device, name_of(isa)}], fields[0], kernel_for(fields[1], isa), {});
  }
  for (auto& [origin, run] : runs) {
    run.origin = origin;
    if (origin.device.empty()) run.origin.device = devices.try_emplace(origin.model, "any").first->second;
    usage.add_run(std::move(run));
  }
  return usage;
}

}  // namespace

cc::Usage collect_application(const Words& command, const IsaSet& isas) {
  const Interruptible interruptible;
  const ScratchFolder scratch;
  const fs::path journal = scratch.path() / "journal";
  write_file(journal, "");
  const int status = run_attached(command, {std::string(cc::kJournalVariable) + "=" + journal.string()});

  // Ctrl-C and SIGTERM are how a server ends.
  const char* name = command[0].c_str();
  OVTRIM_CHECK(status == 0 || status == 128 + SIGINT || status == 128 + SIGTERM,
               "'%s' ended with status %d, so its usage may be incomplete and was not written", name, status);
  OVTRIM_CHECK(fs::exists(journal), "'%s' could not record all its usage in %s; is that disk full?", name,
               scratch.path().parent_path().c_str());
  cc::Usage usage = parse_journal(read_text(journal), fs::path(command[0]).filename(), isas);
  OVTRIM_CHECK(
      !usage.runs().empty(),
      "'%s' recorded nothing. It must load a model through the full libovtrim.so, since a trimmed one does not "
      "record, and must pass %s on to the processes that it starts",
      name, cc::kJournalVariable);
  return usage;
}

}  // namespace ovtrim::cli
