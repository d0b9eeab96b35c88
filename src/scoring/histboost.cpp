#include "scoring/histboost.h"

#include <cstdio>

#include "runtime/error.h"
#include "scoring/scorer.h"

struct histboost_model : hb::LoadedModel {
  using LoadedModel::LoadedModel;
};

struct histboost_scorer {
  const histboost_model& model;
  hb::Scorer scorer;
};

namespace {

thread_local char last_error[512];

// Gives run(), or `failed` if that throws.
template <class Result, class Run>
Result Guarded(Result failed, Run run) noexcept {
  try {
    return run();
  } catch (const std::exception& error) {
    snprintf(last_error, sizeof(last_error), "%s", error.what());
    return failed;
  }
}

template <class... Pointers>
void RequirePointers(Pointers... pointers) {
  for (const bool is_null : {(pointers == nullptr)...}) {
    if (is_null) hb::Fail("An argument is a null pointer.");
  }
}

template <class T>
const T* ItemAt(const std::vector<T>* items, int32_t index) {
  return items != nullptr && static_cast<size_t>(index) < items->size() ? &(*items)[index] : nullptr;
}

const hb::InputColumn* ColumnAt(const histboost_model* model, int32_t column) {
  return ItemAt(model == nullptr ? nullptr : &model->steps.Columns(), column);
}

const char* FieldOfColumn(const histboost_model* model, int32_t column, std::string hb::InputColumn::*field) {
  const hb::InputColumn* found = ColumnAt(model, column);
  return found == nullptr ? nullptr : (found->*field).c_str();
}

const std::vector<std::string>* LabelsOf(const histboost_model* model, int32_t column) {
  const hb::InputColumn* found = ColumnAt(model, column);
  return found == nullptr ? nullptr : &found->labels;
}

const std::vector<std::string>* OutputsOf(const histboost_model* model, int scale) {
  if (model == nullptr || scale < HISTBOOST_RESPONSE || scale > HISTBOOST_PARAMETERS) return nullptr;
  if (scale == HISTBOOST_PARAMETERS) return &model->parameter_names;
  return scale == HISTBOOST_LINK ? &model->link_names : &model->response_names;
}

int32_t CountOf(const std::vector<std::string>* texts) {
  return texts == nullptr ? 0 : static_cast<int32_t>(texts->size());
}

const char* TextAt(const std::vector<std::string>* texts, int32_t index) {
  const std::string* found = ItemAt(texts, index);
  return found == nullptr ? nullptr : found->c_str();
}

// `arrays` are those that fill() reads.
template <class Fill, class... Arrays>
int ScoreRows(histboost_scorer* scorer, int64_t rows, double* out, Fill fill, Arrays... arrays) {
  return Guarded(-1, [&] {
    RequirePointers(scorer);
    if (rows < 0) hb::Fail("The number of rows is negative.");
    if (rows > 0) RequirePointers(out, arrays...);
    scorer->scorer.Score(rows, fill, out);
    return 0;
  });
}

// read(column, at) gives the value at that place of the caller's arrays.
template <class Read, class... Arrays>
int ScoreFullRows(histboost_scorer* scorer, int64_t rows, int32_t columns, double* out, Read read, Arrays... arrays) {
  const auto fill = [&](int64_t first, int64_t count, double* slots) {
    const hb::Steps& steps = scorer->model.steps;
    if (static_cast<size_t>(columns) != steps.Columns().size())
      hb::Fail("The model has ", steps.Columns().size(), " columns, and the rows have ", columns, ".");
    for (const int32_t j : steps.UsedColumns()) {
      const hb::InputColumn& column = steps.Columns()[j];
      double* to = slots + column.slot * count;
      for (int64_t row = 0; row < count; ++row) to[row] = read(column, (first + row) * columns + j);
    }
  };
  return ScoreRows(scorer, rows, out, fill, arrays...);
}

}  // namespace

const char* histboost_error() { return last_error; }

histboost_model* histboost_load(const char* path) {
  return Guarded<histboost_model*>(nullptr, [&] {
    RequirePointers(path);
    return new histboost_model(hb::ReadDocumentFile(path));
  });
}

histboost_model* histboost_load_bytes(const void* bytes, size_t size) {
  return Guarded<histboost_model*>(nullptr, [&] {
    RequirePointers(bytes);
    return new histboost_model(hb::ReadDocument({static_cast<const char*>(bytes), size}));
  });
}

void histboost_free(histboost_model* model) { delete model; }

