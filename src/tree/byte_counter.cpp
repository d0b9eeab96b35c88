// A row's gradient and hessian are packed into one 64-bit word, so that counting a cell is a single addition to memory.
// Before either half could overflow, the packed counters are moved to full sums.
#include "tree/byte_counter.h"

#include <array>
#include <memory>
#include <numeric>

#include "runtime/vectorised.h"

namespace hb::cpu {
namespace {

constexpr int kValues = 256;
constexpr int kNibbleValues = 16;
constexpr int kBytesAtOnce = CountTask::kBytesAtOnce;
constexpr int kRowsAtOnce = 1024;
constexpr int kStrip = 8;

// Padded by a cache line, so that equal values in different byte columns fall in different cache sets.
using Counters = uint64_t[kValues + 8];

HB_INLINE uint64_t Pack(Sums sums) { return (static_cast<uint64_t>(sums.hessian) << 32) + sums.gradient; }

HB_INLINE Sums Unpack(uint64_t packed) {
  constexpr uint64_t kHalf = uint64_t{1} << 31;
  return {static_cast<int64_t>(((packed + kHalf) & 0xffffffff) - kHalf), static_cast<int64_t>((packed + kHalf) >> 32)};
}

// Whether rows can share packed counters, given the sums of their absolute gradients and of their hessians.
bool FitsPacked(Sums load) { return load.gradient < int64_t{1} << 31 && load.hessian < int64_t{1} << 32; }

// Asks for a row's memory, which is seldom in the cache deep in a tree.
struct RowFetcher {
  const uint8_t* cells;
  int64_t row_bytes;
  int64_t last_byte;
  const Gradient* gradients;

  HB_INLINE void Prefetch(uint32_t row) const {
    __builtin_prefetch(cells + row * row_bytes, 0, 2);
    __builtin_prefetch(cells + row * row_bytes + last_byte, 0, 2);
    __builtin_prefetch(gradients + row, 0, 2);
  }
};

// Rows that will be gathered next. Some are asked for with each strip of rows that is counted.
struct RowsAhead {
  RowFetcher fetcher;
  const uint32_t* rows;
  int count;
  int per_strip;
};

// Adds each row to the counters of the first kBytes bytes of its word. It is not inlined, to keep registers free.
template <int kBytes>
__attribute__((noinline)) void CountWord(const uint64_t* words, const uint64_t* packed, int rows, Counters* counters,
                                         const RowsAhead& ahead) {
  const auto count_row = [&](int64_t k) {
    const uint64_t sums = packed[k];
    std::array<uint8_t, kBytes> values;
#pragma GCC unroll 8
    for (int byte = 0; byte < kBytes; ++byte) values[byte] = reinterpret_cast<const uint8_t*>(words + k)[byte];
#pragma GCC unroll 8
    for (int byte = 0; byte < kBytes; ++byte) counters[byte][values[byte]] += sums;
  };
  int64_t k = 0;
  for (int fetched = 0; k + kStrip <= rows; k += kStrip) {
    for (const int until = Min(fetched + ahead.per_strip, ahead.count); fetched < until; ++fetched)
      ahead.fetcher.Prefetch(ahead.rows[fetched]);
#pragma GCC unroll 8
    for (int row = 0; row < kStrip; ++row) count_row(k + row);
  }
  for (; k < rows; ++k) count_row(k);
}

constexpr std::array kCountWord{CountWord<1>, CountWord<2>, CountWord<3>, CountWord<4>,
                                CountWord<5>, CountWord<6>, CountWord<7>, CountWord<8>};

class ByteCounter {
 public:
  void Run(const HistogramJob& job, const CountTask& task, const HistogramVisit& visit) {
    const int32_t node = job.batch.FirstNode(job.growth) + task.i;
    const int32_t tree = job.growth.nodes[node].tree;
    ChooseColumns(job, task, tree);
    if (n_columns_ == 0) return;
    const PageView& page = job.partition.page;
    const RowFetcher fetcher{page.cells + task.first_byte, page.row_bytes, task.width - 1, job.Gradients(tree)};
    const uint32_t* list = job.partition.ListOf(job.batch.depth, node);
    Sums load{};
    has_totals_ = false;
    // The first run waits for memory, and the others do not, so a short list is cut finer.
    const int64_t run = Clamp<int64_t>((task.end - task.begin) / 4, kRowsAtOnce / 4, kRowsAtOnce);
    for (int64_t begin = task.begin; begin < task.end; begin += run) {
      const int64_t end = Min(task.end, begin + run);
      const Sums added = Gather(fetcher, job.growth.rules[tree].scale, list, begin, end);
      if (!FitsPacked(added)) {
        CountUnpacked();
        continue;
      }
      if (!FitsPacked(load + added)) {
        Spill();
        load = {};
      }
      load += added;
      const int64_t n_next = list == nullptr ? 0 : Min(task.end - end, run);
      CountPacked(fetcher, list == nullptr ? nullptr : list + end, static_cast<int>(n_next));
    }
    Drain(job.growth, [&](int32_t feature) { visit(task.i, feature, histogram_); });
  }

