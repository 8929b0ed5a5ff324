#include "advisor/outputs/outputs.hpp"

#include <gmock/gmock.h>

#include <filesystem>

#include "advisor/compare/tables.hpp"
#include "advisor/evidence.hpp"
#include "rankscope/strings.hpp"
#include "testing/agent.hpp"
#include "testing/browser.hpp"
#include "testing/files.hpp"
#include "testing/results.hpp"

namespace rankscope::advisor {
namespace {

using namespace ::rankscope::testing;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;
using ::testing::Not;

const std::string kOddName = "=1+1</script><!--<img src=x>{0}%s";

Evidence kernelEvidence() {
  const Schema schema =
      declareTable({"aicpu", "", {{"op_name"}, {"task_duration", ColumnType::Real, "us"}}});
  Evidence evidence{{"AICPU Issues", "AICPU算子"}, Table(schema), Table(schema)};
  evidence.rows.add(kOddName, 1500.5);
  evidence.chineseRows->add(kOddName, 1500.5);
  for (int duration = 1; duration <= 11; ++duration) {
    evidence.rows.add("kernel", duration);
    evidence.chineseRows->add("算子", duration);
  }
  return evidence;
}

Report exampleReport() {
  const Advice first{.check = "aicpu",
                     .dimension = Dimension::Computation,
                     .title = {"AICPU Issues", "AICPU算子"},
                     .problem = tr("{} is slow.", "{} 很慢。", kOddName),
                     .remedies = {{"Avoid it.", "避免使用。"}, {"Cast it.", "转换类型。"}},
                     .ranks = {0, 1, 2, 7},
                     .steps = {13},
                     .shownRank = 7,
                     .count = 12,
                     .flaggedUs = 25,
                     .totalUs = 100,
                     .stakeUs = 12500,
                     .stakeShare = 0.125,
                     .priority = Priority::High,
                     .evidence = {kernelEvidence()}};
  Advice second = first;
  second.ranks = {3};
  second.shownRank = 3;
  const Skip skip{
      {0, 1}, {"no hardware counters", "没有硬件计数器"}, Text::verbatim("set aic_metrics")};
  return {.findings = {first, second},
          .checks = {{.name = "aicpu", .title = first.title, .state = CheckState::Fired},
                     {.name = "no_bound", .title = {"No bound", "算子瓶颈"}, .skips = {skip}}},
          .kernelsToTune = {"a\"b", "c"}};
}

Document example(Language language) {
  static const Report report = exampleReport();
  const RankTotals slow{{{{kOddName, "", {1, 3'000'000, 3'000'000, 3'000'000}}}}};
  const RankTotals fast{{{{kOddName, "", {1, 1'000'000, 1'000'000, 1'000'000}}}}};
  Document document{.language = language, .input = kOddName, .ranks = {0, 1}, .report = &report};
  for (const int rank : {1, 2}) {
    document.comparisons.made.push_back(
        compareSides({{.target = {1, 13}, .benchmark = {rank + 1, 13}}, true, {}, slow, fast}));
  }
  return document;
}

TEST(Workbook, KeepsEverySheetAndMakesNoFormula) {
  const TempDir folder;
  const std::string book =
      readBackText(publishReports(example(Language::English), folder.path()).xlsx);
  std::vector<std::string> names;
  for (const std::string_view line : split(book, '\n')) {
    if (line.starts_with("sheet ")) names.emplace_back(line.substr(6));
  }
  EXPECT_THAT(names, ElementsAre("problems", "AICPU Issues", "Rank 3 AICPU Issues", "checks",
                                 "Kernel compare of Rank1 Step13 ", HasSubstr(" (2)")));
  EXPECT_THAT(book, HasSubstr(R"( is slow.', '1. Avoid it.\n2. Cast it.', 12, 100, 0.25, 12500, )"
                              "0.125, 'high', '0-2, 7', '13', 'AICPU Issues']"));
  EXPECT_THAT(book, HasSubstr("['" + kOddName + "', 1500.5]"));
  EXPECT_THAT(book, Not(HasSubstr("formula")));
}

TEST(Reports, NeverReplaceEarlierOnes) {
  const TempDir folder;
  const ReportFiles first = publishReports(example(Language::Chinese), folder.path());
  const ReportFiles second = publishReports(example(Language::Chinese), folder.path());
  EXPECT_THAT(first.html, ContainsRegex("/mstt_advisor_[0-9]{14}\\.html$"));
  EXPECT_THAT(first.xlsx, ContainsRegex("/log/mstt_advisor_[0-9]{14}\\.xlsx$"));
  EXPECT_NE(first.html, second.html);
  EXPECT_EQ(Json::parse(readFile(first.tuning)),
            Json::parse(R"({"tune_ops_name": ["a\"b", "c"]})"));
}

TEST(Reports, AppearTogetherOrNotAtAll) {
  const TempDir folder;
  putFile(folder / "log", "a file where the workbook's folder belongs");
  EXPECT_THROW(publishReports(example(Language::Chinese), folder.path()), Error);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

TEST(AgentMessage, HoldsEveryFindingAndItsRowsInOneLanguage) {
  Json message;
  for (const auto& [key, json] : agentMessageOf(example(Language::Chinese))) {
    message[key] = Json::parse(json);
  }
  const Json& finding = message["findings"][1];
  EXPECT_EQ(finding["priority"], "high");
  EXPECT_EQ(finding["remedies"], Json::array({"避免使用。", "转换类型。"}));
  EXPECT_EQ(finding["sheets"], Json::array({"3号卡AICPU算子"}));
  EXPECT_EQ(rowWith(message["3号卡AICPU算子"], 11)["op_name"], "算子");
  EXPECT_EQ(message["问题综述"]["data"].size(), 4U);
  EXPECT_EQ(message["check_states"][1]["skips"][0]["reason"], "没有硬件计数器");
  EXPECT_EQ(message["comparisons"][1]["lost_us_per_step"], 2000);
}

TEST(Terminal, ListsFindingsAndSkippedChecks) {
  std::vector<std::string> lines;
  for (const Text& line : terminalLines(example(Language::English))) lines.push_back(line.en);
  EXPECT_THAT(
      lines,
      IsSupersetOf(
          {"  1. [high] AICPU Issues, ranks 0-2, 7 (figures of rank 7): 12.500 ms a step (12.5%)",
           "     - Avoid it.", "Checks: 1 fired, 0 clean, 1 skipped", "  skipped: No bound",
           "    no hardware counters; set aic_metrics"}));
}

std::vector<std::string> linesOf(const Report& report) {
  std::vector<std::string> lines;
  for (const Text& line : terminalLines({.report = &report})) lines.push_back(line.en);
  return lines;
}

TEST(Terminal, FoldsMinorFindingsIntoOneLine) {
  Report report = exampleReport();
  for (Advice& advice : report.findings) advice.isMinor = true;
  EXPECT_THAT(linesOf(report), ::testing::Contains(HasSubstr("AICPU Issues")).Times(1));
  EXPECT_THAT(linesOf(report), ::testing::Each(Not(HasSubstr("Avoid it."))));
}

TEST(Terminal, CallsNothingCleanThatWasNotChecked) {
  Report report{.checks = {{.name = kBreakdown, .state = CheckState::Clean}, {.name = "aicpu"}}};
  EXPECT_THAT(linesOf(report), ::testing::Contains(HasSubstr("Nothing could be checked")));
  report.checks[1].state = CheckState::Partial;
  EXPECT_THAT(linesOf(report), ::testing::Contains(HasSubstr("1 clean, 1 run on some ranks only")));
}

TEST(Page, HoldsNoMarkupFromADumpAndSurvivesBadBytes) {
  Document document = example(Language::English);
  document.benchmark = "cut \xE4\xB8";
  const std::string html = htmlOf(document);
  EXPECT_THAT(html, Not(HasSubstr("<img")));
  EXPECT_THAT(html, HasSubstr("cut \uFFFD"));
}

TEST(Page, SwitchesLanguageSortsAndShowsNamesAsText) {
  REQUIRE_BROWSER();
  Report report = exampleReport();
  report.checks.push_back({.name = "cube",
                           .title = {"Cube", "矩阵乘"},
                           .state = CheckState::Partial,
                           .cleanRanks = {2, 7},
                           .skips = report.checks[1].skips});
  Evidence many = sheetOf({"Kernels", "算子"}, {{"Type"}, {"op name"}, realColumn("duration(us)")});
  for (int row = 0; row < 250; ++row) many.rows.add("bound", std::string(200, 'k') + "!", row);
  report.findings.push_back(
      {.check = "no_bound", .title = report.checks[1].title, .evidence = {many}, .isMinor = true});
  Document document = example(Language::Chinese);
  document.report = &report;
  const RankTotals own{{{{"Add", "", {1, 1'010'000, 1'010'000, 1'010'000}}}}};
  const RankTotals peer{{{{"Add", "", {1, 1'000'000, 1'000'000, 1'000'000}}}}};
  document.comparisons.made.back() =
      compareSides({{.target = {1, 13}, .benchmark = {3, 13}}, true, {}, own, peer});
  const TempDir folder;
  putFile(folder / "page.html", htmlOf(document));
  EXPECT_TRUE(passesInBrowser("advisor_page.js", {folder / "page.html", kOddName}));
}

}  // namespace
}  // namespace rankscope::advisor
