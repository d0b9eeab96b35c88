#include "io/svmlight_lines.h"

#include <algorithm>
#include <array>

#include "io/decimal.h"
#include "runtime/error.h"
#include "runtime/portable.h"

namespace hb {
namespace {

bool IsBlank(char c) { return c == ' ' || c == '\t'; }
bool IsDigit(char c) { return c >= '0' && c <= '9'; }

std::string_view Trim(std::string_view text) {
  while (!text.empty() && IsBlank(text.front())) text.remove_prefix(1);
  while (!text.empty() && IsBlank(text.back())) text.remove_suffix(1);
  return text;
}

// Quotes a token for a message, truncated and with only printable ASCII.
std::string Quoted(std::string_view token) {
  std::string shown(token.substr(0, 40));
  for (char& c : shown) c = c < ' ' || c > '~' ? '?' : c;
  return "'" + shown + (token.size() > 40 ? "...'" : "'");
}

// Reads one line's fields from left to right.
class Fields {
 public:
  explicit Fields(std::string_view text) : at_(text.data()), end_(at_ + text.size()) {}

  bool HasMore() {
    while (at_ != end_ && IsBlank(*at_)) ++at_;
    return at_ != end_;
  }

  bool TakePrefix(std::string_view prefix) {
    if (std::string_view(at_, end_ - at_).substr(0, prefix.size()) != prefix) return false;
    at_ += prefix.size();
    return true;
  }

  std::string_view TakeToken() {
    const char* begin = at_;
    at_ = std::find_if(at_, end_, IsBlank);
    return {begin, static_cast<size_t>(at_ - begin)};
  }

  // It consumes the colon too.
  int32_t TakeIndex() {
    uint64_t index = 0;
    const char* past = AddDigits(at_, &index);
    if (past == at_ || past - at_ > 18 || index > kLargestSvmlightIndex || end_ - past < 2 || *past != ':' ||
        IsBlank(past[1])) {
      RefuseIndex(TakeToken());
    }
    at_ = past + 1;
    return static_cast<int32_t>(index);
  }

  // Up to 15 digits and a power of ten are both exact, so their quotient is correctly rounded (Clinger, 1990).
  double TakeNumber(const char* what) {
    static constexpr std::array<double, 16> kPowers{1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    const bool negative = *at_ == '-';
    const char* first = at_ + (negative ? 1 : 0);
    uint64_t digits = 0;
    const char* point = AddDigits(first, &digits);
    const char* past = point != end_ && *point == '.' ? AddDigits(point + 1, &digits) : point;
    if (point == first || past - first > 15 || (past != end_ && !IsBlank(*past)))
      return ParseAnyNumber(TakeToken(), what);
    at_ = past;
    const double size = static_cast<double>(static_cast<int64_t>(digits)) / kPowers[Max<int64_t>(past - point - 1, 0)];
    return BitCast<double>(BitCast<uint64_t>(size) | static_cast<uint64_t>(negative) << 63);
  }

 private:
  const char* AddDigits(const char* from, uint64_t* number) const {
    for (; from != end_ && IsDigit(*from); ++from) *number = *number * 10 + (*from - '0');
    return from;
  }

  [[noreturn]] static void RefuseIndex(std::string_view token) {
    const size_t colon = token.find(':');
    if (colon == std::string_view::npos || colon + 1 == token.size())
      Fail("has ", Quoted(token), " where index:value should be.");
    Fail("has the index ", Quoted(token.substr(0, colon)), ", which must be a whole number from 0 to ",
         kLargestSvmlightIndex, ".");
  }

  static double ParseAnyNumber(std::string_view text, const char* what) {
    const bool has_plus = text.size() > 1 && text[0] == '+' && text[1] != '-';
    if (const std::optional<double> number = ParseDecimal(text.substr(has_plus ? 1 : 0))) return *number;
    if (text == "NULL" || text == "null" || text == "NA") return kMissing;
    Fail("has the ", what, " ", Quoted(text),
         ", which is not a number in the range of doubles. Write decimals with a point, and missing values as NULL.");
  }

  const char* at_;
  const char* end_;
};

class LineParser {
 public:
  explicit LineParser(SvmlightLines* rows) : rows_(*rows) {}

