#include "apps/ovtrim/system/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <future>
#include <thread>

#include "libcc/usage/csv.h"
#include "libcore/base/error.h"

namespace ovtrim::cli {
namespace {

std::atomic<int> pending_signal = 0;

void handle_signals(void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESETHAND;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

std::vector<char*> pointers_to(const Words& words) {
  std::vector<char*> pointers;
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

Words environment_with(const Words& settings) {
  Words environment = settings;
  for (char** entry = environ; *entry; ++entry) {
    const std::string_view name(*entry, std::strcspn(*entry, "=") + 1);
    const auto overrides = [&](const std::string& setting) { return setting.starts_with(name); };
    if (std::ranges::none_of(settings, overrides)) environment.emplace_back(*entry);
  }
  return environment;
}

// With an `output` of -1 the child shares this process's streams.
pid_t start(const Words& command, const Words& settings, int output) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (output >= 0) {
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  }
  pid_t child = 0;
  const int error = posix_spawnp(&child, command[0].c_str(), &actions, nullptr, pointers_to(command).data(),
                                 pointers_to(environment_with(settings)).data());
  posix_spawn_file_actions_destroy(&actions);
  if (output >= 0) close(output);
  OVTRIM_CHECK(error == 0, "cannot run '%s': %s", command[0].c_str(), std::strerror(error));
  return child;
}

// Ctrl-C reaches the child by itself, as it shares the terminal.
void pass_on_signal(pid_t child) {
  if (pending_signal == SIGTERM) kill(child, SIGTERM);
}

int wait_for(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    OVTRIM_CHECK(errno == EINTR, "cannot wait for a child process: %s", std::strerror(errno));
    pass_on_signal(child);
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace

std::optional<fs::path> find_program(const Words& names) {
  const char* search_path = std::getenv("PATH");
  for (const std::string& name : names) {
    const bool is_path = name.contains('/');
    for (const std::string_view folder : cc::split(is_path || !search_path ? "" : search_path, ':')) {
      const fs::path path = fs::path(folder) / name;
      if (access(path.c_str(), X_OK) == 0 && fs::is_regular_file(path)) return fs::absolute(path);
    }
  }
  return std::nullopt;
}

Finished run_captured(const Words& command, const Words& settings) {
  Interruptible::check();
  std::array<int, 2> ends{};
  OVTRIM_CHECK(pipe2(ends.data(), O_CLOEXEC) == 0, "cannot make a pipe: %s", std::strerror(errno));
  const std::unique_ptr<int, void (*)(const int*)> reader(ends.data(), [](const int* end) { close(*end); });
  const pid_t child = start(command, settings, ends[1]);
  Finished finished;
  std::array<char, 4096> chunk;
  for (ssize_t size = 0; (size = read(*reader, chunk.data(), chunk.size())) > 0 || (size < 0 && errno == EINTR);) {
    finished.output.append(chunk.data(), std::max<ssize_t>(size, 0));
    pass_on_signal(child);
  }
  finished.status = wait_for(child);
  Interruptible::check();
  return finished;
}

int run_attached(const Words& command, const Words& settings) { return wait_for(start(command, settings, -1)); }

void run_all(const std::vector<Words>& commands, const std::string& what) {
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t index = 0; (index = next++) < commands.size();) {
      const auto [status, output] = run_captured(commands[index]);
      OVTRIM_CHECK(status == 0, "%s failed: %s ended with status %d:\n%s", what.c_str(), commands[index][0].c_str(),
                   status, output.substr(output.size() - std::min<size_t>(output.size(), 3000)).c_str());
    }
  };
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::min<size_t>(commands.size(), std::thread::hardware_concurrency())) {
    helpers.push_back(std::async(std::launch::async, work));
  }
  work();
  for (std::future<void>& helper : helpers) helper.get();
}

std::string shell_quoted(const std::string& word) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) || std::strchr("_-+=/.,:", c); };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

Interruptible::Interruptible() {
  handle_signals([](int signal) { pending_signal = signal; });
}

Interruptible::~Interruptible() { handle_signals(SIG_DFL); }

void Interruptible::check() { OVTRIM_CHECK(pending_signal == 0, "interrupted; nothing was changed"); }

}  // namespace ovtrim::cli
