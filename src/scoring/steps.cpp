#include "scoring/steps.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "runtime/error.h"
#include "runtime/portable.h"

namespace hb {
namespace {

using Constants = std::vector<double>;
using Inputs = Steps::Step::Inputs;

// The mathematical functions are the C library's, as R's are.
double Power(double x, double y) {
  if (y == 2) return x * x;
  return x == -kInfinity && y != std::floor(y) ? kMissing : std::pow(x, y);
}

double Compared(double x, double y, bool holds) { return IsMissing(x) || IsMissing(y) ? kMissing : holds ? 1 : 0; }

// The constants are the rising breaks, then a value for each interval, then the value for missing.
double InInterval(const Constants& constants, double x) {
  const size_t breaks = constants.size() / 2 - 1;
  if (IsMissing(x)) return constants.back();
  return constants[breaks + PartitionPoint(breaks, [&](size_t k) { return constants[k] <= x; })];
}

// The constants are pairs of a rising code and its value, then the value for any other code, then that for missing.
double OfCode(const Constants& constants, double code) {
  const size_t pairs = constants.size() / 2 - 1;
  if (IsMissing(code)) return constants.back();
  const bool is_in_place =
      code >= 0 && code < static_cast<double>(pairs) && constants[2 * static_cast<size_t>(code)] == code;
  const size_t at = is_in_place ? static_cast<size_t>(code)
                                : PartitionPoint(pairs, [&](size_t k) { return constants[2 * k] < code; });
  return at < pairs && constants[2 * at] == code ? constants[2 * at + 1] : constants[2 * pairs];
}

struct StepRule {
  size_t inputs;
  decltype(Steps::Step::run) run;
};

// A rule from a formula of the row's inputs x, y and z, and the constants c.
#define HB_RULE(inputs, formula)                                                                   \
  StepRule {                                                                                       \
    inputs, []([[maybe_unused]] const Constants& c, const Inputs& in, int64_t rows, double* out) { \
      for (int64_t row = 0; row < rows; ++row) {                                                   \
        [[maybe_unused]] const double x = in[0][row], y = in[1][row], z = in[2][row];              \
        out[row] = (formula);                                                                      \
      }                                                                                            \
    }                                                                                              \
  }

const StepRule& RuleNamed(const std::string& operation) {
  static const std::map<std::string, StepRule> rules = {{"constant", HB_RULE(0, c[0])},
                                                        {"add", HB_RULE(2, x + y)},
                                                        {"subtract", HB_RULE(2, x - y)},
                                                        {"multiply", HB_RULE(2, x * y)},
                                                        {"divide", HB_RULE(2, x / y)},
                                                        {"power", HB_RULE(2, Power(x, y))},
                                                        {"less", HB_RULE(2, Compared(x, y, x < y))},
                                                        {"equal", HB_RULE(2, Compared(x, y, x == y))},
                                                        {"is_missing", HB_RULE(1, IsMissing(x) ? 1 : 0)},
                                                        {"choose", HB_RULE(3, IsMissing(x) ? kMissing
                                                                              : x != 0     ? y
                                                                                           : z)},
                                                        {"abs", HB_RULE(1, std::fabs(x))},
                                                        {"floor", HB_RULE(1, std::floor(x))},
                                                        {"sqrt", HB_RULE(1, std::sqrt(x))},
                                                        {"exp", HB_RULE(1, std::exp(x))},
                                                        {"expm1", HB_RULE(1, std::expm1(x))},
                                                        {"log", HB_RULE(1, std::log(x))},
                                                        {"log1p", HB_RULE(1, std::log1p(x))},
                                                        {"log2", HB_RULE(1, std::log2(x))},
                                                        {"log10", HB_RULE(1, std::log10(x))},
                                                        {"sin", HB_RULE(1, std::sin(x))},
                                                        {"cos", HB_RULE(1, std::cos(x))},
                                                        {"intervals", HB_RULE(1, InInterval(c, x))},
                                                        {"match", HB_RULE(1, OfCode(c, x))}};
  const auto found = rules.find(operation);
  if (found == rules.end()) FailDamagedFile("a step has an unknown operation");
  return found->second;
}

#undef HB_RULE

// Turns a value for each of the `labels` into the constants of OfCode(). A label that is new gets the column's next
// code.
Constants ByCode(const std::vector<std::string>& labels, const Constants& values,
                 std::map<std::string, int32_t>* codes) {
  if (values.size() != labels.size() + 2) FailDamagedFile("a step has the wrong constants");
  std::map<int32_t, double> of_code;
  for (size_t k = 0; k < labels.size(); ++k)
    of_code.emplace(codes->emplace(labels[k], static_cast<int32_t>(codes->size())).first->second, values[k]);
  Constants constants;
  for (const auto& [code, value] : of_code) constants.insert(constants.end(), {static_cast<double>(code), value});
  constants.insert(constants.end(), values.end() - 2, values.end());
  return constants;
}

}  // namespace

double InputColumn::CodeOf(const char* label) const {
  if (label == nullptr) return kMissing;
  const auto found = codes.find(label);
  return found == codes.end() ? -1 : found->second;
}

Steps::Steps(const Value& columns, const Value& steps) {
  const std::vector<std::string> names = columns["name"].Strings();
  const std::vector<std::string> kinds = columns["kind"].Strings();
  const std::vector<std::string> units = columns["unit"].Strings();
  if (kinds.size() != names.size() || units.size() != names.size()) FailDamagedFile("its columns' fields disagree");
  for (size_t j = 0; j < names.size(); ++j) columns_.push_back({names[j], kinds[j], units[j], {}, {}});

  std::vector<int32_t> column_of_slot(steps.Items().size(), -1);
  std::map<int32_t, std::map<std::string, int32_t>> codes;
  for (const Value& step : steps.Items()) {
    const std::string operation = step["operation"].String();
    if (operation == "column") {
      ReadColumnStep(step, &column_of_slot);
    } else {
      ReadStep(operation, step);
    }
    if (operation == "match") {
      const int32_t column = column_of_slot[steps_.back().inputs[0]];
      if (column < 0) FailDamagedFile("a step matches what is not a column");
      steps_.back().constants = ByCode(step["labels"].Strings(), steps_.back().constants, &codes[column]);
    }
    ++slots_;
  }
  for (const auto& [j, of_label] : codes) {
    InputColumn& column = columns_[j];
    column.labels.resize(of_label.size());
    for (const auto& [label, code] : of_label) column.codes[column.labels[code] = label] = code;
  }
}

void Steps::ReadColumnStep(const Value& step, std::vector<int32_t>* column_of_slot) {
  const auto column = step["column"].Number<int32_t>();
  if (static_cast<size_t>(column) >= columns_.size() || columns_[column].slot >= 0)
    FailDamagedFile("a step reads the wrong column");
  columns_[column].slot = slots_;
  used_columns_.push_back(column);
  (*column_of_slot)[slots_] = column;
}

void Steps::ReadStep(const std::string& operation, const Value& step) {
  const StepRule& rule = RuleNamed(operation);
  const std::vector<int32_t>& inputs = step["inputs"].Array<int32_t>();
  const auto is_earlier = [&](int32_t slot) { return slot >= 0 && slot < slots_; };
  if (inputs.size() != rule.inputs || !std::all_of(inputs.begin(), inputs.end(), is_earlier))
    FailDamagedFile("a step has the wrong inputs");
  Step read{rule.run, slots_, {}, step["constants"].Array<double>()};
  std::copy(inputs.begin(), inputs.end(), read.inputs.begin());
  const size_t constants = read.constants.size();
  if ((operation == "constant" && constants != 1) ||
      (operation == "intervals" && (constants == 0 || constants % 2 != 0)))
    FailDamagedFile("a step has the wrong constants");
  steps_.push_back(std::move(read));
}

void Steps::Run(double* slots, int64_t rows) const {
  for (const Step& step : steps_) {
    const Inputs inputs{slots + step.inputs[0] * rows, slots + step.inputs[1] * rows, slots + step.inputs[2] * rows};
    step.run(step.constants, inputs, rows, slots + step.slot * rows);
  }
}

}  // namespace hb
