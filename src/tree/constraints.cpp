#include "tree/constraints.h"

#include "runtime/error.h"

namespace hb {

DeviceConstraints::DeviceConstraints(const Context& context, const Constraints& constraints, int32_t features)
    : group_words_(static_cast<int32_t>(DivideUp(static_cast<int64_t>(constraints.interactions.size()), 64))),
      monotone_(context, constraints.monotone) {
  if (monotone_.size() != 0 && monotone_.size() != features) Fail("`monotone` must have a value for each feature.");
  std::vector<uint64_t> groups(int64_t{features} * group_words_);
  for (size_t group = 0; group < constraints.interactions.size(); ++group) {
    for (const int32_t feature : constraints.interactions[group]) {
      if (feature < 0 || feature >= features) Fail("`interactions` names a feature that does not exist.");
      groups[int64_t{feature} * group_words_ + group / 64] |= uint64_t{1} << (group % 64);
    }
  }
  groups_ = {context, groups};
}

}  // namespace hb
