// A copy on the host of some of a source's columns, whatever their form.
#pragma once

#include "data/source.h"
#include "runtime/context.h"

namespace hb {

// Writes the columns one after another, with `missing` for every missing value.
void ReadColumns(const Context& context, const Source& source, const std::vector<int32_t>& columns, double missing,
                 double* out);

}  // namespace hb
