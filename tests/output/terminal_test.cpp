#include "output/terminal.hpp"

#include "testing/results.hpp"

namespace rankscope::testing {
namespace {

using namespace ::testing;

std::string printed(const std::string& line) {
  const TempDir temp;
  std::FILE* file = std::fopen((temp / "out").c_str(), "w");
  output::printLine(file, line);
  std::fclose(file);
  return readFile(temp / "out");
}

TEST(Terminal, ShowsControlCharactersEscaped) {
  EXPECT_EQ(printed("a\x1b[2J\r\n\x7f\u009bb"), "a\\x1b[2J\\x0d\\x0a\\x7f\\x9bb\n");
}

TEST(Terminal, LeavesOtherTextAsItIs) {
  EXPECT_EQ(printed("算子 µs \\ 100%"), "算子 µs \\ 100%\n");
}

TEST(Terminal, CutsTheMiddleOutOfALongName) {
  const std::string name = "Begin" + std::string(100'000, 'x') + "End";
  EXPECT_EQ(output::readable("kernel " + name + " is slow"),
            "kernel Begin" + std::string(75, 'x') + "..." + std::string(37, 'x') + "End is slow");
  EXPECT_THAT(output::noticeLines({{{.cause = Text::verbatim(name)}}}, Language::English),
              ElementsAre(SizeIs(Lt(140))));
  std::string spaced;
  std::string chinese;
  for (int i = 0; i < 2000; ++i) spaced += "a b";
  for (int i = 0; i < 200; ++i) chinese += "算";
  EXPECT_THAT(output::readable(spaced), SizeIs(753));
  EXPECT_EQ(output::readable(chinese), chinese.substr(0, 240) + "..." + chinese.substr(0, 120));
}

TEST(Terminal, LeavesAPathWhole) {
  const std::string line = "  rank 0: /" + std::string(2000, 'p') + " (device 0)";
  EXPECT_EQ(output::readable(line), line);
}

TEST(Terminal, MergesNoticesThatDifferInTheirRankAlone) {
  const Text late = tr("late", "迟到");
  const std::vector<Notice> notices{{.rank = 2, .cause = late},
                                    {.severity = Severity::Note, .cause = tr("fine", "正常")},
                                    {.rank = 0, .cause = late},
                                    {.rank = 1, .cause = late},
                                    {.rank = 5, .file = "f", .cause = late, .remedy = late}};
  EXPECT_THAT(
      output::noticeLines(notices, Language::English),
      ElementsAre("warning: ranks 0-2: late", "note: fine", "warning: rank 5: f: late; late"));
  EXPECT_EQ(output::noticeLines(notices, Language::Chinese).front(), "warning: ranks 0-2: 迟到");
}

}  // namespace
}  // namespace rankscope::testing
