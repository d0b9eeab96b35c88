#include "io/decimal.h"

#include <cmath>

#include "runtime/random.h"
#include "support.h"

namespace hb {
namespace {

std::string Written(double number) {
  std::string text;
  AppendDecimal(number, &text);
  return text;
}

TEST(Decimal, WritesTheShortestText) {
  for (const char* text : {"0", "-0", "1", "0.1", "-2.5", "10000", "1e+05", "123456", "0.001", "1e-04", "1e+22",
                           "5e-324", "0.30000000000000004", "1.7976931348623157e+308", "inf", "-inf", "nan"}) {
    EXPECT_EQ(Written(ParseDecimal(text).value_or(7)), text);
  }
  EXPECT_EQ(Written(0.1 + 0.2), "0.30000000000000004");
}

TEST(Decimal, ReadsBackEveryDouble) {
  for (uint64_t i = 0; i < 2000; ++i) {
    const auto number = BitCast<double>(Mix(i));
    if (!std::isfinite(number)) continue;
    ASSERT_EQ(ParseDecimal(Written(number)), number);
  }
}

TEST(Decimal, RefusesOtherText) {
  for (const char* text : {"", " 1", "1 ", "+1", "1,5", "0x10", "1e", "e5", ".", "--1", "1e999", "1e-999", "NA"})
    EXPECT_EQ(ParseDecimal(text), std::nullopt) << text;
  EXPECT_EQ(ParseDecimal("-.5E1"), -5);
  EXPECT_EQ(ParseDecimal("Infinity"), kInfinity);
}

}  // namespace
}  // namespace hb
