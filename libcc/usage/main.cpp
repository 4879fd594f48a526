// The step of a trimmed build that turns SELECTIVE_BUILD_STAT into a header, so that it needs no ovtrim beforehand.
#include <cstdio>
#include <fstream>

#include "libcc/usage/header.h"
#include "libcc/usage/usage_file.h"

int main(int argc, char** argv) try {
  using namespace ovtrim::cc;
  if (argc < 3) throw std::runtime_error("expected HEADER CSV...");
  const std::string header = header_of(read_usage({argv + 2, argv + argc}, Numbers::kIgnore));
  if (!(std::ofstream(argv[1]) << header << std::flush))
    throw std::runtime_error(std::string("cannot write ") + argv[1]);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
