#include "tree/gradient_sketch.h"

#include "runtime/collective.h"
#include "runtime/tally.h"

namespace hb {
namespace {

// Their mean square is 1. Under monotone constraints none is negative, so the sketch must rise where the outputs must.
void DrawWeights(const Context& context, const Growth& growth, const int32_t* round, int32_t width, float* weights) {
  ForEach(context, growth.trees, [=] HB_HOST_DEVICE(int64_t tree) {
    const RandomStream random(growth.plans[tree].seed, Purpose::kSketch, *round, growth.plans[tree].output);
    const double centre = growth.constraints.monotone == nullptr ? 0.5 : 0;
    double squares = 0;
    for (int32_t k = 0; k < width; ++k) squares += (random.Uniform(k) - centre) * (random.Uniform(k) - centre);
    const double size = std::sqrt(squares / width);
    for (int32_t k = 0; k < width; ++k)
      weights[tree * width + k] = static_cast<float>((random.Uniform(k) - centre) / size);
  });
}

// A CPU thread takes a tile's rows through one output after another, so that it can vectorise over the rows.
struct ProjectTile : Vectorised {
  int64_t rows;
  int32_t width;
  const Gradient* outputs;
  const float* weights;
  Gradient* sketch;

  HB_INLINE void operator()(const Block& team, int64_t item) const {
    constexpr int kRows = Block::kWidth / Block::kMembers;
    const int64_t tiles = DivideUp(rows, Block::kWidth);
    const int64_t tree = item / tiles;
    const int64_t first = item % tiles * Block::kWidth + team.Rank();
    const auto count = static_cast<int>(Min(int64_t{kRows}, rows - first));
    Gradient sums[kRows] = {};
    for (int64_t column = tree * width; column < (tree + 1) * width; ++column) {
      const float weight = weights[column];
      const Gradient* own = outputs + column * rows;
      for (int i = 0; i < count; ++i)
        sums[i] = {sums[i].first + weight * own[first + i].first, sums[i].second + own[first + i].second};
    }
    for (int i = 0; i < count; ++i)
      sketch[tree * rows + first + i] = {sums[i].first, sums[i].second / static_cast<float>(width)};
  }
};

// Sampling by gradient has weighted the sketch's rows. The ratio of its hessian to the outputs' mean recovers that.
void WeighLikeSketch(const Context& context, const Growth& growth, int32_t width, Gradient* outputs) {
  ForEach(context, growth.trees * growth.rows, [=] HB_HOST_DEVICE(int64_t item) {
    const int64_t tree = item / growth.rows;
    if (!growth.plans[tree].SamplesByGradient()) return;
    Gradient* own = outputs + tree * width * growth.rows + item % growth.rows;
    float hessians = 0;
    for (int32_t k = 0; k < width; ++k) hessians += own[k * growth.rows].second;
    if (hessians == 0) return;
    const float weight = growth.gradients[item].second / (hessians / static_cast<float>(width));
    for (int32_t k = 0; k < width; ++k)
      own[k * growth.rows] = {weight * own[k * growth.rows].first, weight * own[k * growth.rows].second};
  });
}

// The bits of a float without its sign rise with its size.
struct FindLargest : Vectorised {
  static constexpr int64_t kTile = 8192;

  int64_t rows;
  const Gradient* outputs;
  uint64_t* largest;

  HB_INLINE void operator()(const Block& team, int64_t item) const {
    const int64_t tiles = DivideUp(rows, kTile);
    const int64_t column = item / tiles;
    const Gradient* own = outputs + column * rows;
    const int64_t end = Min(rows, (item % tiles + 1) * kTile);
    uint32_t first = 0;
    uint32_t second = 0;
    for (int64_t row = item % tiles * kTile + team.Rank(); row < end; row += team.Size()) {
      first = Max(first, BitCast<uint32_t>(own[row].first) << 1);
      second = Max(second, BitCast<uint32_t>(own[row].second) << 1);
    }
    first = team.Reduce(first, Larger{});
    second = team.Reduce(second, Larger{});
    if (team.Rank() != 0) return;
    AtomicMax(largest + 2 * column, uint64_t{first});
    AtomicMax(largest + 2 * column + 1, uint64_t{second});
  }
};

// The largest scale under which the sum of so many rows fits 62 bits.
HB_INLINE float ScaleFor(uint64_t largest, int64_t rows) {
  const int exponent = 62 - BitWidth(rows) - (static_cast<int>(largest >> 24) - 126);
  return static_cast<float>(PowerOfTwo(Clamp(exponent, -126, 126)));
}

struct TallyInLeaf {
  int64_t rows;
  const uint32_t* tags;
  const Gradient* outputs;  // From the page's first row.
  const Scale* scales;
  const TreeCounters* counters;

