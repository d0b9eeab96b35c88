#include "model/margins.h"

#include "runtime/for_each.h"

namespace hb {
namespace {

constexpr int64_t kGrain = 1 << 15;

// These are functors, because the host calls nvcc's lambdas through a function pointer.
struct AddBaseline {
  double baseline;
  bool has_offsets;
  double* margins;

  HB_INLINE void operator()(int64_t row) const { margins[row] = baseline + (has_offsets ? margins[row] : 0); }
};

struct TakeMean {
  const double* margins;
  int32_t bags;
  int64_t size;
  double* mean;

  HB_INLINE void operator()(int64_t i) const { mean[i] = MeanOfBags(margins + i, bags, size); }
};

}  // namespace

Buffer<double> BaselineMargins(const Context& context, const std::vector<double>& baseline, int32_t bags, int64_t rows,
                               const double* offsets) {
  const auto outputs = static_cast<int64_t>(baseline.size());
  Buffer<double> margins(context, rows * outputs, Place::kDeviceIfRoom);
  const int64_t of_bag = margins.size() / bags;
  for (int32_t bag = 0; offsets != nullptr && bag < bags; ++bag)
    UploadBytes(context, margins.data() + bag * of_bag, offsets, of_bag * sizeof(double));
  for (int64_t output = 0; output < outputs; ++output)
    ForEach(context, rows, AddBaseline{baseline[output], offsets != nullptr, margins.data() + output * rows}, kGrain);
  return margins;
}

void AverageBags(const Context& context, const double* margins, int32_t bags, int64_t size, double* mean) {
  if (bags > 1 || mean != margins) ForEach(context, size, TakeMean{margins, bags, size, mean}, kGrain);
}

}  // namespace hb