int32_t histboost_column_count(const histboost_model* model) {
  return model == nullptr ? 0 : static_cast<int32_t>(model->steps.Columns().size());
}

const char* histboost_column_name(const histboost_model* model, int32_t column) {
  return FieldOfColumn(model, column, &hb::InputColumn::name);
}

const char* histboost_column_kind(const histboost_model* model, int32_t column) {
  return FieldOfColumn(model, column, &hb::InputColumn::kind);
}

const char* histboost_column_unit(const histboost_model* model, int32_t column) {
  return FieldOfColumn(model, column, &hb::InputColumn::unit);
}

int32_t histboost_label_count(const histboost_model* model, int32_t column) { return CountOf(LabelsOf(model, column)); }

const char* histboost_label(const histboost_model* model, int32_t column, int32_t code) {
  return TextAt(LabelsOf(model, column), code);
}

double histboost_label_code(const histboost_model* model, int32_t column, const char* label) {
  const hb::InputColumn* found = ColumnAt(model, column);
  return found == nullptr ? -1 : found->CodeOf(label);
}

int32_t histboost_output_count(const histboost_model* model, int scale) { return CountOf(OutputsOf(model, scale)); }

const char* histboost_output_name(const histboost_model* model, int scale, int32_t output) {
  return TextAt(OutputsOf(model, scale), output);
}

histboost_scorer* histboost_scorer_new(const histboost_model* model, int scale) {
  return histboost_scorer_new_at(model, scale, nullptr, 0);
}

histboost_scorer* histboost_scorer_new_at(const histboost_model* model, int scale, const double* at, int32_t count) {
  return Guarded<histboost_scorer*>(nullptr, [&] {
    RequirePointers(model);
    if (scale < HISTBOOST_RESPONSE || scale > HISTBOOST_INCIDENCE) hb::Fail("The scale must be one of histboost.h's.");
    if (count < 0 || (count > 0) != (scale > HISTBOOST_PARAMETERS))
      hb::Fail("Quantiles, survival and incidence need probabilities or times, and the other scales take none.");
    if (count > 0) RequirePointers(at);
    if (scale < HISTBOOST_PARAMETERS) return new histboost_scorer{*model, {*model, scale == HISTBOOST_LINK, {}}};
    const auto quantity = static_cast<hb::Quantity>(scale - HISTBOOST_PARAMETERS);
    return new histboost_scorer{*model, {*model, true, hb::Forecast(model->distribution, quantity, {at, at + count})}};
  });
}

int64_t histboost_scorer_outputs(const histboost_scorer* scorer) {
  return scorer == nullptr ? 0 : scorer->scorer.Width();
}

void histboost_scorer_free(histboost_scorer* scorer) { delete scorer; }

int histboost_score_dense(histboost_scorer* scorer, const double* values, int64_t rows, int32_t columns, double* out) {
  const auto read = [&](const hb::InputColumn& /*column*/, int64_t at) { return values[at]; };
  return ScoreFullRows(scorer, rows, columns, out, read, values);
}

int histboost_score_labelled(histboost_scorer* scorer, const double* values, const char* const* labels, int64_t rows,
                             int32_t columns, double* out) {
  const auto read = [&](const hb::InputColumn& column, int64_t at) {
    return column.kind == std::string_view("label") ? column.CodeOf(labels[at]) : values[at];
  };
  return ScoreFullRows(scorer, rows, columns, out, read, values, labels);
}

int histboost_score_sparse(histboost_scorer* scorer, const int64_t* starts, const int32_t* indices,
                           const double* values, int64_t rows, double* out) {
  const auto fill = [&](int64_t first, int64_t count, double* slots) {
    const hb::Steps& steps = scorer->model.steps;
    std::fill_n(slots, steps.Slots() * count, scorer->model.unstored);
    for (int64_t row = 0; row < count; ++row) {
      const int64_t begin = starts[first + row];
      const int64_t end = starts[first + row + 1];
      if (begin < 0 || end < begin) hb::Fail("The starts of the rows must rise from 0.");
      if (end > begin) RequirePointers(indices, values);
      for (int64_t at = begin; at < end; ++at) {
        const hb::InputColumn* column = ColumnAt(&scorer->model, indices[at]);
        if (column == nullptr)
          hb::Fail("Row ", first + row, " has the column ", indices[at], ", which the model lacks.");
        if (column->slot >= 0) slots[column->slot * count + row] = values[at];
      }
    }
  };
  return ScoreRows(scorer, rows, out, fill, starts);
}