  HB_INLINE void operator()(int64_t k, int64_t row, const Tally& tally) const {
    if (counters->overflowed != 0) return;
    const Gradient scaled = scales[k].Apply(outputs[k * rows + row]);
    // A mask is faster than a branch, since idle rows come at random.
    const int64_t if_active = static_cast<int64_t>(tags[row] & RowTag::kIdle) - 1;
    const int64_t node = RowTag::NodeOf(tags[row]);
    tally.Add(2 * node, static_cast<int64_t>(scaled.first) & if_active);
    tally.Add(2 * node + 1, Max<int64_t>(static_cast<int64_t>(scaled.second), 1) & if_active);
  }
};

}  // namespace

GradientSketch::GradientSketch(const Context& context, const std::vector<TreePlan>& plans, int32_t width, int64_t rows)
    : context_(context),
      width_(width),
      samples_by_gradient_(std::any_of(plans.begin(), plans.end(), std::mem_fn(&TreePlan::SamplesByGradient))) {
  if (!IsNeeded()) return;
  const auto columns = static_cast<int64_t>(plans.size()) * width;
  all_rows_ = TotalAcrossProcesses(context, rows);
  gradients_ = {context, columns * rows, Place::kDeviceIfRoom};
  weights_ = {context, columns};
  largest_ = {context, 2 * columns};
}

void GradientSketch::Project(const Growth& growth, const int32_t* round) const {
  DrawWeights(context_, growth, round, width_, weights_.data());
  ForEachTeam<Block>(context_, DivideUp(growth.rows, Block::kWidth) * growth.trees, {0, nullptr, 2},
                     ProjectTile{{}, growth.rows, width_, gradients_.data(), weights_.data(), growth.gradients});
}

void GradientSketch::SumByNode(const Growth& growth, const std::vector<RowPartition>& partitions, int64_t most_nodes,
                               Sums* sums, Scale* scales) const {
  if (samples_by_gradient_) WeighLikeSketch(context_, growth, width_, gradients_.data());
  const int64_t all_rows = all_rows_;
  uint64_t* largest = largest_.data();
  largest_.Zero();
  ForEachTeam<Block>(context_, DivideUp(growth.rows, FindLargest::kTile) * weights_.size(), {},
                     FindLargest{{}, growth.rows, gradients_.data(), largest});
  MaxAcrossProcesses(context_, largest, largest_.size());
  ForEach(context_, weights_.size(), [=] HB_HOST_DEVICE(int64_t column) {
    scales[column] = {ScaleFor(largest[2 * column], all_rows), ScaleFor(largest[2 * column + 1], all_rows)};
  });

  ZeroBytes(context_, sums, width_ * most_nodes * sizeof(Sums));
  for (const RowPartition& partition : partitions) {
    const PartitionView& view = partition.View();
    for (int64_t tree = 0; tree < growth.trees; ++tree) {
      const Gradient* outputs = gradients_.data() + tree * width_ * growth.rows + view.page.first_row;
      const TallyInLeaf tally{growth.rows, view.tags + tree * view.page.rows, outputs, scales + tree * width_,
                              growth.counters};
      AddTalliesToEach(context_, width_, view.page.rows, &sums->gradient, 2 * most_nodes, tally);
    }
  }
  SumAcrossProcesses(context_, &sums->gradient, 2 * most_nodes * width_);
}

}  // namespace hb
