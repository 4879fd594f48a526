#include "apps/runner/run.h"

#include <sys/stat.h>

#include <chrono>
#include <cstdio>
#include <optional>

#include "apps/library/ports.h"
#include "apps/runner/npy.h"
#include "libcore/base/convert.h"

namespace ovtrim {
namespace {

// A failure shows when the first file is written there.
void make_folders(const std::string& path) {
  for (size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    mkdir(path.substr(0, end).c_str(), 0777);
  }
}

void print_output(const Request& request, int index) {
  constexpr int64_t kShown = 6;
  const Tensor& output = request.output(index);
  const char* name = first_name(request.program(), request.program().outputs()[index]);
  std::printf("output%d%s%s: %s %s", index, *name ? " " : "", name, name_of(output.type),
              to_string(output.shape).c_str());
  double values[kShown];
  const int64_t count = std::min(output.size(), kShown);
  convert_elements(output.type, output.data, ElementType::f64, values, count);
  for (int i = 0; i < count; ++i) std::printf(" %.*g", is_real(output.type) ? 6 : 16, values[i]);
  std::puts(output.size() > count ? " ..." : "");
}

void repeat_inference(Request& request, int count) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < count; ++i) request.infer();
  const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
  std::fprintf(stderr, "%.3f ms for each inference after the first, on %d thread(s) of the host CPU\n",
               elapsed.count() / count, request.thread_count());
}

}  // namespace

void write_outputs(const Request& request, const std::string& folder) {
  make_folders(folder);
  std::vector<std::optional<OutputFile>> files(request.program().outputs().size());
  for (int i = 0; i < std::ssize(files); ++i) {
    OutputFile& file = files[i].emplace(text("%s/output%d.npy", folder.c_str(), i));
    write_npy(file, request.output(i));
    file.close();
  }
  for (std::optional<OutputFile>& file : files) file->commit();
}

void run_model(const std::string& path, const Settings& settings, const RunOptions& options) try {
  const auto executable = make_executable(load_program(path, settings), path);
  Request request(*executable, options.threads);
  const Trial trial = trial_run(request, options.inputs);
  OVTRIM_CHECK(trial.succeeded(), "%s", trial.failure.c_str());
  if (!trial.seeded.empty()) std::fprintf(stderr, "Using seeded random data for %s\n", trial.seeded.c_str());
  if (options.repeat > 1) repeat_inference(request, options.repeat - 1);
  if (!options.output_folder.empty()) write_outputs(request, options.output_folder);
  for (int i = 0; i < std::ssize(request.program().outputs()); ++i) print_output(request, i);
} catch (const Error& error) {
  fail_in_file(path, error);
}

}  // namespace ovtrim
