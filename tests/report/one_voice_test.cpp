// The verdict, the advisor, both pages and the terminal must give one job the same figures.
#include <gmock/gmock.h>

#include <map>

#include "page_data.hpp"
#include "testing/command.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

using Json = nlohmann::json;
using ::testing::DoubleNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;

/// In microseconds a step, which is what the outputs round to.
struct Figures {
  double step = 0;
  std::map<std::string, double> parts{};
  std::vector<double> prices{};  ///< of faults, imbalances and opportunities

  void addPrices(const Json& items, const char* key) {
    for (const Json& item : items) prices.push_back(item.at(key));
    std::ranges::sort(prices);
  }
};

Figures ofVerdict(const Json& verdict) {
  Figures figures{.step = verdict.at("step_us")};
  for (const Json& line : verdict.at("budget"))
    figures.parts[line.at("part")] += line.at("us_per_step").get<double>();
  figures.addPrices(verdict.at("verdicts"), "lost_us_per_step");
  figures.addPrices(verdict.at("imbalances"), "lost_us_per_step");
  figures.addPrices(verdict.at("opportunities"), "gain_us_per_step");
  return figures;
}

Figures ofReport(const Json& page) {
  Figures figures{.step = page.at("verdict").at("stepUs")};
  for (const Json& part : page.at("budget").at("parts"))
    figures.parts[part.at("part")] = part.at("us");
  figures.addPrices(page.at("verdict").at("findings"), "lostUs");
  figures.addPrices(page.at("budget").at("opportunities"), "gainUs");
  return figures;
}

/// `breakdown` has rows of name, milliseconds, share, part and detail, and the step last.
Figures ofAdvice(const Json& findings, const Json& breakdown) {
  Figures figures{.step = 1000 * breakdown.back().at(1).get<double>()};
  for (const Json& row : breakdown) {
    if (!row.at(3).is_null()) figures.parts[row.at(3)] += 1000 * row.at(1).get<double>();
  }
  Json replayed = Json::array();
  for (const Json& finding : findings) {
    if (finding.at("priced_by") == "replay") replayed.push_back(finding);
  }
  figures.addPrices(replayed, "stake_us_per_step");
  return figures;
}

void expectSame(const Figures& shown, const Figures& verdict, const char* where) {
  SCOPED_TRACE(where);
  constexpr double kRounding = 5;
  EXPECT_NEAR(shown.step, verdict.step, kRounding);
  EXPECT_THAT(shown.prices, Pointwise(DoubleNear(kRounding), verdict.prices));
  ASSERT_EQ(shown.parts.size(), verdict.parts.size());
  for (const auto& [part, us] : verdict.parts) EXPECT_NEAR(shown.parts.at(part), us, kRounding);
}

void expectOneVoice(const std::string& dumps, std::size_t leastPrices) {
  const TempDir out;
  const Finished clustered = rankscope({"cluster", "-d", dumps, "-o", out / "cluster"});
  ASSERT_EQ(clustered.status, 0) << clustered.err;
  const std::string results = out / "cluster/cluster_analysis_output/";
  const Json json = Json::parse(readFile(results + "verdict.json"));
  Figures verdict = ofVerdict(json);
  ASSERT_GE(verdict.prices.size(), leastPrices);
  expectSame(ofReport(pageData(readFile(results + "report.html"))), verdict, "report.html");

  const double dearest = verdict.prices.back();
  const Arguments advise{"advisor", "all", "-d", dumps, "-o", out / "advisor", "-l", "en"};
  const Json message =
      Json::parse(rankscope(advise + Arguments{"--agent", "--reports"}).out).at("message");
  for (const Json& opportunity : json.at("opportunities")) {
    if (opportunity.at("kind") != "microbatches") continue;
    EXPECT_THAT(message.at("overviews").at(0).at("summary").get<std::string>(),
                HasSubstr(opportunity.at("summary").get<std::string>()));
    std::erase(verdict.prices, opportunity.at("gain_us_per_step").get<double>());
  }
  expectSame(ofAdvice(message.at("findings"), message.at("Overall Summary").at("data")), verdict,
             "--agent");
  const Json page = pageData(readFile(message.at("result_files").at("html"))).at("report");
  expectSame(ofAdvice(page.at("findings"), page.at("overviews").at(0)["evidence"]["table"]["rows"]),
             verdict, "the advisor's page");

  for (const std::string& terminal : {clustered.out, rankscope(advise).out}) {
    for (const double us : {verdict.step, dearest})
      EXPECT_THAT(terminal, HasSubstr(fmt::format("{:.1f} ms", us / 1000)));
  }
}

class OneVoice : public ::testing::TestWithParam<Arguments> {};

TEST_P(OneVoice, OnASimulatedJob) {
  const TempDir dumps;
  const Finished made = rankscope(Arguments{"simulate", "-o", dumps.path(), "--tp=2", "--pp=2",
                                            "--dp=2", "--layers=1", "--microbatches=2"} +
                                  GetParam());
  ASSERT_EQ(made.status, 0) << made.err;
  expectOneVoice(dumps.path(), 2);
}

INSTANTIATE_TEST_SUITE_P(
    Jobs, OneVoice,
    ::testing::Values(Arguments{"--fault", "rank=6,cause=gc,cost=20"},
                      Arguments{"--heavy_stage=0", "--fault", "link=0-1,cause=bandwidth,cost=10"},
                      Arguments{"--healthy", "--small_kernels=30", "--dispatch_us=600"}));

TEST(OneVoiceOnRealDumps, Qwen3) {
  REQUIRE_SHARED_DATA();
  expectOneVoice(realDump("qwen3-4rank"), 3);
}

}  // namespace
}  // namespace rankscope::testing
