// Adding derived predictors to a source, after its own columns.
#pragma once

#include "data/derivation.h"
#include "data/source.h"
#include "runtime/context.h"

namespace hb {

// Its arrays are on the host.
struct DerivedColumn {
  Derivation derivation{};
  // If not null, each row's value. A training row's statistics leave its own response out, so no formula gives them.
  const double* values = nullptr;
};

Operation ParseOperation(const std::string& name);

// Throws unless the derivation has the inputs and constants that its operation needs, among so many `columns`.
void CheckDerivation(const Derivation& derivation, int32_t columns);

// Computes the columns on the device. They are all numeric.
void AddDerivedColumns(const Context& context, const std::vector<DerivedColumn>& columns, Source* source);

}  // namespace hb
