#include "data/arrow.h"

#include <map>

#include "runtime/error.h"

namespace hb {

ColumnView ViewOfArrow(const ArrowSchema& schema, const ArrowArray& array) {
  using T = ValueType;
  static const std::map<std::string, std::pair<ValueType, double>> formats = {
      {"b", {T::kBit, 1}},     {"c", {T::kI8, 1}},    {"C", {T::kU8, 1}},      {"s", {T::kI16, 1}},
      {"S", {T::kU16, 1}},     {"i", {T::kI32, 1}},   {"I", {T::kU32, 1}},     {"l", {T::kI64, 1}},
      {"L", {T::kU64, 1}},     {"f", {T::kF32, 1}},   {"g", {T::kF64, 1}},     {"tdD", {T::kI32, 1}},
      {"tdm", {T::kI64, 1e3}}, {"tts", {T::kI32, 1}}, {"ttm", {T::kI32, 1e3}}, {"ttu", {T::kI64, 1e6}},
      {"ttn", {T::kI64, 1e9}}, {"tss", {T::kI64, 1}}, {"tsm", {T::kI64, 1e3}}, {"tsu", {T::kI64, 1e6}},
      {"tsn", {T::kI64, 1e9}}, {"tDs", {T::kI64, 1}}, {"tDm", {T::kI64, 1e3}}, {"tDu", {T::kI64, 1e6}},
      {"tDn", {T::kI64, 1e9}}};
  if (schema.release == nullptr || array.release == nullptr) Fail("An Arrow array was released before it was read.");
  // A timestamp's zone follows a colon. It changes how the time is shown, and not its value.
  const std::string format = schema.format;
  const auto found = formats.find(format.substr(0, format.find(':')));
  if (found == formats.end() || array.n_buffers != 2) {
    Fail("Arrow arrays of format '", format, "' cannot be read in place. Cast them to float64.");
  }
  ColumnView view{array.buffers[1], found->second.first};
  view.validity = array.null_count == 0 ? nullptr : static_cast<const uint8_t*>(array.buffers[0]);
  view.first_code = 0;
  view.offset = array.offset;
  view.divisor = found->second.second;
  return view;
}

}  // namespace hb
