#include "train/linear_design.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/portable.h"

namespace hb {
namespace {

using Entries = std::vector<LinearDesign::Entry>;

// A Newton step's cost grows with the square of the blocks, and with the cube of the terms.
constexpr size_t kMostBlocks = 40;
constexpr int32_t kMostTerms = 400;
constexpr int32_t kMostLevels = 100;
constexpr int32_t kIntervals = 8;

// A column that explains more of a linear one's variance, as the year does of the date, would take its trend away.
constexpr double kMostExplained = 0.7;

struct StandardColumn {
  StandardColumn(const double* column, int64_t rows) : values(rows) {
    double count = 0;
    for (int64_t row = 0; row < rows; ++row) {
      if (std::isfinite(column[row])) centre += (column[row] - centre) / ++count;
    }
    double largest = 0;
    for (int64_t row = 0; row < rows; ++row) {
      values[row] = std::isfinite(column[row]) ? column[row] - centre : 0;
      largest = Max(largest, std::fabs(values[row]));
    }
    if (largest == 0) return;
    double squares = 0;
    for (const double value : values) squares += (value / largest) * (value / largest);
    scale = largest * std::sqrt(squares / count);
    for (double& value : values) value /= scale;
  }

  double centre = 0;
  double scale = 1;
  std::vector<double> values;  // 0 where the column is not finite.
};

// Group 0 has the missing values and the rarer levels. The others are a factor's levels, or a number's intervals.
std::vector<int32_t> GroupsOf(const double* column, int64_t rows, int32_t levels) {
  std::vector<int32_t> groups(rows);
  std::vector<double> known;
  std::copy_if(column, column + rows, std::back_inserter(known), [](double value) { return std::isfinite(value); });
  std::sort(known.begin(), known.end());
  std::vector<int32_t> group_of_level(Max(levels, 0));
  if (levels >= 0) {
    std::vector<int64_t> counts(levels);
    for (const double level : known) ++counts[static_cast<size_t>(level)];
    std::vector<int32_t> order(levels);
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](int32_t a, int32_t b) { return counts[a] > counts[b]; });
    for (int32_t place = 0; place < Min(levels, kMostLevels); ++place) group_of_level[order[place]] = place + 1;
  }
  for (int64_t row = 0; row < rows; ++row) {
    if (!std::isfinite(column[row])) continue;
    const auto is_above = [&](int32_t k) { return known[known.size() * (k + 1) / kIntervals] < column[row]; };
    groups[row] =
        levels >= 0 ? group_of_level[static_cast<size_t>(column[row])] : 1 + PartitionPoint(kIntervals - 1, is_above);
  }
  return groups;
}

// The share of the variance of centred `values` that lies between the groups.
double Explained(const std::vector<int32_t>& groups, const std::vector<double>& values) {
  std::vector<double> sums(kMostLevels + 1);
  std::vector<double> counts(kMostLevels + 1);
  for (size_t row = 0; row < groups.size(); ++row) {
    sums[groups[row]] += values[row];
    ++counts[groups[row]];
  }
  double between = 0;
  for (size_t k = 0; k < sums.size(); ++k) between += sums[k] * sums[k] / Max(counts[k], 1.0);
  return between / Max(std::inner_product(values.begin(), values.end(), values.begin(), 0.0), 1.0);
}

void AddNumbers(const std::vector<double>& values, LinearDesign* design) {
  Entries& block = design->blocks.emplace_back();
  for (const double value : values) block.push_back({design->terms, value});
  ++design->terms;
}

void AddGroups(const std::vector<int32_t>& groups, LinearDesign* design) {
  Entries& block = design->blocks.emplace_back();
  for (const int32_t group : groups) block.push_back({design->terms + group, 1});
  design->terms += *std::max_element(groups.begin(), groups.end()) + 1;
}

}  // namespace

LinearDesign::LinearDesign(const LinearInputs& inputs) : blocks{Entries(inputs.rows, {0, 1})} {
  const int64_t rows = inputs.rows;
  const auto column = [&](int64_t j) { return inputs.values + j * rows; };
  std::vector<StandardColumn> linear;
  for (int64_t j = 0; j < inputs.linear; ++j) {
    const StandardColumn& own = linear.emplace_back(column(j), rows);
    centres.push_back(own.centre);
    scales.push_back(own.scale);
    AddNumbers(own.values, this);
  }
  // The columns that are most related to the linear ones come first.
  std::vector<std::pair<double, int64_t>> controls;
  for (auto j = inputs.linear; j < static_cast<int64_t>(inputs.levels.size()); ++j) {
    const std::vector<int32_t> groups = GroupsOf(column(j), rows, inputs.levels[j]);
    double explained = 0;
    for (const StandardColumn& own : linear) explained = Max(explained, Explained(groups, own.values));
    if (explained <= kMostExplained) controls.emplace_back(-explained, j);
  }
  std::sort(controls.begin(), controls.end());
  for (const auto& [order, j] : controls) {
    if (blocks.size() >= kMostBlocks + linear.size() || terms >= kMostTerms + inputs.linear) break;
    if (inputs.levels[j] < 0) AddNumbers(StandardColumn(column(j), rows).values, this);
    AddGroups(GroupsOf(column(j), rows, inputs.levels[j]), this);
  }
}

}  // namespace hb
