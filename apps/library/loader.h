// From a model's file to a Program that can run. It is all of the library that every runtime holds.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "libcore/runtime/executable.h"

namespace ovtrim {

// Options of the pipeline as text, each "name=value"; pipeline_options.cpp lists them.
using Settings = std::vector<std::string>;

// The KernelFinder of this build, over the core and all plugins.
const Kernel* find_kernel(std::string_view name);

// Maps a .ovt, or takes an IR through the pipeline. Errors name the file.
Program load_program(const std::string& path, const Settings& settings = {});
// The same from memory. `weights` are the .bin of an IR.
Program load_program(SharedBytes model, SharedBytes weights, const Settings& settings);

// Binds the Program to this build's kernels. Errors name `path`.
std::unique_ptr<Executable> make_executable(Program program, const std::string& path);

bool is_compiled_model(const std::string& path);

// Throws `error` again, with the file in front unless it names it already.
[[noreturn]] void fail_in_file(const std::string& path, const std::exception& error);

// What turns IR into a Program. Only a table names it, so a runtime for .ovt files links none of it.
struct FrontEnd {
  Program (*compile_file)(const std::string& path, const Settings& settings);
  Program (*compile_memory)(const SharedBytes& xml, const SharedBytes& weights, const Settings& settings);
};

// Null if it was trimmed away.
const FrontEnd* find_ir_front_end();

// Fails with the command that would help if the name is that of another kind of file, or this runtime reads no IR.
const FrontEnd& front_end_for(const std::string& path);

}  // namespace ovtrim
