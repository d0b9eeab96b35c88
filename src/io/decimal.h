// Doubles as decimal text, with a point in every locale.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace hb {

// Nothing unless the whole text is a decimal in the range of doubles, or "inf" or "nan". It rounds correctly.
std::optional<double> ParseDecimal(std::string_view text);

// Appends the shortest text that gives the same double back.
void AppendDecimal(double number, std::string* text);

}  // namespace hb
