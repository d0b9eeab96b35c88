// What the fuzzer and the tests do with the body of a model file that may be damaged in any way.
#pragma once

#include <cmath>
#include <cstring>

#include "io/document.h"
#include "scoring/histboost.h"

namespace hb {

constexpr size_t kModelHeaderBytes = 24;

// Gives the body a valid header, so that the damage gets past the checksum. Returns whether it loaded and scored.
inline bool LoadAndScore(std::string_view body) {
  std::string file = WriteDocument({}).substr(0, kModelHeaderBytes).append(body);
  const uint32_t checksum = Crc32(body);
  const uint64_t size = body.size();
  memcpy(&file[12], &checksum, sizeof(checksum));
  memcpy(&file[16], &size, sizeof(size));
  histboost_model* model = histboost_load_bytes(file.data(), file.size());
  if (model == nullptr) return false;

  const int32_t columns = histboost_column_count(model);
  const double samples[] = {0, 1, -1, 2.5, 7, 1e300, -HUGE_VAL, std::nan(""), 19000};
  constexpr int64_t kRows = 200;
  std::vector<double> values(kRows * columns + 1);
  for (size_t i = 0; i < values.size(); ++i) values[i] = samples[i * i % 101 % 9];
  const double at[] = {0.1, 0.5, 0.999};
  int status = 0;
  for (int scale = HISTBOOST_RESPONSE; scale <= HISTBOOST_INCIDENCE; ++scale) {
    histboost_scorer* scorer =
        scale < HISTBOOST_QUANTILE ? histboost_scorer_new(model, scale) : histboost_scorer_new_at(model, scale, at, 3);
    // Only some models have the later scales.
    if (scorer == nullptr && scale > HISTBOOST_LINK) continue;
    std::vector<double> out(kRows * histboost_scorer_outputs(scorer));
    for (const int64_t rows : {int64_t{1}, int64_t{20}, kRows})
      status |= histboost_score_dense(scorer, values.data(), rows, columns, out.data());
    histboost_scorer_free(scorer);
  }
  histboost_free(model);
  return status == 0;
}

}  // namespace hb
