// The steps that turn a row's columns into a forest's features and offsets. docs/model-file.md defines them.
#pragma once

#include <array>
#include <unordered_map>

#include "io/document.h"

namespace hb {

struct InputColumn {
  std::string name;
  std::string kind;
  std::string unit;
  std::vector<std::string> labels;  // All that the model knows. A label's code is its place here.
  std::unordered_map<std::string_view, int32_t> codes;
  int32_t slot = -1;  // The step that reads it, if any does.

  // NaN for a null label, and -1 for one that the model does not know.
  double CodeOf(const char* label) const;
};

// Each step fills a slot, which has a value for each row of a tile. The slots lie one after another.
class Steps {
 public:
  Steps(const Value& columns, const Value& steps);
  Steps(const Steps&) = delete;
  Steps& operator=(const Steps&) = delete;
  ~Steps() = default;

  const std::vector<InputColumn>& Columns() const { return columns_; }
  const std::vector<int32_t>& UsedColumns() const { return used_columns_; }
  int32_t Slots() const { return slots_; }

  // Fills the other slots once the columns' are filled.
  void Run(double* slots, int64_t rows) const;

  struct Step {
    using Inputs = std::array<const double*, 3>;
    void (*run)(const std::vector<double>& constants, const Inputs& inputs, int64_t rows, double* out) = nullptr;
    int32_t slot = 0;
    std::array<int32_t, 3> inputs{};
    std::vector<double> constants;
  };

 private:
  void ReadColumnStep(const Value& step, std::vector<int32_t>* column_of_slot);
  void ReadStep(const std::string& operation, const Value& step);

  std::vector<InputColumn> columns_;
  std::vector<int32_t> used_columns_;
  std::vector<Step> steps_;
  int32_t slots_ = 0;
};

}  // namespace hb
