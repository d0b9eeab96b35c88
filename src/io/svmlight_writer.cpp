#include "io/svmlight_writer.h"

#include "data/csr.h"
#include "io/decimal.h"

namespace hb {
namespace {

// R's NA is a NaN with its own sign and payload, and would print as -nan on some systems.
void AppendValue(double value, std::string* text) { AppendDecimal(IsMissing(value) ? kMissing : value, text); }

void AppendLine(const CsrBlock& block, int64_t row, const SvmlightFields& fields, std::string* text) {
  const int64_t line = block.first_row + row;
  AppendValue(fields.labels[line], text);
  if (!fields.queries.empty()) text->append(" qid:").append(fields.queries[line]);
  const auto append_entry = [&](int32_t column, double value) {
    const bool shows_extent = line == 0 && (fields.indices[column] == 0 || column + 1 == block.columns);
    if (value == 0 && !shows_extent) return;
    text->push_back(' ');
    text->append(std::to_string(fields.indices[column]));
    text->push_back(':');
    AppendValue(value, text);
  };
  const CsrView view = block.View();
  if (view.IsFull() || line == 0) {
    for (int32_t column = 0; column < block.columns; ++column) append_entry(column, view.At(row, column));
  } else {
    for (int64_t i = view.offsets[row]; i < view.offsets[row + 1]; ++i) append_entry(view.indices[i], view.values[i]);
  }
  if (!fields.comments.empty() && !fields.comments[line].empty()) text->append(" # ").append(fields.comments[line]);
  text->push_back('\n');
}

}  // namespace

void WriteSvmlight(int threads, const Source& source, const SvmlightFields& fields,
                   const std::function<void(std::string_view)>& write) {
  ForEachBlock({Context::kCpu, threads}, source, 0, source.rows, 0, [&](const CsrBlock& block) {
    std::vector<std::string> pieces(threads);
    RunTasks(threads, threads, [&](int64_t piece, int /*worker*/) {
      std::string text;
      for (int64_t row = block.rows * piece / threads; row < block.rows * (piece + 1) / threads; ++row)
        AppendLine(block, row, fields, &text);
      pieces[piece] = std::move(text);
    });
    for (const std::string& piece : pieces) write(piece);
  });
}

}  // namespace hb
