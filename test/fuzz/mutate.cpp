#include <algorithm>
#include <cstring>
#include <vector>

#include "test/fuzz/targets.h"

namespace ovtrim::fuzz {
namespace {

constexpr const char* kNumbers[] = {"0",
                                    "1",
                                    "2",
                                    "3",
                                    "5",
                                    "13",
                                    "64",
                                    "-1",
                                    "-2",
                                    "-7",
                                    "65536",
                                    "2147483647",
                                    "-2147483648",
                                    "4294967296",
                                    "4611686018427387904",
                                    "9223372036854775807",
                                    "-9223372036854775808"};
constexpr const char* kWords[] = {"",     "?",   "...",  "1..3",  "1,1",     "nan",    "inf",
                                  "1e30", "0.5", "true", "false", "f32",     "f16",    "i64",
                                  "i32",  "u8",  "u4",   "u1",    "boolean", "string", "dynamic"};

template <class Items>
auto any_of(const Items& items, Random& random) {
  return items[random() % std::size(items)];
}

// Replaces the first run of digits at or after `from`, if it starts before `end`.
bool replace_number(std::string& input, size_t from, size_t end, Random& random) {
  const size_t start = input.find_first_of("-0123456789", from);
  if (start >= end) return false;
  input.replace(start, input.find_first_not_of("-.0123456789", start) - start, any_of(kNumbers, random));
  return true;
}

void replace_word(std::string& input, size_t first, Random& random) {
  const size_t width = random() % 2 ? 4 : 8;
  if (input.size() < first + width) return;
  char* word = &input[first + random() % ((input.size() - first) / width) * width];
  uint64_t value = 0;
  std::memcpy(&value, word, width);
  value = random() % 2 ? value + random() % 5 - 2 : std::stoll(any_of(kNumbers, random));
  std::memcpy(word, &value, width);
}

}  // namespace

// Mostly the attributes of ops, and constants, since they reach the most code.
void mutate_xml(std::string& input, Random& random) {
  const size_t mark = input.find(kWeightsMark);
  if (mark != input.npos && random() % 4 == 0) return replace_word(input, mark + kWeightsMark.size(), random);

  const bool any_attribute = random() % 4 == 0;
  std::vector<size_t> values;
  for (size_t at = input.find("=\""); at < mark; at = input.find("=\"", at + 1)) {
    const size_t tag = input.rfind('<', at);
    if (any_attribute || (tag != input.npos && input.compare(tag, 5, "<data") == 0)) values.push_back(at + 2);
  }
  if (values.empty()) return;
  const auto length_at = [&](size_t start) { return std::min(input.find('"', start), input.size()) - start; };
  const size_t start = any_of(values, random), length = length_at(start), other = any_of(values, random);
  if (random() % 3 && replace_number(input, start + random() % std::max<size_t>(length, 1), start + length, random))
    return;
  input.replace(start, length, random() % 2 ? any_of(kWords, random) : input.substr(other, length_at(other)));
}

void mutate_words(std::string& input, Random& random) { replace_word(input, 0, random); }

void mutate_fields(std::string& input, Random& random) {
  if (input.empty()) return;
  constexpr std::string_view kMarks = ",;\t\"'$\n\r()<> _";
  const size_t at = random() % input.size();
  if (random() % 2 && replace_number(input, at, input.size(), random)) return;
  input.replace(at, random() % 2, 1, any_of(kMarks, random));
}

}  // namespace ovtrim::fuzz
