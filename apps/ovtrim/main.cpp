#include "apps/ovtrim/cli/command.h"

namespace ovtrim::cli {
#define OVTRIM_COMMAND(name, make, summary) std::unique_ptr<Command> make();
#include "apps/ovtrim/commands/commands.inc"
#undef OVTRIM_COMMAND
}  // namespace ovtrim::cli

int main(int argc, char** argv) {
  const std::vector<ovtrim::cli::CommandEntry> commands{
#define OVTRIM_COMMAND(name, make, summary) {name, summary, ovtrim::cli::make},
#include "apps/ovtrim/commands/commands.inc"
  };
  return ovtrim::cli::dispatch(commands, {argv + 1, argv + argc});
}
