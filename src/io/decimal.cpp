#include "io/decimal.h"

#include <array>
#include <cerrno>
#include <charconv>
#include <clocale>
#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "runtime/portable.h"

namespace hb {

#ifdef __cpp_lib_to_chars

std::optional<double> ParseDecimal(std::string_view text) {
  double number = 0;
  const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), number);
  return status == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

void AppendDecimal(double number, std::string* text) {
  std::array<char, 32> digits;
  text->append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr);
}

#else
// g++ 10 and libc++ have those two only for integers. The C library is several times slower, and follows the locale.

namespace {

std::string Replaced(std::string text, std::string_view old, std::string_view by) {
  const size_t at = text.find(old);
  return at == std::string::npos ? text : text.replace(at, old.size(), by);
}

std::string Printed(const char* format, int decimals, double number) {
  std::array<char, 400> digits;
  std::snprintf(digits.data(), digits.size(), format, decimals, number);
  return digits.data();
}

}  // namespace

std::optional<double> ParseDecimal(std::string_view text) {
  // strtod() would also take a plus sign, leading blanks, hexadecimals and the locale's own point.
  if (text.empty() || text[0] == '+' || text.find_first_not_of("0123456789.eE+-aAfFiInNtTyY") != std::string_view::npos)
    return std::nullopt;
  const std::string local = Replaced(std::string(text), ".", std::localeconv()->decimal_point);
  char* end = nullptr;
  errno = 0;
  const double number = std::strtod(local.c_str(), &end);
  const bool is_out_of_range = errno == ERANGE && (number == 0 || std::isinf(number));
  return *end == '\0' && !is_out_of_range ? std::optional(number) : std::nullopt;
}

void AppendDecimal(double number, std::string* text) {
  if (!std::isfinite(number)) {
    text->append(IsMissing(number) ? "nan" : number > 0 ? "inf" : "-inf");
    return;
  }
  int decimals = 0;
  std::string scientific = Printed("%.*e", decimals, number);
  while (std::strtod(scientific.c_str(), nullptr) != number) scientific = Printed("%.*e", ++decimals, number);
  const int exponent = std::stoi(scientific.substr(scientific.find('e') + 1));
  const std::string fixed = Printed("%.*f", Max(decimals - exponent, 0), number);
  text->append(Replaced(fixed.size() <= scientific.size() ? fixed : scientific, std::localeconv()->decimal_point, "."));
}

#endif

}  // namespace hb
