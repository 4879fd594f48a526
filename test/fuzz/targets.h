// What the fuzzer feeds: each of ovtrim's own parsers, and the code that relies on what it has checked.
#pragma once

#include <random>
#include <string>
#include <string_view>

namespace ovtrim::fuzz {

// An input of the IR target is an xml, this, and its bin.
constexpr std::string_view kWeightsMark = "\n--weights--\n";

using Random = std::minstd_rand;

struct Target {
  std::string_view name;
  // False for an input that was refused in the proper way. Any other exception, like a crash, is a finding.
  bool (*accepts)(std::string_view input);
  // One edit that knows the format, and so gets past the first checks more often than a random byte does.
  void (*mutate)(std::string& input, Random& random);
};

// The one that OVTRIM_FUZZ_TARGET names.
const Target& chosen_target();

void mutate_xml(std::string& input, Random& random);
void mutate_words(std::string& input, Random& random);
void mutate_fields(std::string& input, Random& random);

}  // namespace ovtrim::fuzz
