#include "train/boosted.h"

namespace hb {

void Boosted::Start(const Booster& booster) {
  RecordParameters(booster);
  if (!forest.baseline.empty()) return;
  forest.baseline = booster.Baseline();
  forest.bags = booster.Settings().bags;
  for (const Feature& feature : booster.Data().cuts->features) {
    forest.levels.push_back(feature.categorical ? feature.bins : Source::kNumeric);
  }
}

void Boosted::RecordParameters(const Booster& booster) {
  const std::vector<double> latest = booster.Parameters();
  parameters.insert(parameters.end(), latest.begin(), latest.end());
}

void Boosted::Append(const BinnedData& data, const std::vector<GrownTrees>& grown, int32_t place_in_cohort) {
  for (const GrownTrees& trees : grown) {
    trees.AppendTo(*data.cuts, place_in_cohort, &forest);
    ++rounds;
  }
}

void Boosted::Keep(int32_t first_rounds) {
  rounds = first_rounds;
  KeepRounds(rounds, &forest);
}

}  // namespace hb
