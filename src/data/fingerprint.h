// A hash of data, to tell whether they are the ones that a saved fit saw. It is a sum over the rows, so it does not
// depend on the device, nor on how the rows are stored or divided among processes.
#pragma once

#include "data/ellpack.h"

namespace hb {

// Of the cuts and of every cell's bin.
uint64_t Fingerprint(const BinnedData& data);

}  // namespace hb
