#include "libcore/base/partial_shape.h"

#include <gtest/gtest.h>

#include <random>

namespace ovtrim {
namespace {

TEST(PartialShape, PrintsWhatItParses) {
  for (const char* spelling : {"[]", "[...]", "[?]", "[1,3,2..,..4,1..10,0]"}) {
    EXPECT_EQ(to_string(parse_partial_shape(spelling)), spelling);
  }
  EXPECT_EQ(to_string(parse_partial_shape(" 1, -1 ")), "[1,?]");
}

TEST(PartialShape, RefusesWhatIsNoShape) {
  for (const char* spelling : {"1,,2", "1,", "-2", "4..2", "1x", "99999999999999999999"}) {
    EXPECT_THROW(parse_partial_shape(spelling), Error) << spelling;
  }
}

TEST(Dim, SaturatesAtInfinity) {
  EXPECT_EQ(Dim::dynamic() * 3 + 2, Dim(2, Dim::kInfinity));
  EXPECT_EQ(Dim::dynamic() * 0, Dim(0));
  EXPECT_EQ(ceil_div(Dim(3, Dim::kInfinity), 2), Dim(2, Dim::kInfinity));
}

TEST(PartialShape, BroadcastHoldsEveryConcreteResult) {
  std::mt19937 random(1);
  const auto around = [&](int64_t size) { return Dim(size - random() % (size + 1), size + random() % 3); };
  for (int trial = 0; trial < 1000; ++trial) {
    const int64_t size = random() % 5;
    const int64_t a = random() % 2 ? size : 1;
    const int64_t b = random() % 2 ? size : 1;
    EXPECT_TRUE(broadcast({around(a)}, {around(b)}).contains({a == 1 ? b : a}));
  }
}

}  // namespace
}  // namespace ovtrim
