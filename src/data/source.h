// Views of a caller's data, which nothing here owns or copies.
#pragma once

#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "runtime/portable.h"

namespace hb {

enum class ValueType : uint8_t { kF64, kF32, kI8, kI16, kI32, kI64, kU8, kU16, kU32, kU64, kBit };

// Reads a type string of the CUDA array interface, such as "<f4".
ValueType ParseValueType(const std::string& type_string);

// Values that lie in one buffer. Bits are numbered from the least significant.
struct ColumnView {
  const void* data = nullptr;
  ValueType type = ValueType::kF64;
  const uint8_t* validity = nullptr;  // A bit for each row; 0 is missing. Null: all valid.
  bool least_is_missing = false;      // The most negative integer stands for missing, as in R.
  // For a factor: code c has the value recode[c - first_code]. A negative value and any other code are missing.
  const int32_t* recode = nullptr;
  int32_t n_codes = 0;
  int32_t first_code = 1;
  int64_t offset = 0;           // Row 0 is this far into both buffers, in rows.
  int64_t stride = 1;           // In values.
  int64_t validity_stride = 0;  // If not 0, `validity` has a byte for each row, this far apart.
  double divisor = 1;           // Converts a time to the model's units.

  HB_INLINE static bool Bit(const uint8_t* bits, int64_t i) { return ((bits[i / 8] >> (i % 8)) & 1) != 0; }

  HB_INLINE bool IsValid(int64_t row) const {
    return validity == nullptr ||
           (validity_stride == 0 ? Bit(validity, offset + row) : validity[(offset + row) * validity_stride] != 0);
  }

  template <class T>
  HB_INLINE double ValueAt(int64_t row) const {
    if (!IsValid(row)) return kMissing;
    if constexpr (std::is_same_v<T, bool>) {
      return Bit(static_cast<const uint8_t*>(data), offset + row) ? 1 : 0;
    } else {
      const T value = static_cast<const T*>(data)[(offset + row) * stride];
      if constexpr (std::is_integral_v<T>) {
        const uint64_t code = static_cast<uint64_t>(value) - first_code;
        if (recode != nullptr)
          return code >= static_cast<uint64_t>(n_codes) || recode[code] < 0 ? kMissing : recode[code];
        if (least_is_missing && value == static_cast<T>(uint64_t{1} << (8 * sizeof(T) - 1))) return kMissing;
      }
      return divisor == 1 ? static_cast<double>(value) : static_cast<double>(value) / divisor;
    }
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
      case ValueType::kBit:
        return ReadAs<bool>(begin, end, out);
    }
  }

  // Reads row kept[row], or `row` itself if `kept` is null.
  HB_INLINE double ReadKept(const int32_t* kept, int64_t row) const {
    double value = 0;
    const int64_t at = kept == nullptr ? row : kept[row];
    Read(at, at + 1, &value);
    return value;
  }

  // The values themselves if they need no conversion, else null.
  const double* PlainDoubles() const {
    const bool plain = type == ValueType::kF64 && validity == nullptr && stride == 1 && divisor == 1;
    return plain ? static_cast<const double*>(data) + offset : nullptr;
  }

 private:
  template <class T>
  HB_INLINE void ReadAs(int64_t begin, int64_t end, double* out) const {
    const ColumnView view = *this;  // A copy, because the stores to `out` could alias *this.
    for (int64_t row = begin; row < end; ++row) out[row - begin] = view.ValueAt<T>(row);
  }
};

// One piece of a column that spans several buffers. It starts where the previous piece ends.
struct Chunk {
  ColumnView view;
  int64_t end = 0;
};

// The stored entries of one column, sorted by row. All its other rows are 0.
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
  // Empty, or an entry for each dense host column. If that has chunks, they replace the column's view.
  std::vector<std::vector<Chunk>> chunks;
  // If not null, the source is only these `rows` rows of the dense columns. They are sorted, and on the host.
  const int32_t* kept = nullptr;
  std::vector<SparseColumnView> sparse;
  double unstored = 0;  // The value of unstored sparse entries. It is kMissing for a model from XGBoost.
  // For each dense column: kNumeric, or n if its values are 0 to n - 1. Empty: all numeric.
  std::vector<int32_t> levels;
  bool on_device = false;                          // The dense columns' buffers are on the context's device.
  std::vector<std::shared_ptr<const void>> owned;  // The buffers of any columns that the engine made.

  bool IsSparse() const { return !sparse.empty(); }
  int32_t Columns() const { return static_cast<int32_t>(dense.size() + sparse.size()); }
  int32_t Levels(int32_t column) const { return levels.empty() ? kNumeric : levels[column]; }

  // A source of only these columns.
  Source Pick(const std::vector<int32_t>& columns) const;

  // Like those of ColumnView, for a dense column on the host.
  void Read(int64_t column, int64_t begin, int64_t end, double* out) const;
  const double* PlainDoubles(int64_t column) const;
};

}  // namespace hb
