#include <filesystem>
#include <fstream>

#include "convert.h"
#include "io/svmlight_reader.h"
#include "io/svmlight_writer.h"
#include "runtime/error.h"
#include "runtime/system.h"

namespace {

const char* NativePath(SEXP path) { return Rf_translateChar(STRING_ELT(path, 0)); }

// Reusing one buffer avoids the allocation that R would make for each piece.
void FeedFile(const std::string& path, hb::SvmlightReader* reader) {
  std::ifstream file(path, std::ios::binary);
  const hb::Buffer<char> piece({}, 1 << 24);
  while (file.read(piece.data(), piece.size()) || file.gcount() > 0) {
    reader->Feed({piece.data(), static_cast<size_t>(file.gcount())});
  }
  if (!file.eof()) hb::Fail("The file could not be read. Check its permissions.");
}

void FeedPieces(const Rcpp::Function& next_piece, hb::SvmlightReader* reader) {
  for (Rcpp::RawVector piece = next_piece(); piece.size() > 0; piece = next_piece()) {
    reader->Feed({reinterpret_cast<const char*>(piece.begin()), static_cast<size_t>(piece.size())});
  }
}

// Empty text is NA.
Rcpp::CharacterVector FromTexts(const std::vector<std::string_view>& texts) {
  Rcpp::CharacterVector strings(texts.size());
  for (R_xlen_t i = 0; i < strings.size(); ++i) {
    SET_STRING_ELT(strings, i,
                   texts[i].empty() ? NA_STRING : Rf_mkCharLen(texts[i].data(), static_cast<int>(texts[i].size())));
  }
  return strings;
}

std::vector<std::string_view> AsTexts(SEXP strings) {
  std::vector<std::string_view> texts(Rf_xlength(strings));
  for (R_xlen_t i = 0; i < Rf_xlength(strings); ++i) {
    if (STRING_ELT(strings, i) != NA_STRING) texts[i] = CHAR(STRING_ELT(strings, i));
  }
  return texts;
}

}  // namespace

// `input` is the path of an uncompressed file, or a function that returns raw vectors and an empty one at the end.
// [[Rcpp::export(rng = false)]]
Rcpp::List engine_read_svmlight(SEXP input, int least_columns, int threads) {
  const hb::InterruptScope interruptible(hb::r::CheckInterrupt);
  hb::SvmlightReader reader(threads);
  if (TYPEOF(input) == STRSXP) {
    FeedFile(NativePath(input), &reader);
  } else {
    FeedPieces(input, &reader);
  }
  reader.Finish();
  constexpr double kBytesOfNamedColumn = 100;
  hb::RequireMemory(
      {}, 12.0 * static_cast<double>(reader.Entries()) + kBytesOfNamedColumn * hb::Max(reader.Columns(), least_columns),
      "the file's matrix");
  auto offsets = hb::r::Uninitialised<Rcpp::IntegerVector>(reader.Columns() + 1);
  auto rows = hb::r::Uninitialised<Rcpp::IntegerVector>(reader.Entries());
  auto values = hb::r::Uninitialised<Rcpp::NumericVector>(reader.Entries());
  reader.WriteColumns(offsets.begin(), rows.begin(), values.begin());
  std::vector<std::string> query_ids;
  std::vector<int> query_rows;
  for (const hb::QueryRun& run : reader.Queries()) {
    query_ids.push_back(run.id);
    query_rows.push_back(static_cast<int>(run.rows));
  }
  return Rcpp::List::create(Rcpp::_["labels"] = reader.Labels(), Rcpp::_["query_ids"] = query_ids,
                            Rcpp::_["query_rows"] = query_rows, Rcpp::_["comments"] = FromTexts(reader.Comments()),
                            Rcpp::_["offsets"] = offsets, Rcpp::_["rows"] = rows, Rcpp::_["values"] = values,
                            Rcpp::_["first_index"] = reader.FirstIndex());
}

// `write` takes raw bytes.
// [[Rcpp::export(rng = false)]]
void engine_write_svmlight(const Rcpp::List& source, SEXP labels, const std::vector<int>& indices, SEXP queries,
                           SEXP comments, const Rcpp::Function& write, int threads) {
  const hb::InterruptScope interruptible(hb::r::CheckInterrupt);
  const hb::SvmlightFields fields{hb::r::DoublesOrNull(labels), indices, AsTexts(queries), AsTexts(comments)};
  hb::WriteSvmlight(threads, hb::r::AsSource(source, {hb::Context::kCpu, threads}), fields,
                    [&](std::string_view text) { write(Rcpp::RawVector(text.begin(), text.end())); });
}

// R's own functions cannot tell a pipe or a device from a regular file.
// [[Rcpp::export(rng = false)]]
std::string engine_file_kind(SEXP path) {
  using std::filesystem::file_type;
  std::error_code error;
  const file_type type = std::filesystem::status(NativePath(path), error).type();
  if (error) return "absent";
  if (type == file_type::regular) return "regular";
  if (type == file_type::directory) return "folder";
  return type == file_type::fifo ? "pipe" : "other";
}

// [[Rcpp::export(rng = false)]]
bool engine_truncate_file(SEXP path, double size) {
  std::error_code error;
  std::filesystem::resize_file(NativePath(path), static_cast<uintmax_t>(size), error);
  return !error;
}

// [[Rcpp::export(rng = false)]]
bool engine_flush_file(SEXP path) { return hb::os::FlushFile(NativePath(path)); }

// [[Rcpp::export(rng = false)]]
std::string engine_rename_over(SEXP from, SEXP to, bool durable) {
  return hb::os::RenameOver(NativePath(from), NativePath(to), durable);
}
