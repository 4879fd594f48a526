// What runtimes for one architecture are made from: archives of parts, and how to compile tables for them.
// cmake/Kit.cmake lays it out.
#pragma once

#include <map>
#include <memory>

#include "apps/ovtrim/system/files.h"
#include "apps/ovtrim/system/process.h"

namespace ovtrim::cli {

// This program's installation or build tree, and the sources in it.
fs::path tool_prefix();
fs::path source_folder();

class Kit {
 public:
  // The one that came with this program.
  static Kit native();
  // One for a CMake toolchain file, in the user's cache. It cannot link until build() has run.
  static Kit cross(const fs::path& toolchain);
  // The native one, or a cross one for Debian's compiler.
  static Kit for_architecture(const std::string& architecture);

  // Brings a cross kit's archives up to date: minutes at first, and then a moment.
  void build() const;

  bool is_cross() const { return lock_ != nullptr; }
  const fs::path& prefix() const { return prefix_; }
  const std::string& architecture() const { return architecture_; }
  // The lines of kit.txt that have this key.
  Words operator[](const std::string& key) const;
  // The path of "compiler", "archiver" or "objcopy".
  const std::string& tool(const std::string& key) const { return tools_.at(key); }
  // What runs its programs on any CPU. Empty if nothing here can.
  Words emulator() const;

 private:
  Kit(fs::path prefix, std::unique_ptr<FolderLock> lock);

  fs::path prefix_;
  std::unique_ptr<FolderLock> lock_;
  std::multimap<std::string, std::string> lines_;
  std::string architecture_;
  std::map<std::string, std::string> tools_;
};

}  // namespace ovtrim::cli
