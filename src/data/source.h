// Views of a caller's data. Nothing here owns or copies it.
#pragma once

#include <string>
#include <type_traits>
#include <vector>

#include "runtime/portable.h"

namespace hb {

enum class ValueType : uint8_t { kF64, kF32, kI8, kI16, kI32, kI64, kU8, kU16, kU32, kU64 };

// Reads a type string of the CUDA array interface, such as "<f4".
ValueType ParseValueType(const std::string& type_string);

struct ColumnView {
  const void* data = nullptr;
  ValueType type = ValueType::kF64;
  const uint8_t* validity = nullptr;  // A bit for each row, least significant first; 0 is missing. Null: all valid.
  bool least_is_missing = false;      // The most negative integer stands for missing, as in R.
  // For a factor: code c, from 1, has the value recode[c - 1]. A negative value and any other code are missing.
  const int32_t* recode = nullptr;
  int32_t n_codes = 0;

  template <class T>
  HB_INLINE double ValueAt(const T* values, int64_t row) const {
    if (validity != nullptr && ((validity[row / 8] >> (row % 8)) & 1) == 0) return kMissing;
    const T value = values[row];
    if constexpr (std::is_integral_v<T> && std::is_signed_v<T>) {
      if (recode != nullptr)
        return value < 1 || value > n_codes || recode[value - 1] < 0 ? kMissing : recode[value - 1];
      if (least_is_missing && value == static_cast<T>(uint64_t{1} << (8 * sizeof(T) - 1))) return kMissing;
    }
    return static_cast<double>(value);
  }

  // Writes rows [begin, end) as doubles, with NaN for missing. It must run where the buffers lie.
  HB_INLINE void Read(int64_t begin, int64_t end, double* out) const {
    switch (type) {
      case ValueType::kF64:
        return ReadAs<double>(begin, end, out);
      case ValueType::kF32:
        return ReadAs<float>(begin, end, out);
      case ValueType::kI8:
        return ReadAs<int8_t>(begin, end, out);
      case ValueType::kI16:
        return ReadAs<int16_t>(begin, end, out);
      case ValueType::kI32:
        return ReadAs<int32_t>(begin, end, out);
      case ValueType::kI64:
        return ReadAs<int64_t>(begin, end, out);
      case ValueType::kU8:
        return ReadAs<uint8_t>(begin, end, out);
      case ValueType::kU16:
        return ReadAs<uint16_t>(begin, end, out);
      case ValueType::kU32:
        return ReadAs<uint32_t>(begin, end, out);
      case ValueType::kU64:
        return ReadAs<uint64_t>(begin, end, out);
    }
  }

  // The values themselves if they need no conversion, else null.
  const double* PlainDoubles() const {
    return type == ValueType::kF64 && validity == nullptr ? static_cast<const double*>(data) : nullptr;
  }

 private:
  template <class T>
  HB_INLINE void ReadAs(int64_t begin, int64_t end, double* out) const {
    for (int64_t row = begin; row < end; ++row) out[row - begin] = ValueAt(static_cast<const T*>(data), row);
  }
};

// The stored entries of one column, by rising row. All its other rows are 0.
struct SparseColumnView {
  const int32_t* rows = nullptr;
  const double* values = nullptr;
  int64_t entries = 0;
};

// A table of dense columns, or a matrix of sparse ones.
struct Source {
  static constexpr int32_t kNumeric = -1;

  int64_t rows = 0;
  std::vector<ColumnView> dense;
  std::vector<SparseColumnView> sparse;
  std::vector<int32_t>
      levels;              // For each dense column: kNumeric, or n if its values are 0 to n - 1. Empty: all numeric.
  bool on_device = false;  // The dense columns' buffers lie on the context's device.

  bool IsSparse() const { return !sparse.empty(); }
  int32_t Columns() const { return static_cast<int32_t>(dense.size() + sparse.size()); }
  int32_t Levels(int32_t column) const { return levels.empty() ? kNumeric : levels[column]; }
};

}  // namespace hb
