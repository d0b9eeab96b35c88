// Means and quantiles of arrays on a context's device. No value may be missing, and null weights are all 1.
#pragma once

#include <vector>

#include "runtime/buffer.h"

namespace hb {

double TotalWeight(const Context& context, const double* weights, int64_t n);

// The exact total of each of `count` groups, which are numbered from 1, or of all the values if `groups` is null. The
// arrays are on the host.
std::vector<double> GroupTotals(const Context& host, const double* values, const int32_t* groups, int64_t n,
                                int32_t count);

// NaN if there are no values.
double Mean(const Context& context, const double* values, int64_t n, const double* weights = nullptr);

// Type 6 of Hyndman and Fan: order statistic number p (n + 1), interpolated.
std::vector<double> Quantiles(const Context& context, const double* values, int64_t n,
                              const std::vector<double>& probs);

// The least value, among those of positive weight, at which the cumulative weight reaches p times the total.
std::vector<double> WeightedQuantiles(const Context& context, const double* values, const double* weights, int64_t n,
                                      const std::vector<double>& probs);

// A weighted quantile that averages at discontinuities, like R's type 2. It uses radix selection over all processes,
// with no sort. Needs 0 < prob < 1 and a positive total weight.
double MiddleQuantile(const Context& context, const double* values, const double* weights, int64_t n, double prob);

// One median for each column of a column-major matrix.
std::vector<double> ColumnMedians(const Context& context, const double* values, int64_t rows, int64_t columns);

// Sorted values, as SortKey()s, with the original position of each.
struct SortedValues {
  Buffer<uint64_t> keys;
  Buffer<uint32_t> origins;
};
SortedValues SortValues(const Context& context, const double* values, int64_t n);

// The power of two that scales the total weight to about 2^60, so that weights can be summed exactly as integers.
int WeightExponent(double total_weight);

}  // namespace hb
