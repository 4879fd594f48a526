#pragma once

#include "apps/ovtrim/trim/kit.h"

namespace ovtrim::cli {

// Where a runtime's files lie in its folder.
struct RuntimeFolder {
  fs::path path;

  fs::path header() const { return path / "selective_build.h"; }
  fs::path runner() const { return path / "bin/ovtrim-run"; }
  fs::path library() const { return path / "lib/libovtrim.so"; }
  fs::path archive() const { return path / "lib/libovtrim.a"; }
};

// Compiles the tables against a runtime's header, and links them with the kit's parts.
class RuntimeBuilder {
 public:
  RuntimeBuilder(const Kit& kit, RuntimeFolder runtime, fs::path scratch, bool with_onednn);

  void compile_tables();
  // The shared library, and the runner.
  void link(bool is_static);
  // After link(): the archive, the headers, and the files for CMake and pkg-config.
  void package();

  // After package(): the library as one relocatable file, with the sections of its parts.
  fs::path object() const { return scratch_ / "sections.o"; }

 private:
  Words compiler() const { return Words{kit_.tool("compiler")} + kit_["flag"]; }
  Words parts() const;

  const Kit& kit_;
  RuntimeFolder runtime_;
  fs::path scratch_;
  bool with_onednn_;
  Words tables_;
};

}  // namespace ovtrim::cli
