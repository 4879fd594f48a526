#pragma once

#include "apps/ovtrim/cli/command.h"

namespace ovtrim::cli {

// Calls the setters for the words that follow the command's name. False if it printed the help instead.
bool parse(const CommandEntry& command, Options& options, std::vector<std::string> words);

}  // namespace ovtrim::cli