 private:
  void ChooseColumns(const HistogramJob& job, const CountTask& task, int32_t tree) {
    n_columns_ = 0;
    for (int byte = 0; byte < task.width; ++byte) {
      if (!job.IsByteDrawn(tree, task.first_byte + byte)) continue;
      bytes_[n_columns_] = static_cast<uint8_t>(byte);
      columns_[n_columns_++] = job.byte_columns + task.first_byte + byte;
    }
    takes_words_ = n_columns_ == task.width && job.partition.page.row_bytes >= kBytesAtOnce;
  }

  // Copies the cells and sums of the entries' rows, but for the idle ones. Returns their load on the counters.
  Sums Gather(const RowFetcher fetcher, Scale scale, const uint32_t* list, int64_t begin, int64_t end) {
    const auto entries = static_cast<int>(end - begin);
    if (list == nullptr) std::iota(rows_, rows_ + entries, static_cast<uint32_t>(begin));
    const uint32_t* listed = list == nullptr ? rows_ : list + begin;
    for (int k = 0; k < entries; ++k) gradients_[k] = fetcher.gradients[listed[k]];
    int idle = 0;
    for (int k = 0; k < entries; ++k) idle += gradients_[k].IsZero() ? 1 : 0;
    int count = idle == 0 ? entries : 0;
    for (int k = 0; idle > 0 && k < entries; ++k) {
      const Gradient gradient = gradients_[k];
      rows_[count] = listed[k];
      gradients_[count] = gradient;
      count += gradient.IsZero() ? 0 : 1;
    }
    n_rows_ = count;
    GatherCells(fetcher, idle == 0 ? listed : rows_);
    scale_ = scale;
    return Quantise();
  }

  void GatherCells(const RowFetcher fetcher, const uint32_t* rows) {
    const int count = n_rows_;
    const int columns = n_columns_;
    if (takes_words_) return (this->*kCopyWords[(columns - 1) / kBytesAtOnce])(fetcher, rows);
    for (int k = 0; k < count; ++k) {
      const uint8_t* row = fetcher.cells + rows[k] * fetcher.row_bytes;
      for (int column = 0; column < columns; ++column) *CellOf(k, column) = row[bytes_[column]];
    }
  }

  template <int kWords>
  void CopyWords(const RowFetcher fetcher, const uint32_t* rows) {
    for (int k = 0, count = n_rows_; k < count; ++k) {
      const uint8_t* row = fetcher.cells + rows[k] * fetcher.row_bytes;
#pragma GCC unroll 8
      for (int64_t word = 0; word < kWords; ++word) memcpy(&words_[word][k], row + word * kBytesAtOnce, kBytesAtOnce);
    }
  }

  static constexpr std::array kCopyWords{
      &ByteCounter::CopyWords<1>, &ByteCounter::CopyWords<2>, &ByteCounter::CopyWords<3>, &ByteCounter::CopyWords<4>,
      &ByteCounter::CopyWords<5>, &ByteCounter::CopyWords<6>, &ByteCounter::CopyWords<7>, &ByteCounter::CopyWords<8>};

  uint8_t* CellOf(int k, int column) {
    return reinterpret_cast<uint8_t*>(&words_[column / kBytesAtOnce][k]) + column % kBytesAtOnce;
  }

  // The first loop is vectorised, and is right unless some row is too large for it.
  Sums Quantise() {
    const Scale scale = scale_;
    const int count = n_rows_;
    int32_t gradient_load = 0;
    int32_t hessian_load = 0;
    int wide = 0;
    for (int k = 0; k < count; ++k) {
      const Gradient scaled = scale.Apply(gradients_[k]);
      const bool is_narrow = Scale::IsNarrow(scaled);
      const Sums sums = Scale::QuantiseNarrow({is_narrow ? scaled.first : 0, is_narrow ? scaled.second : 0});
      packed_[k] = Pack(sums);
      gradient_load += std::abs(static_cast<int32_t>(sums.gradient));
      hessian_load += static_cast<int32_t>(sums.hessian);
      wide += is_narrow ? 0 : 1;
    }
    Sums load{gradient_load, hessian_load};
    for (int k = 0; wide > 0; ++k) {
      if (Scale::IsNarrow(scale.Apply(gradients_[k]))) continue;
      const Sums sums = scale.Quantise(gradients_[k]);
      packed_[k] = Pack(sums);
      load += {std::abs(sums.gradient), sums.hessian};
      --wide;
    }
    return load;
  }

