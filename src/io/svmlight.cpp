#include "io/svmlight.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "runtime/error.h"
#include "runtime/portable.h"

namespace hb {
namespace {

bool IsBlank(char c) { return c == ' ' || c == '\t'; }

std::string_view Trim(std::string_view text) {
  while (!text.empty() && IsBlank(text.front())) text.remove_prefix(1);
  while (!text.empty() && IsBlank(text.back())) text.remove_suffix(1);
  return text;
}

std::string_view TakeToken(std::string_view* text) {
  *text = Trim(*text);
  const std::string_view token = text->substr(0, std::find_if(text->begin(), text->end(), IsBlank) - text->begin());
  text->remove_prefix(token.size());
  return token;
}

// Short, and printable in any encoding.
std::string Quoted(std::string_view token) {
  std::string shown(token.substr(0, 40));
  std::replace_if(
      shown.begin(), shown.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
  return "'" + shown + (token.size() > 40 ? "...'" : "'");
}

}  // namespace

void SvmlightParser::Feed(std::string_view text) {
  while (!text.empty()) {
    if (std::exchange(after_carriage_return_, false) && text.front() == '\n') text.remove_prefix(1);
    const size_t end =
        std::find_if(text.begin(), text.end(), [](char c) { return c == '\n' || c == '\r'; }) - text.begin();
    unfinished_.append(text.substr(0, end));
    if (end == text.size()) return;
    ParseLine(unfinished_);
    unfinished_.clear();
    after_carriage_return_ = text[end] == '\r';
    text.remove_prefix(end + 1);
  }
}

SvmlightRows SvmlightParser::Finish() {
  ParseLine(unfinished_);
  if (!rows_.comments.empty()) rows_.comments.resize(rows_.labels.size());
  return std::move(rows_);
}

void SvmlightParser::ParseLine(std::string_view line) {
  ++line_number_;
  if (line.substr(0, 3) == "\xef\xbb\xbf") line.remove_prefix(3);
  if (line.find('\0') != std::string_view::npos) {
    Fail("Line ", line_number_, " holds a zero byte, so this is not plain text. If it is UTF-16, save it as UTF-8.");
  }
  const size_t hash = Min(line.find('#'), line.size());
  const std::string_view comment = Trim(line.substr(Min(hash + 1, line.size())));
  line = Trim(line.substr(0, hash));
  if (line.empty()) return;

  const size_t row = rows_.labels.size();
  rows_.labels.push_back(ParseNumber(TakeToken(&line), "label"));
  if (!comment.empty()) {
    rows_.comments.resize(row);
    rows_.comments.emplace_back(comment);
  }
  const size_t queries_before = rows_.queries.size();
  entries_.clear();
  for (std::string_view token = TakeToken(&line); !token.empty(); token = TakeToken(&line)) ParseEntry(token);
  const size_t qids = rows_.queries.size() - queries_before;
  if (qids > 1 || (!rows_.queries.empty() && rows_.queries.size() != row + 1)) {
    Fail("Line ", line_number_, " has ", qids, " qid fields. Give every row one, or none.");
  }
  StoreEntries();
}

void SvmlightParser::ParseEntry(std::string_view token) {
  const size_t colon = token.find(':');
  if (colon == std::string_view::npos || colon + 1 == token.size()) {
    Fail("Line ", line_number_, " has ", Quoted(token), " where index:value should be.");
  }
  if (token.substr(0, colon) == "qid") {
    rows_.queries.emplace_back(token.substr(colon + 1));
    return;
  }
  int32_t index = -1;
  if (std::from_chars(token.data(), token.data() + colon, index).ptr != token.data() + colon || index < 0 ||
      index > kLargestIndex) {
    Fail("Line ", line_number_, " has the index ", Quoted(token.substr(0, colon)),
         ", which must be a whole number from 0 to ", kLargestIndex, ".");
  }
  entries_.emplace_back(index, ParseNumber(token.substr(colon + 1), "value"));
}

void SvmlightParser::StoreEntries() {
  const auto by_index = [](const auto& a, const auto& b) { return a.first < b.first; };
  if (!std::is_sorted(entries_.begin(), entries_.end(), by_index))
    std::sort(entries_.begin(), entries_.end(), by_index);
  int32_t previous = -1;
  for (const auto& [index, value] : entries_) {
    if (index == previous) Fail("Line ", line_number_, " gives the index ", index, " twice. Keep one of its values.");
    previous = index;
    rows_.has_index_zero = rows_.has_index_zero || index == 0;
    if (value == 0) continue;
    rows_.indices.push_back(index);
    rows_.values.push_back(value);
  }
  rows_.largest_index = Max(rows_.largest_index, previous);
  rows_.offsets.push_back(static_cast<int64_t>(rows_.indices.size()));
}

double SvmlightParser::ParseNumber(std::string_view text, const char* what) const {
  const bool has_plus = text.size() > 1 && text[0] == '+' && text[1] != '-';
  double number = 0;
  const auto [end, status] = std::from_chars(text.data() + (has_plus ? 1 : 0), text.data() + text.size(), number);
  if (status == std::errc() && end == text.data() + text.size()) return number;
  if (text == "NULL" || text == "null" || text == "NA") return kMissing;
  Fail("Line ", line_number_, " has the ", what, " ", Quoted(text),
       ", which is not a number in the range of doubles. Write decimals with a point, and missing values as NULL.");
}

}  // namespace hb
