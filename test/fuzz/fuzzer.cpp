// libFuzzer's entry points. scripts/checks/fuzz.sh runs them.
#include <cstdint>

#include "test/fuzz/targets.h"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t room);

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  ovtrim::fuzz::chosen_target().accepts({reinterpret_cast<const char*>(data), size});
  return 0;
}

extern "C" [[gnu::visibility("default")]] size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room,
                                                                         unsigned seed) {
  ovtrim::fuzz::Random random(seed);
  if (random() % 4 == 0) return LLVMFuzzerMutate(data, size, room);
  std::string input(data, data + size);
  ovtrim::fuzz::chosen_target().mutate(input, random);
  return input.copy(reinterpret_cast<char*>(data), room);
}
// NOLINTEND(readability-identifier-naming)
