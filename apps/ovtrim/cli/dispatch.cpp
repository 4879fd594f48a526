#include <cstdio>
#include <new>

#include "apps/library/version.h"
#include "apps/ovtrim/cli/log.h"
#include "apps/ovtrim/cli/parser.h"
#include "apps/ovtrim/cli/suggest.h"

namespace ovtrim::cli {
namespace {

void print_overview(const std::vector<CommandEntry>& commands, std::FILE* stream) {
  std::fputs(
      "Turns an OpenVINO IR model into a small, fast runtime that holds only what the model needs.\n\n"
      "Usage: ovtrim COMMAND [OPTIONS]\n"
      "       ovtrim --version\n\nCommands:\n",
      stream);
  for (const CommandEntry& command : commands) std::fprintf(stream, "  %-13s%s\n", command.name, command.summary);
  std::fputs("\nStart with `ovtrim trim -m model.xml`. `ovtrim COMMAND --help` has options and examples.\n", stream);
}

const CommandEntry& find_command(const std::vector<CommandEntry>& commands, const std::string& name) {
  std::vector<std::string> names{"--help", "--version"};
  for (const CommandEntry& command : commands) {
    if (name == command.name) return command;
    names.emplace_back(command.name);
  }
  throw UsageError("there is no command '" + name + "'." + suggestion(name, names));
}

void run_command(const CommandEntry& entry, std::vector<std::string> words) {
  Options options;
  const std::unique_ptr<Command> command = entry.make();
  command->declare(options);
  options.group = "Messages";
  options.add("-q,--quiet", "", "Show no progress", Option::kSwitch,
              [](const std::string&) { log::set_level(log::Level::warning); });
  options.add("-v,--verbose", "", "Show details of the work", Option::kSwitch,
              [](const std::string&) { log::set_level(log::Level::debug); });
  if (parse(entry, options, std::move(words))) command->run();
}

}  // namespace

int dispatch(const std::vector<CommandEntry>& commands, std::vector<std::string> words) {
  if (words.empty()) {
    print_overview(commands, stderr);
    return 2;
  }
  if (words[0] == "help" && words.size() > 1) words = {words[1], "--help"};
  std::string help_command = "ovtrim";
  try {
    if (words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
      print_overview(commands, stdout);
    } else if (words[0] == "--version") {
      std::printf("ovtrim %s\n", version());
    } else {
      const CommandEntry& entry = find_command(commands, words[0]);
      help_command += " " + words[0];
      run_command(entry, {words.begin() + 1, words.end()});
    }
    OVTRIM_CHECK(std::fflush(stdout) == 0 && !std::ferror(stdout), "cannot write to the standard output");
    return 0;
  } catch (const UsageError& error) {
    log::error(text("%s\nRun `%s --help` for the options.", error.what(), help_command.c_str()));
    return 2;
  } catch (const std::bad_alloc&) {
    log::error("out of memory");
  } catch (const std::exception& error) {
    log::error(error.what());
  }
  return 1;
}

}  // namespace ovtrim::cli
