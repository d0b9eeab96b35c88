#include "objective/bags.h"

#include "model/margins.h"
#include "runtime/collective.h"
#include "runtime/for_each.h"
#include "runtime/random.h"

namespace hb {
namespace {

// The units are dealt into so many parts at random, and each bag leaves out another part. Then they are dealt again.
// An objective that wants every row to be out of some bag gets fewer parts if it has fewer bags.
constexpr int32_t kParts = 10;

struct Deal {
  RandomStream random;
  const int32_t* units;
  int64_t first_row;
  int32_t parts;

  HB_INLINE int64_t PartOf(int64_t row) const {
    return static_cast<int64_t>(random.Bits(units == nullptr ? first_row + row : units[row]) % parts);
  }
};

// A functor, because the host calls nvcc's lambdas through a function pointer.
struct LeaveOut {
  Deal deal;
  int64_t rows;
  int32_t outputs;
  int32_t bags;  // Of those that share this deal.
  Gradient* gradients;

  HB_INLINE void operator()(int64_t row) const {
    const int64_t bag = deal.PartOf(row);
    for (int32_t k = 0; bag < bags && k < outputs; ++k) gradients[(bag * outputs + k) * rows + row] = {0, 0};
  }
};

class Bagged final : public Objective {
 public:
  Bagged(const Context& context, const std::string& name, const Targets& targets, const ObjectiveOptions& options,
         int32_t bags, const int32_t* units)
      : context_(context),
        bags_(bags),
        outputs_(options.outputs),
        rows_(targets.View().rows),
        first_row_(RowsBefore(context, rows_)),
        seed_(options.seed),
        units_(context, units, rows_) {
    do {
      copies_.push_back(MakeObjective(context, name, targets, options));
    } while (First().KeepsGradients() && copies_.size() < static_cast<size_t>(bags));
  }

  std::vector<double> Baseline() override {
    const std::vector<double> own = First().Baseline();
    std::vector<double> all;
    for (int32_t bag = 0; bag < bags_; ++bag) all.insert(all.end(), own.begin(), own.end());
    return all;
  }

  void StartRound(int32_t round) const override {
    for (const auto& copy : copies_) copy->StartRound(round);
  }

  void Gradients(const double* margins, Gradient* gradients) const override {
    for (int32_t bag = 0; bag < bags_; ++bag)
      copies_[bag % copies_.size()]->Gradients(margins + bag * BagSize(), gradients + bag * BagSize());
    for (int32_t first = 0; first < bags_; first += kParts) {
      ForEach(context_, rows_,
              LeaveOut{DealFrom(first), rows_, outputs_, bags_ - first, gradients + first * BagSize()});
    }
  }

  void BeforeRound(const double* margins) override {
    if (First().WantsOutOfBag()) return First().BeforeRound(OutOfBag(margins).data());
    for (size_t bag = 0; bag < copies_.size(); ++bag) copies_[bag]->BeforeRound(margins + bag * BagSize());
  }

  void AfterRound(const double* margins) override {
    if (First().WantsOutOfBag()) return First().AfterRound(OutOfBag(margins).data());
    if (Parameters().empty()) return;
    const Buffer<double> mean(context_, BagSize(), Place::kDeviceIfRoom);
    AverageBags(context_, margins, bags_, BagSize(), mean.data());
    First().AfterRound(mean.data());
  }

  std::unique_ptr<LeafFitter> MakeLeafFitter(int64_t rows, int64_t nodes) const override {
    return First().MakeLeafFitter(rows, nodes);
  }

  bool FollowsTrees() const override { return First().FollowsTrees(); }
  SplitTally* WantedSplitTally() const override { return First().WantedSplitTally(); }
  double StepLimit() const override { return First().StepLimit(); }
  std::vector<double> Parameters() const override { return First().Parameters(); }
  std::vector<double> State() const override { return First().State(); }

  // Each row's margins in the first bag that leaves it out.
  Buffer<double> OutOfBag(const double* margins) const {
    Buffer<double> own(context_, BagSize(), Place::kDeviceIfRoom);
    double* to = own.data();
    const Deal deal = DealFrom(0);
    const int64_t rows = rows_;
    const int64_t size = BagSize();
    ForEach(context_, size, [=] HB_HOST_DEVICE(int64_t i) { to[i] = margins[deal.PartOf(i % rows) * size + i]; });
    return own;
  }

 private:
  Deal DealFrom(int32_t first_bag) const {
    return {RandomStream(seed_, Purpose::kBag, 0, first_bag), units_.data(), first_row_,
            First().WantsOutOfBag() ? Min(bags_, +kParts) : kParts};
  }

  Objective& First() const { return *copies_[0]; }
  int64_t BagSize() const { return rows_ * outputs_; }

  Context context_;
  int32_t bags_;
  int32_t outputs_;
  int64_t rows_;
  int64_t first_row_;
  uint64_t seed_;
  Mirror<int32_t> units_;
  std::vector<std::unique_ptr<Objective>> copies_;  // One serves all the bags if it can.
};

}  // namespace

std::unique_ptr<Objective> MakeBagged(const Context& context, const std::string& name, const Targets& targets,
                                      const ObjectiveOptions& options, int32_t bags, const int32_t* units) {
  if (bags == 1) return MakeObjective(context, name, targets, options);
  return std::make_unique<Bagged>(context, name, targets, options, bags, units);
}

}  // namespace hb
