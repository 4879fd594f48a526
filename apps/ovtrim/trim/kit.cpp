#include "apps/ovtrim/trim/kit.h"

#include <thread>

#include "apps/library/version.h"
#include "apps/ovtrim/cli/log.h"
#include "apps/ovtrim/usage/isa_list.h"
#include "libcc/usage/csv.h"

namespace ovtrim::cli {
namespace {

std::string required_program(const Words& names, const char* what, const std::string& package) {
  const std::optional<fs::path> program = find_program(names);
  OVTRIM_CHECK(program, "trim needs %s, and found none. On Debian and Ubuntu: sudo apt-get install %s", what,
               package.c_str());
  return *program;
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

fs::path cache_folder() {
  if (variable("XDG_CACHE_HOME").starts_with('/')) return fs::path(variable("XDG_CACHE_HOME")) / "ovtrim";
  OVTRIM_CHECK(!variable("HOME").empty(), "a cross build needs a folder for its cache; set HOME or XDG_CACHE_HOME");
  return fs::path(variable("HOME")) / ".cache/ovtrim";
}

std::string cmake() { return required_program({"cmake"}, "CMake for a cross build", "cmake"); }

}  // namespace

fs::path tool_prefix() { return fs::canonical("/proc/self/exe").parent_path().parent_path(); }

fs::path source_folder() { return tool_prefix() / "share/ovtrim/source"; }

Kit::Kit(fs::path prefix, std::unique_ptr<FolderLock> lock) : prefix_(std::move(prefix)), lock_(std::move(lock)) {
  const fs::path file = prefix_ / "lib/ovtrim/kit.txt";
  OVTRIM_CHECK(fs::exists(file),
               "'%s' is missing. Keep ovtrim's bin, lib and share folders together; a link to it is fine",
               file.c_str());
  const std::string text = read_text(file);
  for (const std::string_view line : cc::split(text, '\n')) {
    const auto fields = cc::split(line, '=', 2);
    if (fields.size() == 2) lines_.emplace(fields[0], fields[1]);
  }
  architecture_ = architecture_named(((*this)["architecture"] + Words{""})[0]);

  // The machine that built a native kit may be another one.
  const auto find = [&](const std::string& key, const Words& usual, const char* what, const char* package) {
    tools_[key] = required_program((*this)[key] + (is_cross() ? Words{} : usual), what, package);
  };
  if (const std::string chosen = variable("OVTRIM_CXX"); !chosen.empty() && !is_cross()) {
    tools_["compiler"] = required_program({chosen}, "the C++ compiler that OVTRIM_CXX names", "g++");
  } else {
    find("compiler", {"c++", "g++", "clang++"}, "a C++ compiler", "g++");
  }
  find("archiver", {"ar"}, "ar", "binutils");
  find("objcopy", {"objcopy"}, "objcopy", "binutils");
}

Kit Kit::native() { return {tool_prefix(), nullptr}; }

Kit Kit::cross(const fs::path& toolchain) {
  const std::string file = fs::absolute(toolchain);
  const std::string identity = source_folder().string() + '\n' + file + '\n' + read_text(toolchain);
  const fs::path folder = cache_folder() / text("%s-%016zx", version(), std::hash<std::string>()(identity));
  auto lock = std::make_unique<FolderLock>(folder);

  // CMake keeps what a failed configuration found, such as the lack of a compiler.
  if (!fs::exists(folder / "lib/ovtrim/kit.txt")) fs::remove(folder / "CMakeCache.txt");
  const Words generator = {"-G", find_program({"ninja"}) ? "Ninja" : "Unix Makefiles"};
  log::info("Configuring for " + toolchain.string());
  run_all(
      {Words{cmake(), "-S", source_folder(), "-B", folder, "-DCMAKE_TOOLCHAIN_FILE=" + file, "-DOVTRIM_KIT_ONLY=ON"} +
       (fs::exists(folder / "CMakeCache.txt") ? Words{} : generator)},
      "Configuring the cross build");
  return {folder, std::move(lock)};
}

Kit Kit::for_architecture(const std::string& architecture) {
  if (architecture == host_architecture()) return native();
  required_program({architecture + "-linux-gnu-g++"}, "a cross compiler",
                   architecture == "x86_64" ? "g++-x86-64-linux-gnu" : "g++-aarch64-linux-gnu");
  return cross(source_folder() / "cmake/toolchains" / (architecture + ".cmake"));
}

void Kit::build() const {
  if (!is_cross()) return;
  log::info("Compiling ovtrim for " + architecture_ + " in " + prefix_.string() + "; the first time takes minutes");
  const std::string jobs = std::to_string(std::max(std::thread::hardware_concurrency(), 1U));
  run_all({{cmake(), "--build", prefix_, "--target", "ovtrim_kit", "--parallel", jobs}}, "The cross build");
}

Words Kit::operator[](const std::string& key) const {
  Words values;
  for (auto [line, end] = lines_.equal_range(key); line != end; ++line) values.push_back(line->second);
  return values;
}

Words Kit::emulator() const {
  if (Words own = (*this)["emulator"]; !own.empty()) return find_program({own[0]}) ? own : Words{};
  const std::optional<fs::path> qemu = find_program({"qemu-" + architecture_, "qemu-" + architecture_ + "-static"});
  if (!qemu) return {};
  const Words command = {*qemu, "-cpu", "max"};
  if (!is_cross()) return command;
  const Words flags = (*this)["flag"];
  for (const std::string& flag : flags) {
    if (flag.starts_with("--sysroot=")) return command + Words{"-L", flag.substr(flag.find('=') + 1)};
  }
  // ROOT/lib/libc.so.6
  const fs::path libc = run_captured(Words{tool("compiler"), "-print-file-name=libc.so.6"} + flags).output;
  return command + Words{"-L", fs::weakly_canonical(libc.parent_path()).parent_path()};
}

}  // namespace ovtrim::cli
