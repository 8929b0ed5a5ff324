#include <gmock/gmock.h>

#include <algorithm>
#include <regex>

#include "rankscope/strings.hpp"
#include "testing/command.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;

/// The lines that are neither Chinese, nor a command, nor an option's name and values alone.
std::vector<std::string> englishIn(const Arguments& arguments) {
  const std::regex required("（必填）");
  const std::regex literal(R"( *|  (rankscope|mpirun|eval|id=\S+) .*|  \S+( \S+)?)");
  const Finished run = rankscope(arguments + Arguments{"-l", "cn"});
  EXPECT_EQ(run.status, 0) << run.err;
  std::vector<std::string> english;
  for (const std::string_view shown : split(run.out, '\n')) {
    const std::string line = std::regex_replace(std::string(shown), required, "");
    // The first byte of a Han character, and of no Chinese punctuation.
    const auto isHan = [](unsigned char byte) { return byte >= 0xE4 && byte <= 0xE9; };
    if (std::ranges::none_of(line, isHan) && !std::regex_match(line, literal))
      english.push_back(line);
  }
  return english;
}

TEST(Help, IsWhollyInChineseOnRequest) {
  constexpr const char* kRemedy = "add them to src/cli/chinese_help.cpp";
  EXPECT_THAT(englishIn({"--help"}), IsEmpty()) << kRemedy;
  EXPECT_THAT(englishIn({"recipes"}), IsEmpty()) << kRemedy;
  const std::string overview = rankscope({"--help"}).out;
  int commands = 0;
  for (const std::string_view line : split(overview, '\n')) {
    if (!line.starts_with("  ")) continue;
    const std::string command(line.substr(2, line.find(' ', 2) - 2));
    EXPECT_THAT(englishIn({command, "--help"}), IsEmpty()) << command << ": " << kRemedy;
    ++commands;
  }
  EXPECT_GE(commands, 10);
}

TEST(Help, TakesTheLanguageInAnySpelling) {
  EXPECT_THAT(rankscope({"trace", "--language=cn", "-h"}).out, HasSubstr("显示本帮助"));
  EXPECT_THAT(rankscope({"trace", "-h", "-lcn"}).out, HasSubstr("显示本帮助"));
  EXPECT_THAT(rankscope({"trace", "-h"}).out, HasSubstr("Print this help"));
}

TEST(Reasons, AreInChineseOnTheTerminalAndInEnglishInTheTables) {
  const TempDir folder;
  ASSERT_EQ(rankscope({"simulate", "-o", folder / "dumps", "--tp=2", "--pp=1", "--dp=2",
                       "--layers=1", "--steps=1", "--fault", "rank=1,cause=gc,ms=50"})
                .status,
            0);
  const Finished run =
      rankscope({"-d", folder / "dumps", "-o", folder / "out", "-l", "cn", "--export_type", "text",
                 "-m", "free_analysis,communication_bottleneck"});
  EXPECT_THAT(run.out, HasSubstr("设备在运行其他任务"));
  EXPECT_THAT(run.out, HasSubstr("侧瓶颈]"));
  EXPECT_THAT(readFile(folder / "out/cluster_analysis_output/FreeAnalysis/free_analysis.csv"),
              HasSubstr("Device task running"));
}

}  // namespace
}  // namespace rankscope::testing
