#include "data/column_summary.h"

#include <array>
#include <cmath>

#include "runtime/sort.h"

namespace hb {
namespace {

constexpr int64_t kRun = 2048;

// Calls visit(first entry, values, count) on runs of the column's stored values, while it returns true.
template <class Visit>
bool ForEachRun(const Source& source, int32_t column, Visit visit) {
  const double* plain = source.IsSparse() ? source.sparse[column].values : source.PlainDoubles(column);
  const int64_t n = source.IsSparse() ? source.sparse[column].entries : source.rows;
  std::array<double, kRun> converted;
  for (int64_t first = 0; first < n; first += kRun) {
    const int64_t count = Min(kRun, n - first);
    if (plain == nullptr) source.Read(column, first, first + count, converted.data());
    if (!visit(first, plain == nullptr ? converted.data() : plain + first, count)) return false;
  }
  return true;
}

// An open-addressed set of values that are not NaN.
class DistinctValues {
 public:
  explicit DistinctValues(int64_t most) : bits_(BitWidth(most) + 2), slots_(size_t{1} << bits_, kEmpty) {}

  void Insert(double value) {
    const auto key = BitCast<uint64_t>(value + 0.0);
    size_t at = ((key ^ (key >> 32)) * 0x9e3779b97f4a7c15) >> (64 - bits_);
    for (; slots_[at] != key; at = (at + 1) & (slots_.size() - 1)) {
      if (slots_[at] != kEmpty) continue;
      slots_[at] = key;
      values_.push_back(value + 0.0);
      return;
    }
  }

  std::vector<double>& Values() { return values_; }

 private:
  static constexpr uint64_t kEmpty = ~uint64_t{0};

  int bits_;
  std::vector<uint64_t> slots_;
  std::vector<double> values_;
};

class ThinningSample {
 public:
  explicit ThinningSample(int64_t limit) : limit_(limit) {}

  int LeastRarity() const { return least_rarity_; }

  void Add(double value, uint8_t rarity) {
    keys_.push_back(SortKey(value));
    rarities_.push_back(rarity);
    while (static_cast<int64_t>(keys_.size()) > limit_) Halve();
  }

  const std::vector<uint64_t>& Keys() const { return keys_; }

 private:
  void Halve() {
    ++least_rarity_;
    size_t kept = 0;
    for (size_t i = 0; i < keys_.size(); ++i) {
      const uint8_t rarity = rarities_[i];
      keys_[kept] = keys_[i];
      rarities_[kept] = rarity;
      kept += rarity >= least_rarity_ ? 1 : 0;
    }
    keys_.resize(kept);
    rarities_.resize(kept);
  }

  int64_t limit_;
  int least_rarity_ = 0;
  std::vector<uint64_t> keys_;
  std::vector<uint8_t> rarities_;
};

}  // namespace

Summariser::Summariser(const Context& context, const Source& source, int32_t bins)
    : source_(source), bins_(bins), rarity_(source.rows) {
  RunRanges(context.threads, source.rows, 65536, [&](int64_t begin, int64_t end, int /*worker*/) {
    for (int64_t row = begin; row < end; ++row) rarity_[row] = static_cast<uint8_t>(Rarity(row));
  });
}

ColumnSummary Summariser::Summarise(int32_t column) const {
  ColumnSummary summary;
  if (!ListDistinct(column, &summary)) Sample(column, &summary);
  return summary;
}

int64_t Summariser::UnstoredZeros(int32_t column) const {
  return source_.IsSparse() ? source_.rows - source_.sparse[column].entries : 0;
}

bool Summariser::ListDistinct(int32_t column, ColumnSummary* summary) const {
  DistinctValues distinct(Min<int64_t>(bins_, source_.rows - UnstoredZeros(column)) + 1);
  if (UnstoredZeros(column) > 0) distinct.Insert(0);
  const bool few = ForEachRun(source_, column, [&](int64_t /*first*/, const double* values, int64_t count) {
    for (int64_t i = 0; i < count; ++i) {
      if (IsMissing(values[i])) {
        summary->has_missing = true;
        continue;
      }
      distinct.Insert(values[i]);
      if (static_cast<int64_t>(distinct.Values().size()) > bins_) return false;
    }
    return true;
  });
  if (!few) return false;
  summary->values = std::move(distinct.Values());
  std::sort(summary->values.begin(), summary->values.end());
  return true;
}

// Zeros are counted and not sampled, so the other values of a column that is nearly all zero still fill the sample.
void Summariser::Sample(int32_t column, ColumnSummary* summary) const {
  const int32_t* rows = source_.IsSparse() ? source_.sparse[column].rows : nullptr;
  ThinningSample sample(SampleLimit(bins_));
  int64_t zeros = UnstoredZeros(column);
  int64_t missing = 0;
  ForEachRun(source_, column, [&](int64_t first, const double* values, int64_t count) {
    std::array<uint16_t, kRun> chosen;
    int64_t n_chosen = 0;
    int64_t run_zeros = 0;
    int64_t run_missing = 0;
    const auto rarity = [&](int64_t i) { return rarity_[rows == nullptr ? first + i : rows[first + i]]; };
    const int least = sample.LeastRarity();
    for (int64_t i = 0; i < count; ++i) {
      run_zeros += BitCast<uint64_t>(values[i]) << 1 == 0 ? 1 : 0;
      run_missing += IsMissing(values[i]) ? 1 : 0;
      chosen[n_chosen] = static_cast<uint16_t>(i);
      n_chosen += rarity(i) >= least ? 1 : 0;
    }
    for (int64_t k = 0; k < n_chosen; ++k) {
      const int64_t i = chosen[k];
      if (std::fabs(values[i]) > 0 && rarity(i) >= sample.LeastRarity()) sample.Add(values[i], rarity(i));
    }
    zeros += run_zeros;
    missing += run_missing;
    return true;
  });
  *summary = SummaryOfSample(sample.Keys(), zeros, sample.LeastRarity());
  summary->has_missing = missing > 0;
}

ColumnSummary SummaryOfSample(const std::vector<uint64_t>& sample, int64_t zeros, int least_rarity) {
  Buffer<uint64_t> keys(Context{}, sample);
  Buffer<uint32_t> no_values;
  StableSort(Context{}, &keys, &no_values);
  ColumnSummary summary;
  for (int64_t i = 0; i < keys.size(); ++i) {
    if (i == 0 || keys.data()[i] != keys.data()[i - 1]) {
      summary.values.push_back(FromSortKey(keys.data()[i]));
      summary.weights.push_back(0);
    }
    ++summary.weights.back();
  }
  if (zeros == 0) return summary;
  const auto at = std::lower_bound(summary.values.begin(), summary.values.end(), 0.0) - summary.values.begin();
  summary.values.insert(summary.values.begin() + at, 0.0);
  summary.weights.insert(summary.weights.begin() + at, std::ldexp(static_cast<double>(zeros), -least_rarity));
  return summary;
}

}  // namespace hb
