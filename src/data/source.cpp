#include "data/source.h"

#include <map>

#include "runtime/error.h"

namespace hb {

ValueType ParseValueType(const std::string& type_string) {
  static const std::map<std::string, ValueType> types = {
      {"<f8", ValueType::kF64}, {"<f4", ValueType::kF32}, {"|i1", ValueType::kI8},  {"<i1", ValueType::kI8},
      {"<i2", ValueType::kI16}, {"<i4", ValueType::kI32}, {"<i8", ValueType::kI64}, {"|u1", ValueType::kU8},
      {"<u1", ValueType::kU8},  {"|b1", ValueType::kU8},  {"<u2", ValueType::kU16}, {"<u4", ValueType::kU32},
      {"<u8", ValueType::kU64}};
  const auto found = types.find(type_string);
  if (found == types.end()) {
    Fail("Columns of type '", type_string, "' are not supported. Use little-endian integers, '<f4' or '<f8'.");
  }
  return found->second;
}

}  // namespace hb
