// A reader for LIBSVM, SVMlight and LETOR text: `label [qid:id] index:value ... [# comment]`.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hb {

// The rows of a file, with the indices as it gives them.
struct SvmlightRows {
  std::vector<double> labels;
  std::vector<std::string> queries;   // Empty if the file has no qid.
  std::vector<std::string> comments;  // Empty if the file has none.
  std::vector<int64_t> offsets{0};
  std::vector<int32_t> indices;  // Rising within a row. Zeros are not stored.
  std::vector<double> values;
  bool has_index_zero = false;
  int32_t largest_index = -1;
};

class SvmlightParser {
 public:
  // The columns take memory even when empty, so a stray large index is refused.
  static constexpr int32_t kLargestIndex = 100'000'000;

  // Takes the next piece of the text, which may end anywhere. Throws, with the line's number, if a line is malformed.
  void Feed(std::string_view text);
  SvmlightRows Finish();

 private:
  void ParseLine(std::string_view line);
  void ParseEntry(std::string_view token);
  void StoreEntries();
  double ParseNumber(std::string_view text, const char* what) const;

  SvmlightRows rows_;
  std::string unfinished_;
  bool after_carriage_return_ = false;
  int64_t line_number_ = 0;
  std::vector<std::pair<int32_t, double>> entries_;
};

}  // namespace hb
