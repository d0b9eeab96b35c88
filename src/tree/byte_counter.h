// Counts some of a node's byte columns on one CPU thread, within its caches.
#pragma once

#include "tree/histogram.h"

namespace hb::cpu {

struct CountTask {
  static constexpr int32_t kMostBytes = 64;  // A cache line of each row.
  static constexpr int32_t kBytesAtOnce = 8;

  int32_t i;           // The node, within the batch.
  int32_t first_byte;  // A multiple of kBytesAtOnce.
  int32_t width;
  // The part of the node's list.
  int64_t begin;
  int64_t end;
};

// Visits the features of those columns that the node's tree has drawn. One that shares a byte with them comes too.
void CountColumns(const HistogramJob& job, const CountTask& task, const HistogramVisit& visit);

}  // namespace hb::cpu
