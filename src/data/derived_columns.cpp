#include "data/derived_columns.h"

#include <map>
#include <numeric>

#include "data/csr.h"
#include "runtime/collective.h"
#include "runtime/error.h"
#include "runtime/for_each.h"

namespace hb {
namespace {

// A functor, because the host calls nvcc's lambdas through a function pointer.
struct Derive {
  Derivation derivation;
  CsrView block;
  double* out;

  HB_INLINE void operator()(int64_t row) const {
    out[row] = derivation.Of([&](int32_t column) { return block.At(row, column); });
  }
};

// A derivation on the device, which reads a source of only the `used` columns.
struct DeviceDerivation {
  DeviceDerivation(const Context& context, const Derivation& on_host, const std::vector<int32_t>& used)
      : constants(context, on_host.constants, on_host.n_constants), derivation(on_host) {
    std::vector<int32_t> places(on_host.n_inputs);
    for (size_t k = 0; k < places.size(); ++k)
      places[k] = static_cast<int32_t>(std::lower_bound(used.begin(), used.end(), on_host.inputs[k]) - used.begin());
    inputs = {context, places};
    derivation.inputs = inputs.data();
    derivation.constants = constants.data();
  }

  Buffer<int32_t> inputs;
  Mirror<double> constants;
  Derivation derivation;
};

std::vector<int32_t> InputsOf(const std::vector<DerivedColumn>& columns) {
  std::vector<int32_t> used;
  for (const DerivedColumn& column : columns)
    used.insert(used.end(), column.derivation.inputs, column.derivation.inputs + column.derivation.n_inputs);
  std::sort(used.begin(), used.end());
  used.erase(std::unique(used.begin(), used.end()), used.end());
  return used;
}

// Writes the columns to the host, `stride` apart.
void Compute(const Context& context, const std::vector<DerivedColumn>& columns, const Source& source, int64_t stride,
             double* out) {
  const std::vector<int32_t> used = InputsOf(columns);
  std::vector<DeviceDerivation> on_device;
  on_device.reserve(columns.size());
  for (const DerivedColumn& column : columns) on_device.emplace_back(context, column.derivation, used);
  ForEachBlock(context, source.Pick(used), 0, source.rows, 0, [&](const CsrBlock& block) {
    const Buffer<double> values(context, block.rows);
    for (size_t j = 0; j < columns.size(); ++j) {
      double* to = out + j * stride + block.first_row;
      if (columns[j].values != nullptr) {
        std::copy_n(columns[j].values + block.first_row, block.rows, to);
      } else {
        ForEach(context, block.rows, Derive{on_device[j].derivation, block.View(), values.data()});
        values.DownloadTo(to);
      }
    }
  });
}

// Moves each value to the place of its row among all the rows, as the source's other columns have it.
void SpreadToKeptRows(const Source& source, double* values) {
  for (int64_t row = source.rows - 1; row >= 0; --row) values[source.kept[row]] = values[row];
}

template <class T>
T* Own(Buffer<T> buffer, Source* source) {
  T* data = buffer.data();
  source->owned.push_back(std::make_shared<const Buffer<T>>(std::move(buffer)));
  return data;
}

}  // namespace

Operation ParseOperation(const std::string& name) {
  static const std::map<std::string, Operation> operations = {{"sum", Operation::kSum},
                                                              {"difference", Operation::kDifference},
                                                              {"product", Operation::kProduct},
                                                              {"ratio", Operation::kRatio},
                                                              {"projection", Operation::kProjection},
                                                              {"lookup", Operation::kLookup},
                                                              {"month", Operation::kMonth},
                                                              {"day_of_month", Operation::kDayOfMonth},
                                                              {"day_of_year", Operation::kDayOfYear},
                                                              {"weekday", Operation::kWeekday},
                                                              {"hour", Operation::kHour}};
  const auto found = operations.find(name);
  if (found == operations.end()) Fail("The model is damaged: a derived predictor has an unknown operation.");
  return found->second;
}

void CheckDerivation(const Derivation& derivation, int32_t columns) {
  const int64_t inputs = derivation.n_inputs;
  const int64_t constants = derivation.n_constants;
  bool fits = inputs == 1 && constants == 1;
  if (derivation.operation <= Operation::kRatio) fits = inputs == 2 && constants == 0;
  if (derivation.operation == Operation::kProjection) fits = inputs > 0 && constants == 3 * inputs;
  if (derivation.operation == Operation::kLookup) fits = (inputs == 1 || inputs == 2) && constants % 2 == 0;
  const auto is_column = [&](int32_t input) { return input >= 0 && input < columns; };
  if (!fits || !std::all_of(derivation.inputs, derivation.inputs + inputs, is_column))
    Fail("The model is damaged: a derived predictor has the wrong inputs or constants.");
}

void AddDerivedColumns(const Context& context, const std::vector<DerivedColumn>& columns, Source* source) {
  if (columns.empty()) return;
  const Context host = OnHost(context);
  const auto count = static_cast<int64_t>(columns.size());
  const int64_t stride =
      source->kept == nullptr || source->rows == 0 ? source->rows : source->kept[source->rows - 1] + 1;
  RequireMemory(host, 8.0 * static_cast<double>(stride * count), "the derived predictors");
  Buffer<double> computed(host, stride * count);
  Compute(context, columns, *source, stride, computed.data());
  for (int64_t j = 0; j < count && source->kept != nullptr; ++j)
    SpreadToKeptRows(*source, computed.data() + j * stride);
  if (source->on_device) computed = Buffer<double>(context, computed.data(), computed.size());
  const double* values = Own(std::move(computed), source);

  if (source->IsSparse()) {
    int32_t* rows = Own(Buffer<int32_t>(host, stride), source);
    std::iota(rows, rows + stride, 0);
    for (int64_t j = 0; j < count; ++j) source->sparse.push_back({rows, values + j * stride, stride});
  } else {
    for (int64_t j = 0; j < count; ++j) source->dense.push_back({values + j * stride});
  }
  if (!source->chunks.empty()) source->chunks.resize(source->Columns());
  if (!source->levels.empty()) source->levels.resize(source->Columns(), Source::kNumeric);
}

}  // namespace hb
