#include "apps/library/loader.h"

#include <strings.h>

#include <cstring>
#include <utility>

#include "apps/library/pipeline_table.h"
#include "libcore/base/file.h"
#include "libplugins/cpu/kernel_table.h"
#include "libplugins/onednn/kernel_table.h"

namespace ovtrim {
namespace {

constexpr char kInMemory[] = "the model in memory";

Program open_compiled(SharedBytes image, const Settings& settings) {
  Program program(std::move(image));
  for (const std::string& setting : settings) {
    OVTRIM_CHECK(strcasecmp(setting.c_str(), text("device=%s", program.device()).c_str()) == 0,
                 "it is compiled already, so '%s' cannot apply; give that option with the model's .xml",
                 setting.c_str());
  }
  return program;
}

// A damaged .ovt is known by its name, so that it gets the message of a .ovt and not that of bad XML.
bool is_compiled(const std::string& path, const SharedBytes& contents) {
  return Program::has_magic(contents) || path.ends_with(".ovt");
}

}  // namespace

const Kernel* find_kernel(std::string_view name) {
  if (const Kernel* tuned = cpu::find_kernel(name)) return tuned;
  if (const Kernel* primitive = onednn::find_kernel(name)) return primitive;
  return find_portable_kernel(name);
}

void fail_in_file(const std::string& path, const std::exception& error) {
  if (std::strstr(error.what(), path.c_str())) fail("%s", error.what());
  fail("%s: %s", path.c_str(), error.what());
}

const FrontEnd& front_end_for(const std::string& path) {
  const char* name = path.c_str();
  static constexpr char kForeign[][9] = {".onnx", ".tflite", ".pb", ".pdmodel", ".pt2"};
  for (const char* ending : kForeign) {
    OVTRIM_CHECK(!path.ends_with(ending),
                 "'%s' is not OpenVINO IR. Convert it, and give the .xml: pip install openvino && ovc '%s'", name,
                 name);
  }
  OVTRIM_CHECK(!path.ends_with(".bin"), "'%s' holds only weights. Give the model's .xml: '%.*s.xml'", name,
               static_cast<int>(path.size() - 4), name);
  const FrontEnd* front_end = find_ir_front_end();
  OVTRIM_CHECK(front_end,
               "%s is not a compiled model, and this runtime was trimmed to read no others. Give it the .ovt that "
               "`ovtrim trim` or `ovtrim compile` wrote, or trim again with --keep-ir",
               name);
  return *front_end;
}

bool is_compiled_model(const std::string& path) { return is_compiled(path, map_file(path)); }

Program load_program(const std::string& path, const Settings& settings) try {
  announce_model(path.c_str(), "");
  if (SharedBytes contents = map_file(path); is_compiled(path, contents)) {
    return open_compiled(std::move(contents), settings);
  }
  return front_end_for(path).compile_file(path, settings);
} catch (const Error& error) {
  fail_in_file(path, error);
}

Program load_program(SharedBytes model, SharedBytes weights, const Settings& settings) {
  announce_model("", "");
  if (!Program::has_magic(model)) return front_end_for(kInMemory).compile_memory(model, weights, settings);
  const bool aligned = reinterpret_cast<uintptr_t>(model.data.get()) % kAlignment == 0;
  return open_compiled(aligned ? std::move(model) : SharedBytes::copy_of(model.data.get(), model.size), settings);
}

std::unique_ptr<Executable> make_executable(Program program, const std::string& path) try {
  announce_model(path.c_str(), program.device());
  return std::make_unique<Executable>(std::move(program), find_kernel);
} catch (const Error& error) {
  fail_in_file(path, error);
}

}  // namespace ovtrim
