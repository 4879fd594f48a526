#include "apps/ovtrim/trim/runtime_builder.h"

#include <cstring>

#include "apps/ovtrim/trim/elf_file.h"
#include "libcore/base/error.h"
#include "libcore/base/file.h"

namespace ovtrim::cli {
namespace {

// Naming one function of the C API takes all of it from the archive.
constexpr const char* kTakeApi = "-Wl,--undefined=ovtrim_version";

// The copies are the user's, however the installed files are protected.
void copy_text(const fs::path& from, const fs::path& to) {
  fs::create_directories(to.parent_path());
  write_file(to, read_text(from));
}

// Options that are safe only for some libraries, as a first link shows.
Words savings_for(const ElfFile& library) {
  Words options;
  // Packed relocations need glibc 2.36.
  if (strverscmp(library.needed_version("GLIBC_").c_str(), "2.36") >= 0)
    options.emplace_back("-Wl,-z,pack-relative-relocs");
  // The start files only run static destructors. Thread-local ones need __dso_handle, as any address in the library.
  if (!library.imports("__cxa_atexit")) {
    options.insert(options.end(), {"-nostartfiles", "-Wl,--defsym=__dso_handle=ovtrim_version"});
  }
  return options;
}

// The package files end their lists of what the archive needs with -pthread.
void add_onednn_to_archive_libraries(const fs::path& file) {
  std::string contents = read_text(file);
  if (const size_t last = contents.find("-pthread"); last != std::string::npos)
    write_file(file, contents.insert(last, "-ldnnl -ldl "));
}

}  // namespace

RuntimeBuilder::RuntimeBuilder(const Kit& kit, RuntimeFolder runtime, fs::path scratch, bool with_onednn)
    : kit_(kit), runtime_(std::move(runtime)), scratch_(std::move(scratch)), with_onednn_(with_onednn) {
  for (const fs::path& folder : {scratch_, runtime_.path / "bin", runtime_.path / "lib"})
    fs::create_directories(folder);
}

void RuntimeBuilder::compile_tables() {
  const Words options = {"-std=c++23",
                         "-Os",
                         "-DNDEBUG",
                         "-w",
                         "-pipe",
                         "-fPIC",
                         "-fvisibility=hidden",
                         "-fvisibility-inlines-hidden",
                         "-ffp-contract=off",
                         "-ffunction-sections",
                         "-fdata-sections",
                         "-I",
                         source_folder(),
                         "-iquote",
                         runtime_.path,
                         "-DOVTRIM_SELECTIVE_BUILD_HEADER=\"selective_build.h\""};
  std::vector<Words> commands;
  for (const std::string& table : kit_["table"]) {
    tables_.push_back(scratch_ / text("table%zu.o", tables_.size()));
    commands.push_back(compiler() + options + Words{"-c", source_folder() / table, "-o", tables_.back()});
  }
  run_all(commands, "Compiling the tables");
}

Words RuntimeBuilder::parts() const {
  Words files = tables_;
  if (with_onednn_) files.push_back(kit_.prefix() / "lib/ovtrim/libovtrim_onednn.a");
  for (const std::string& archive : Words{"libovtrim_parts.a"} + kit_["archive"]) {
    files.push_back(kit_.prefix() / "lib/ovtrim" / archive);
  }
  return files;
}

void RuntimeBuilder::link(bool is_static) {
  const Words linker = compiler() + kit_["link_flag"] + Words{"-s", "-pthread"};
  const Words inputs =
      parts() + kit_["library"] + (with_onednn_ ? kit_["onednn"] + kit_["onednn_flag"] + Words{"-ldl"} : Words{});
  const Words runner = {"-o", runtime_.runner(), kit_.prefix() / "lib/ovtrim/libovtrim_runner.a"};
  // -Xlinker, because -Wl would split a path at its commas.
  const std::string exports = "--version-script=" + (source_folder() / "apps/library/exports.map").string();
  const Words library = linker + Words{"-shared", kTakeApi, "-Wl,-soname,libovtrim.so,--no-undefined"} +
                        Words{"-Xlinker", exports, "-o", runtime_.library()} + inputs;
  run_all({linker + runner + inputs + (is_static ? Words{"-static"} : Words{}), library}, "Linking");
  run_all({library + savings_for(ElfFile(runtime_.library()))}, "Linking");
}

// The archive holds one object, in which only the C API is global, so it can clash with nothing in the user's program.
void RuntimeBuilder::package() {
  const std::string hidden = scratch_ / "ovtrim.o";
  Words partial_link = {"-r", "-nostdlib", "-o", object(), "-Wl,--gc-sections,--force-group-allocation,--unique"};
  for (const std::string& function : ElfFile(runtime_.library()).exported_symbols()) {
    partial_link.push_back("-Wl,--undefined=" + function);
  }
  run_all({compiler() + partial_link + parts()}, "Linking the archive");
  run_all({{kit_.tool("objcopy"), "--wildcard", "--keep-global-symbol=ovtrim_*", "--strip-unneeded", object(), hidden}},
          "Making the archive");
  run_all({{kit_.tool("archiver"), "rcsD", runtime_.archive(), hidden}}, "Making the archive");

  const fs::path headers = source_folder() / "apps/library/include";
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(headers)) {
    if (entry.is_regular_file()) copy_text(entry, runtime_.path / "include" / entry.path().lexically_relative(headers));
  }
  for (const char* file : {"lib/cmake/ovtrim/ovtrim-config.cmake", "lib/cmake/ovtrim/ovtrim-config-version.cmake",
                           "lib/pkgconfig/ovtrim.pc"}) {
    copy_text(kit_.prefix() / file, runtime_.path / file);
    if (with_onednn_) add_onednn_to_archive_libraries(runtime_.path / file);
  }
}

}  // namespace ovtrim::cli
