// The boosting loop. It grows all the models of its trials in step, and each trial ends by itself.
#pragma once

#include "train/trial.h"

namespace hb {

// Called after each round, or after each batch of short rounds, with the number of rounds added and the latest metrics
// of the first trial that is still growing.
using RoundObserver = std::function<void(int32_t, const std::vector<double>&)>;

// How the loop runs several models. A single fit leaves it as it is.
struct Schedule {
  bool grows_at_once = false;  // Abreast and on streams on a GPU, and on a thread each on the CPU, instead of in turn.
  bool overlaps = false;  // On a GPU, a round may be evaluated while the next one grows, unless it could end a trial.
};

// The trials start from the same round and have the same measures. After an exception, their models hold the rounds
// that were finished.
void RunTrials(const BinnedData& data, const std::vector<Trial*>& trials, Schedule schedule,
               const RoundObserver& observer);

}  // namespace hb