  // Meanwhile it asks for the `next` rows, a few at a time, so that they arrive without holding up the counting.
  void CountPacked(const RowFetcher fetcher, const uint32_t* next, int n_next) {
    const int words = (n_columns_ + kBytesAtOnce - 1) / kBytesAtOnce;
    for (int word = 0; word < words; ++word) {
      const int first = n_next * word / words;
      const int count = n_next * (word + 1) / words - first;
      const RowsAhead ahead{fetcher, next + first, count, static_cast<int>(DivideUp(count, Max(n_rows_ / kStrip, 1)))};
      kCountWord[Min(n_columns_ - word * kBytesAtOnce, kBytesAtOnce) - 1](words_[word], packed_, n_rows_,
                                                                          counters_ + word * kBytesAtOnce, ahead);
    }
  }

  // A byte takes only values below this.
  int ValuesOf(int column) const {
    const ByteColumn& of = *columns_[column];
    return of.high_end > 0 ? of.high_end * kNibbleValues : Min(of.end + 1, kValues);
  }

  void StartTotals() {
    if (std::exchange(has_totals_, true)) return;
    for (int column = 0; column < n_columns_; ++column) std::fill_n(totals_[column], ValuesOf(column), Sums{});
  }

  void CountUnpacked() {
    StartTotals();
    std::array<Sums, kRowsAtOnce> sums;
    for (int k = 0; k < n_rows_; ++k) sums[k] = scale_.Quantise(gradients_[k]);
    for (int column = 0; column < n_columns_; ++column) {
      for (int k = 0; k < n_rows_; ++k) totals_[column][*CellOf(k, column)] += sums[k];
    }
  }

  void Spill() {
    StartTotals();
    for (int column = 0; column < n_columns_; ++column) {
      const int values = ValuesOf(column);
      for (int value = 0; value < values; ++value) totals_[column][value] += Unpack(counters_[column][value]);
      std::fill_n(counters_[column], values, 0);
    }
  }

  // Writes the sums of values [begin, end) of a column to `to`, from its start.
  void Read(int column, int begin, int end, Sums* to) const {
    for (int value = begin; value < end; ++value) to[value - begin] = Unpack(counters_[column][value]);
    for (int value = begin; has_totals_ && value < end; ++value) to[value - begin] += totals_[column][value];
  }

  // Calls visit(feature) with each feature's sums in `histogram_`, and leaves the counters clear.
  template <class Visit>
  void Drain(const Growth& growth, Visit visit) {
    const auto finish = [&](int32_t feature) {
      if (!growth.features[feature].has_missing) histogram_[growth.features[feature].bins] = {};
      visit(feature);
    };
    for (int column = 0; column < n_columns_; ++column) {
      const ByteColumn& of = *columns_[column];
      const bool continues = column + 1 < n_columns_ && columns_[column + 1]->begin > 0;
      std::array<Sums, kNibbleValues> high;
      if (of.high_end == 0) {
        Read(column, of.begin, of.end, histogram_ + (of.slot - growth.first_slots[of.feature] + of.begin));
      } else {
        std::fill_n(histogram_, of.end, Sums{});
        for (int upper = 0; upper < of.high_end; ++upper) {
          std::array<Sums, kNibbleValues> both;
          Read(column, upper * kNibbleValues, upper * kNibbleValues + of.end, both.data());
          high[upper] = std::accumulate(both.begin(), both.begin() + of.end, Sums{});
          for (int lower = 0; lower < of.end; ++lower) histogram_[lower] += both[lower];
        }
      }
      std::fill_n(counters_[column], ValuesOf(column), 0);
      if (!continues) finish(of.feature);
      if (of.high_end == 0) continue;
      std::copy_n(high.begin(), of.high_end, histogram_);
      finish(of.high_feature);
    }
  }

  int n_columns_;
  std::array<const ByteColumn*, CountTask::kMostBytes> columns_;
  std::array<uint8_t, CountTask::kMostBytes> bytes_;  // Each column's place among the task's bytes.
  bool takes_words_;

  // The gathered rows.
  int n_rows_;
  Scale scale_;
  alignas(64) uint32_t rows_[kRowsAtOnce];
  Gradient gradients_[kRowsAtOnce];
  uint64_t packed_[kRowsAtOnce];
  uint64_t words_[CountTask::kMostBytes / kBytesAtOnce][kRowsAtOnce + 8];

  Counters counters_[CountTask::kMostBytes];  // Zero between tasks.
  Sums totals_[CountTask::kMostBytes][kValues];
  Sums histogram_[2 * kValues];
  bool has_totals_;
};

}  // namespace

void CountColumns(const HistogramJob& job, const CountTask& task, const HistogramVisit& visit) {
  thread_local std::unique_ptr<ByteCounter> spare;
  // If `visit` throws, the counters are not clear, and so they are not kept.
  std::unique_ptr<ByteCounter> counter = spare != nullptr ? std::move(spare) : std::make_unique<ByteCounter>();
  WithWidestVectors([&] { counter->Run(job, task, visit); });
  spare = std::move(counter);
}

}  // namespace hb::cpu