  void Parse(std::string_view line) {
    if (line.substr(0, 3) == "\xef\xbb\xbf") line.remove_prefix(3);
    if (line.find('\0') != std::string_view::npos) {
      Fail("holds a zero byte, so this is not plain text. If it is UTF-16, save it as UTF-8.");
    }
    const size_t hash = Min(line.find('#'), line.size());
    Fields fields(line.substr(0, hash));
    if (!fields.HasMore()) return;
    const double label = fields.TakeNumber("label");
    std::string_view query;
    entries_.clear();
    while (fields.HasMore()) {
      if (!fields.TakePrefix("qid:")) {
        const int32_t index = fields.TakeIndex();
        entries_.emplace_back(index, fields.TakeNumber("value"));
        continue;
      }
      if (!query.empty()) Fail("has two qid fields. Keep one.");
      query = fields.TakeToken();
      if (query.empty()) Fail("has 'qid:' where qid:id should be.");
    }
    StoreQuery(query);
    StoreEntries();
    if (const std::string_view comment = Trim(line.substr(Min(hash + 1, line.size()))); !comment.empty()) {
      rows_.comments.resize(rows_.labels.size());
      rows_.comments.emplace_back(comment);
    }
    if (rows_.labels.empty()) rows_.first_row_line = rows_.lines;
    rows_.labels.push_back(label);
  }

 private:
  void StoreQuery(std::string_view query) {
    if (!rows_.labels.empty() && query.empty() != rows_.queries.empty()) Fail(MixedQueriesFault(!query.empty()));
    if (query.empty()) return;
    if (rows_.queries.empty() || rows_.queries.back().id != query) rows_.queries.push_back({std::string(query), 0});
    ++rows_.queries.back().rows;
  }

  void StoreEntries() {
    const auto by_index = [](const auto& a, const auto& b) { return a.first < b.first; };
    if (!std::is_sorted(entries_.begin(), entries_.end(), by_index))
      std::sort(entries_.begin(), entries_.end(), by_index);
    int32_t previous = -1;
    for (const auto& [index, value] : entries_) {
      if (index == previous) Fail("gives the index ", index, " twice. Keep one of its values.");
      previous = index;
      rows_.indices.push_back(index);
      rows_.values.push_back(value);
    }
    rows_.has_index_zero = rows_.has_index_zero || (!entries_.empty() && entries_[0].first == 0);
    rows_.largest_index = Max(rows_.largest_index, previous);
    rows_.ends.push_back(static_cast<int64_t>(rows_.indices.size()));
  }

  SvmlightLines& rows_;
  std::vector<std::pair<int32_t, double>> entries_;
};

}  // namespace

std::string MixedQueriesFault(bool has_query) {
  return std::string(has_query ? "has a qid, and earlier rows have none" : "has no qid, and earlier rows have one") +
         ". Give a qid to every row, or to none.";
}

SvmlightLines ParseSvmlightLines(std::string_view text) {
  SvmlightLines rows;
  const auto colons = std::count(text.begin(), text.end(), ':');
  rows.indices.reserve(colons);
  rows.values.reserve(colons);
  LineParser parser(&rows);
  try {
    for (size_t begin = 0, feed = Min(text.find('\n'), text.size()); begin < text.size();) {
      if (feed < begin) feed = Min(text.find('\n', begin), text.size());
      const size_t end = Min(text.substr(0, feed).find('\r', begin), feed);
      ++rows.lines;
      parser.Parse(text.substr(begin, end - begin));
      begin = end + 1 == feed ? feed + 1 : end + 1;
    }
  } catch (const Error& error) {
    rows.fault = error.what();
  }
  // Comments can hold far more colons than there are entries.
  if (2 * rows.values.size() < rows.values.capacity()) {
    rows.indices.shrink_to_fit();
    rows.values.shrink_to_fit();
  }
  return rows;
}

}  // namespace hb
