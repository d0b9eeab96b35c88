// Where each feature's symbols lie in a page, and its sums in a histogram.
#pragma once

#include <vector>

#include "data/cuts.h"

namespace hb {

enum class Storage : uint8_t {
  // In the row's byte columns, which the histogram kernel counts without knowing what they hold.
  kLowNibble,
  kHighNibble,
  kByte,
  kTwoBytes,  // The first byte counts up to 255; the second takes over from there.
  // In the row, after the byte columns.
  kShort,
  kWord,
  // In a list of the rows that lie outside the zero bin.
  kLongList,   // In no fixed order. It fills a histogram.
  kShortList,  // Sorted by bin, with no missing values. Too short for a histogram, so split search scans it.
};

// Extracts one cell's symbol from a word of a row, without branching.
struct Decoder {
  int shift = 0;
  uint32_t mask = 0;
  uint32_t before_second_byte = 0;  // Larger than any symbol, unless the cell has two byte columns.

  HB_INLINE uint32_t Symbol(uint32_t word) const {
    const uint32_t bits = (word >> shift) & mask;
    return Min(bits, before_second_byte + (bits >> 8));
  }
};

struct alignas(8) Cell {
  int32_t offset = 0;  // Bytes into the row.
  Storage storage = Storage::kByte;

  HB_INLINE bool InList() const { return storage >= Storage::kLongList; }

  // The bytes that it lies in. Not for a cell in a list.
  HB_INLINE int Bytes() const { return storage <= Storage::kByte ? 1 : storage == Storage::kWord ? 4 : 2; }

  // The aligned four bytes of the row that hold this cell.
  HB_INLINE uint32_t Fetch(const uint8_t* row) const {
    uint32_t bytes = 0;
    memcpy(&bytes, __builtin_assume_aligned(row + (offset & ~3), 4), 4);
    return bytes;
  }

  // Not for a cell in a list, which has no width.
  HB_INLINE Decoder MakeDecoder() const { return {Shift(), LowMask(), storage == Storage::kTwoBytes ? 254 : ~0U >> 1}; }
  HB_INLINE uint32_t Decode(uint32_t fetched) const { return MakeDecoder().Symbol(fetched); }

  HB_INLINE uint32_t Read(const uint8_t* row) const { return Decode(Fetch(row)); }

  // A symbol's bits within the 4-byte word of the row that holds this cell. No cell straddles two words.
  HB_INLINE uint32_t Encode(uint32_t symbol) const {
    if (storage == Storage::kTwoBytes && symbol >= 255) symbol = 255 | (symbol - 254) << 8;
    return symbol << Shift();
  }

  HB_INLINE uint32_t Mask() const { return LowMask() << Shift(); }

 private:
  HB_INLINE int Shift() const { return (offset & 3) * 8 + (storage == Storage::kHighNibble ? 4 : 0); }

  HB_INLINE uint32_t LowMask() const {
    // Each storage's width in bits, one per byte from the lowest. A lookup avoids a branch that would vary by row.
    constexpr uint64_t kWidths = 0x201010080404;
    return ~0U >> (32 - ((kWidths >> (8 * static_cast<int>(storage))) & 63));
  }
};

// Maps one byte of the row to histogram slots. A value v with begin <= v < end adds to slot + v. If the byte holds two
// features, its low nibble does that, and a high nibble v below high_end adds to high_slot + v.
struct ByteColumn {
  int32_t slot = 0;
  int32_t high_slot = 0;
  int16_t begin = 0;
  int16_t end = 0;
  int16_t high_end = 0;  // 0 unless the byte holds two features.
  int32_t feature = 0;
  int32_t high_feature = 0;  // Equal to `feature` unless the byte holds two.

  template <class Visit>
  HB_INLINE void ForEachSlot(int value, Visit visit) const {
    const int low = high_end > 0 ? value & 15 : value;
    if (low >= begin && low < end) visit(slot + low);
    if ((value >> 4) < high_end) visit(high_slot + (value >> 4));
  }
};

constexpr int kBytesPerGroup = 32;
constexpr int kMostByteSymbols = 510;  // Of a feature in the byte columns.

struct Layout {
  std::vector<Cell> cells;           // For each feature.
  std::vector<int32_t> first_slots;  // For each feature but the short lists. It has a slot for each symbol.
  std::vector<ByteColumn> byte_columns;
  int32_t row_bytes = 0;  // 4, or a multiple of 8.
  int32_t slots = 0;

  // The features whose storage is from `first` to `last`.
  std::vector<int32_t> FeaturesIn(Storage first, Storage last) const;
};

// `entries` is empty for dense columns. Sparse ones go to lists if they have at most one entry in eight rows. Those
// with at most `longest_short_list` entries are short.
Layout ChooseLayout(const std::vector<Feature>& features, int64_t rows, const std::vector<int64_t>& entries,
                    int64_t longest_short_list);

}  // namespace hb
