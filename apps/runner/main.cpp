// ovtrim-run ships with every trimmed runtime, so it parses its options with the C library.
#include <getopt.h>

#include <charconv>
#include <cstdio>
#include <cstring>

#include "apps/library/version.h"
#include "apps/runner/run.h"

namespace ovtrim {
namespace {

constexpr char kHelp[] = R"(Runs a model on the runtime that is linked into this program.

Usage: ovtrim-run MODEL [OPTIONS]

  --input [NAME=]FILE.npy  An input; unnamed ones go in the model's order, and missing ones get seeded data
  --data-shape SHAPES      The sizes of seeded inputs: [1,3,64,64], or ids[1,8],mask[1,8]
  --output-dir DIR         Write output0.npy, output1.npy, ... there
  --threads N              Threads to use (default: all that the process may use)
  --repeat N               Run N inferences, with state carried over, and keep the last outputs
  --set NAME=VALUE         An option of the pipeline, where MODEL is IR: shape=[1,3,64,64]
  --print-isa              Print the best instruction set that the CPU has and OVTRIM_MAX_ISA allows
  --version, --help

Example:
  ovtrim-run models/model.ovt --input image.npy --output-dir results
)";

constexpr option kOptions[] = {
    {"input", required_argument, nullptr, 'i'},
    {"data-shape", required_argument, nullptr, 's'},
    {"output-dir", required_argument, nullptr, 'o'},
    {"threads", required_argument, nullptr, 't'},
    {"repeat", required_argument, nullptr, 'r'},
    {"set", required_argument, nullptr, 'p'},
    {"print-isa", no_argument, nullptr, 'a'},
    {"version", no_argument, nullptr, 'v'},
    {"help", no_argument, nullptr, 'h'},
    {},
};

// `problem` is null where getopt has told it already.
int wrong_usage(const char* problem) {
  if (problem) std::fprintf(stderr, "error: %s\n", problem);
  std::fputs("Run with --help for the options.\n", stderr);
  return 2;
}

bool parse_count(const char* digits, int least, int most, int& count) {
  const char* end = digits + std::strlen(digits);
  const auto [stop, error] = std::from_chars(digits, end, count);
  return stop == end && error == std::errc() && count >= least && count <= most;
}

Isa best_usable_isa() {
  int index = kIsaCount - 1;
  while (!is_usable(static_cast<Isa>(index))) --index;
  return static_cast<Isa>(index);
}

int run_command_line(int count, char** words) {
  RunOptions options;
  Settings settings;
  for (int code = 0; (code = getopt_long(count, words, "h", kOptions, nullptr)) != -1;) {
    switch (code) {
      case 'i': options.inputs.files.emplace_back(optarg); break;
      case 's': options.inputs.data_shape = optarg; break;
      case 'o': options.output_folder = optarg; break;
      case 'p': settings.emplace_back(optarg); break;
      case 't':
        if (parse_count(optarg, 0, ThreadPool::kMaxThreads, options.threads)) break;
        return wrong_usage(text("--threads takes a number from 0 to %d", ThreadPool::kMaxThreads).c_str());
      case 'r':
        if (parse_count(optarg, 1, INT32_MAX, options.repeat)) break;
        return wrong_usage("--repeat takes a positive number");
      case 'a': std::puts(name_of(best_usable_isa())); return 0;
      case 'v': std::printf("ovtrim-run %s\n", version()); return 0;
      case 'h': std::fputs(kHelp, stdout); return 0;
      default: return wrong_usage(nullptr);
    }
  }
  if (count - optind != 1) return wrong_usage("give one model");
  run_model(words[optind], settings, options);
  OVTRIM_CHECK(std::fflush(stdout) == 0, "cannot write to the standard output");
  return 0;
}

}  // namespace
}  // namespace ovtrim

int main(int argc, char** argv) try {
  return ovtrim::run_command_line(argc, argv);
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
