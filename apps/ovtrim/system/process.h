// Other programs are started directly: no argument ever passes through a shell.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace ovtrim::cli {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

struct Finished {
  int status = 0;      // 128 + N after signal N
  std::string output;  // stdout and stderr together
};

// The first of `names` that is a program, as a path or on PATH.
std::optional<fs::path> find_program(const Words& names);

// `settings` are NAME=VALUE, and override this process's environment.
Finished run_captured(const Words& command, const Words& settings = {});
int run_attached(const Words& command, const Words& settings = {});

// Runs the commands side by side. Fails with `what` and the end of the output of one that fails.
void run_all(const std::vector<Words>& commands, const std::string& what);

// For commands that are shown to the user to paste.
std::string shell_quoted(const std::string& word);

// While one lives, Ctrl-C and SIGTERM make the next step fail instead of ending the process, so that destructors can
// remove unfinished files. A second signal ends it at once.
class Interruptible {
 public:
  Interruptible();
  Interruptible(const Interruptible&) = delete;
  Interruptible& operator=(const Interruptible&) = delete;
  ~Interruptible();

  static void check();
};

}  // namespace ovtrim::cli
