// The one exception that the engine throws. The bindings turn it into a `histboost_error`.
#pragma once

#include <locale>
#include <sstream>
#include <stdexcept>

namespace hb {

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Parts>
[[noreturn]] void Fail(const Parts&... parts) {
  std::ostringstream message;
  message.imbue(std::locale::classic());
  (message << ... << parts);
  throw Error(message.str());
}

}  // namespace hb
