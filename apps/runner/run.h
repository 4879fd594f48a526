// What `ovtrim run` and `ovtrim-run` do.
#pragma once

#include "apps/library/loader.h"
#include "apps/runner/inputs.h"

namespace ovtrim {

struct RunOptions {
  InputOptions inputs;
  std::string output_folder;  // empty: write no files
  int threads = 0;
  int repeat = 1;
};

// Prints a line for each output to stdout, and notes to stderr.
void run_model(const std::string& path, const Settings& settings, const RunOptions& options);

// Writes output0.npy, output1.npy and so on, all or none. The folder is made if it is missing.
void write_outputs(const Request& request, const std::string& folder);

}  // namespace ovtrim
