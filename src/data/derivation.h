// The formulas of derived predictors, which are computed from a row's own columns.
#pragma once

#include <cmath>

#include "runtime/portable.h"

namespace hb {

enum class Operation : uint8_t {
  kSum,
  kDifference,
  kProduct,
  kRatio,
  kProjection,  // Its constants are each input's centre, then each one's scale, then each one's coefficient.
  kLookup,      // Its constants are rising keys, then the value of each. Any other key has the value 0.
  // The constant of these is the number of the input's units in a day. They use UTC.
  kMonth,
  kDayOfMonth,
  kDayOfYear,
  kWeekday,
  kHour
};

// One number for the levels of one or two factors. Missing counts as a level.
HB_INLINE double NextKey(double key, double level) { return key * 0x1p26 + (IsMissing(level) ? 0 : level + 1); }

// In standard deviations. The limit keeps an outlier in one column from deciding a whole projection.
HB_INLINE double Standardised(double value, double centre, double scale) {
  return IsMissing(value) ? 0 : Clamp((value - centre) / scale, -4.0, 4.0);
}

struct CalendarDate {
  int32_t month;
  int32_t day_of_month;
  int32_t day_of_year;
};

// The Gregorian date of a day that is counted from 1 January 1970.
HB_INLINE CalendarDate DateOf(int64_t day) {
  constexpr int64_t kDaysIn400Years = 146097;
  constexpr int64_t kDaysUntil2001 = 11323;  // From 2001, each cycle of 4, 100 or 400 years ends with its odd year.
  auto left = static_cast<int32_t>(((day - kDaysUntil2001) % kDaysIn400Years + kDaysIn400Years) % kDaysIn400Years);
  const int32_t centuries = Min(left / 36524, 3);
  left -= centuries * 36524;
  const int32_t cycles = left / 1461;
  left %= 1461;
  const int32_t years = Min(left / 365, 3);
  left -= years * 365;
  const bool is_leap = years == 3 && (cycles < 24 || centuries == 3);
  CalendarDate date{1, left + 1, left + 1};
  while (true) {
    const int32_t length = date.month == 2 ? (is_leap ? 29 : 28) : 30 + (date.month + date.month / 8) % 2;
    if (date.day_of_month <= length) return date;
    date.day_of_month -= length;
    ++date.month;
  }
}

HB_INLINE double CalendarPart(Operation part, double time, double units_in_day) {
  const double whole_days = std::floor(time / units_in_day);
  if (!(std::fabs(whole_days) < 0x1p53)) return kMissing;
  const auto day = static_cast<int64_t>(whole_days);
  if (part == Operation::kHour) return (time - whole_days * units_in_day) * 24 / units_in_day;
  if (part == Operation::kWeekday) return static_cast<double>((day % 7 + 10) % 7 + 1);  // Monday is 1.
  const CalendarDate date = DateOf(day);
  return part == Operation::kMonth ? date.month : part == Operation::kDayOfMonth ? date.day_of_month : date.day_of_year;
}

struct Derivation {
  Operation operation;
  const int32_t* inputs;
  int32_t n_inputs;
  const double* constants;
  int64_t n_constants;

  // read(column) gives the row's value.
  template <class Read>
  HB_INLINE double Of(Read read) const {
    switch (operation) {
      case Operation::kSum:
        return read(inputs[0]) + read(inputs[1]);
      case Operation::kDifference:
        return read(inputs[0]) - read(inputs[1]);
      case Operation::kProduct:
        return read(inputs[0]) * read(inputs[1]);
      case Operation::kRatio:
        return read(inputs[0]) / (read(inputs[1]) + 0.0);  // Adding 0 makes both zeros alike.
      case Operation::kProjection:
        return Project(read);
      case Operation::kLookup:
        return LookUp(read);
      default:
        return CalendarPart(operation, read(inputs[0]), constants[0]);
    }
  }

 private:
  template <class Read>
  HB_INLINE double Project(Read read) const {
    double sum = 0;
    for (int64_t k = 0; k < n_inputs; ++k)
      sum +=
          constants[int64_t{2} * n_inputs + k] * Standardised(read(inputs[k]), constants[k], constants[n_inputs + k]);
    return sum;
  }

  template <class Read>
  HB_INLINE double LookUp(Read read) const {
    double key = 0;
    for (int32_t k = 0; k < n_inputs; ++k) key = NextKey(key, read(inputs[k]));
    const int64_t keys = n_constants / 2;
    const int64_t at = PartitionPoint(keys, [&](int64_t k) { return constants[k] < key; });
    return at < keys && constants[at] == key ? constants[keys + at] : 0;
  }
};

}  // namespace hb
