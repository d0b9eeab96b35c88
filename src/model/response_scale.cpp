// The parts of link.h that need no device, and so can go into the scoring library.
#include "model/link.h"
#include "model/ordinal.h"
#include "runtime/error.h"

namespace hb {
namespace {

constexpr const char* kLinkNames[] = {"identity", "logit",   "softmax", "log",
                                      "sorted",   "ordinal", "first",   "log_of_first"};

}  // namespace

const char* LinkName(Link link) { return kLinkNames[static_cast<int>(link)]; }

Link LinkNamed(const std::string& name) {
  const auto* found = std::find(std::begin(kLinkNames), std::end(kLinkNames), name);
  if (found == std::end(kLinkNames)) Fail("The model's link is unknown. Upgrade histboost.");
  return static_cast<Link>(found - kLinkNames);
}

int64_t ResponseScale::Columns(int64_t outputs) const {
  if (link == Link::kSorted && !probs.empty() && static_cast<int64_t>(probs.size()) != outputs) {
    Fail("The model is damaged: it has ", outputs, " outputs for ", probs.size(), " quantiles.");
  }
  if (HasSpread(link) && outputs != 2) Fail("The model is damaged: a mean and a spread need two outputs.");
  if (link != Link::kOrdinal) return HasSpread(link) ? 1 : outputs;
  if (outputs != 1 || thresholds.empty()) Fail("The model is damaged: ordered classes need one output and thresholds.");
  return static_cast<int64_t>(thresholds.size()) + 1;
}

int64_t ResponseScale::RankOf(int k) const {
  return probs.empty() ? k : std::count_if(probs.begin(), probs.end(), [&](double prob) { return prob < probs[k]; });
}

void InvertLinkByRow(const ResponseScale& scale, double* margins, int64_t rows, int outputs, double* out) {
  const Link link = WithoutSpread(scale.link);
  const int64_t columns = scale.Columns(outputs);
  if (link == Link::kSoftmax) {
    WithWidestVectors<512>([&] {
      for (int64_t tile = 0; tile < DivideUp(rows, 64); ++tile) SoftmaxOfRows<64>{{}, margins, rows, outputs}(tile);
    });
  }
  for (int64_t row = 0; link == Link::kSorted && row < rows; ++row) SortOutputs(margins + row, outputs, rows);
  const ProportionalOdds odds{scale.thresholds.data(), static_cast<int>(columns)};
  for (int k = 0; k < columns; ++k) {
    const double* own = margins + rows * (link == Link::kOrdinal ? 0 : link == Link::kSorted ? scale.RankOf(k) : k);
    for (int64_t row = 0; row < rows; ++row) {
      out[row * columns + k] = link == Link::kLogit     ? Sigmoid(own[row])
                               : link == Link::kLog     ? Exp(own[row])
                               : link == Link::kOrdinal ? odds.Probability(k, own[row])
                                                        : own[row];
    }
  }
}

}  // namespace hb
