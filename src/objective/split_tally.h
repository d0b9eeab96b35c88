// Totals over the splits of one round's trees, for an objective that must tell signal from noise.
#pragma once

#include <cstdint>

namespace hb {

// On the device. The objective sets `unit` and zeroes the rest before each round, and the grower adds to it.
struct SplitTally {
  static constexpr double kFixedPoint = 0x1p12;

  double unit;  // Divided by this, the gain of a split chosen at random on noise is chi-squared.
  // These are in fixed point, so that the order of the nodes does not matter.
  int64_t gain;
  int64_t excess;  // The part of each split's gain that is beyond what the best split on noise would reach.

  // For a step whose splits were not searched for on these rows, so that none of its gain is put down to chance.
  void CountAsSignal() { gain = excess = static_cast<int64_t>(kFixedPoint); }

  double Gain() const { return static_cast<double>(gain) / kFixedPoint; }
  double Excess() const { return static_cast<double>(excess) / kFixedPoint; }
};

}  // namespace hb
