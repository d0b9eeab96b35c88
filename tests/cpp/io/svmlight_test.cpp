#include "io/svmlight.h"

#include "runtime/error.h"
#include "support.h"

namespace hb {

TEST(Svmlight, GivesTheSameRowsWhereverThePiecesEnd) {
  const std::string text = "\xef\xbb\xbf# header\r\n+1 qid:7\t3:0.5 1:-2e1 # a b\r\n\r\n-1 qid:x\r0 qid:7 2:0 4:3 ";
  for (size_t cut = 0; cut <= text.size(); ++cut) {
    SvmlightParser parser;
    parser.Feed(std::string_view(text).substr(0, cut));
    parser.Feed(std::string_view(text).substr(cut));
    const SvmlightRows rows = parser.Finish();
    EXPECT_EQ(rows.labels, (std::vector<double>{1, -1, 0}));
    EXPECT_EQ(rows.queries, (std::vector<std::string>{"7", "x", "7"}));
    EXPECT_EQ(rows.comments, (std::vector<std::string>{"a b", "", ""}));
    EXPECT_EQ(rows.offsets, (std::vector<int64_t>{0, 2, 2, 3}));
    EXPECT_EQ(rows.indices, (std::vector<int32_t>{1, 3, 4}));
    EXPECT_EQ(rows.values, (std::vector<double>{-20, 0.5, 3}));
  }
}

TEST(Svmlight, NamesTheMalformedLine) {
  for (const char* line : {"1 2", "1 a:1", "1 1:x", "1 1:1,5", "1 -1:1", "1 1:1 1:2", "1:1", "1 qid:1", "1 :1",
                           "1 1:", "1 99999999999:1", "1 1:1e999"}) {
    try {
      SvmlightParser parser;
      parser.Feed(std::string("0 1:1\r\n\r\n") + line);
      parser.Finish();
      ADD_FAILURE() << line << " was accepted";
    } catch (const Error& error) {
      EXPECT_EQ(std::string(error.what()).substr(0, 7), "Line 3 ") << line;
    }
  }
}

}  // namespace hb
