// Stands in for libFuzzer in ordinary builds: `ovtrim-fuzz ROUNDS FILE...` tries each file, then that many mutants
// of it, the same in every run. It prints the file's name, whether it was accepted, and how many mutants were.
#include <cstdio>

#include "libcore/base/file.h"
#include "test/fuzz/targets.h"

int main(int argc, char** argv) {
  const ovtrim::fuzz::Target& target = ovtrim::fuzz::chosen_target();
  for (int index = 2; index < argc; ++index) {
    std::printf("%s ", argv[index]);
    std::fflush(stdout);  // so that a crash shows its seed
    const ovtrim::SharedBytes file = ovtrim::map_file(argv[index]);
    const std::string seed(reinterpret_cast<const char*>(file.data.get()), file.size);
    ovtrim::fuzz::Random random(seed.size());
    int accepted = 0;
    for (int round = 0; round < std::stoi(argv[1]); ++round) {
      std::string input = seed;
      for (int edits = 1 + round % 3; edits > 0; --edits) target.mutate(input, random);
      accepted += target.accepts(input);
    }
    std::printf("%d %d\n", target.accepts(seed), accepted);
  }
}
