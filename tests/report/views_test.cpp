#include <gmock/gmock.h>

#include "page_data.hpp"
#include "report/cluster/names.hpp"
#include "testing/analysis.hpp"

namespace rankscope::testing {
namespace {

using Json = nlohmann::json;
using ::testing::HasSubstr;

Json reportOn(std::vector<RankProfile> ranks) {
  const Analysed result = analyse(report::kClusterReport, std::move(ranks));
  EXPECT_EQ(result.failure, "");
  return pageData(result.files.at("report.html"));
}

TEST(Views, GiveTheVerdictAndEachRanksTimes) {
  const Json data = reportOn(jobWithSlowRank());
  EXPECT_EQ(data["verdict"]["findings"][0]["ranks"], Json({2}));
  EXPECT_EQ(data["ranks"]["host"], Json({0, 0, 1, 1}));
  ASSERT_EQ(data["times"].size(), 3U) << "the mean and two steps";
  EXPECT_EQ(data["times"][0]["computing"], Json({40'000, 40'000, 80'000, 40'000}));
  EXPECT_EQ(data["times"][2]["step"], 2);
  EXPECT_EQ(data["times"][2]["suffered"], Json({40'000, 40'000, 0, 40'000}));
  EXPECT_EQ(data["leftOut"], Json::array());
}

TEST(Views, ShowTheBusiestDeviceOfARankAsTheDiagnosisDoes) {
  std::vector<RankProfile> ranks = jobWithSlowRank();
  std::vector<StepTime>& times = ranks[0].stepTimes;
  times.insert(times.begin(), {.step = times[0].step, .computing = 1});
  EXPECT_EQ(reportOn(std::move(ranks))["times"][1]["computing"][0], 40'000);
}

TEST(Views, GiveAGroupsTimesAndLinksPerStep) {
  const Json group = reportOn(jobWithSlowRank())["groups"].at(0);
  EXPECT_EQ(group["ops"], 10);
  const Json& detail = group["detail"];
  EXPECT_EQ(detail["members"][0], Json({0, 60'000, 40'000, 20'000}));
  EXPECT_EQ(detail["members"][2], Json({2, 20'000, 0, 20'000}));
  ASSERT_EQ(detail["links"].size(), 8U);
  EXPECT_EQ(detail["links"][3], Json({1, 2, "RDMA", 400, 20'000})) << "totals alone are added up";

  // 2 ms lies in the half octave from 2^(21/2) microseconds, and 6 ms in that from 2^(25/2).
  std::vector<int> histogram(26);
  histogram[21] = 20;
  histogram[25] = 60;
  EXPECT_EQ(detail["histogram"], Json(histogram));
}

TEST(Views, TakeWaitsFromTheOpsTimesAndNotFromTheProfilersColumns) {
  std::vector<RankProfile> ranks = jobWithSlowRank();
  for (RankProfile& rank : ranks) {
    for (OpSummary& op : rank.opSummaries) op.waitMs = op.synchronizationMs = op.transitMs = 0;
  }
  const Json data = reportOn(std::move(ranks));
  EXPECT_EQ(data["groups"][0]["detail"]["members"][0], Json({0, 60'000, 40'000, 20'000}));
  EXPECT_EQ(data["groups"][0]["wait"], 30'000);
}

TEST(Views, AddUpToTheVerdictsStepTime) {
  std::vector<RankProfile> ranks = jobWithSlowRank();
  for (RankProfile& rank : ranks) {
    for (OpSummary& op : rank.opSummaries) op.start += op.step == 2 ? 20 * kMs : 0;
  }
  const Json data = reportOn(std::move(ranks));
  EXPECT_EQ(data["verdict"]["stepUs"], 110'000) << "20 ms pass between the two steps";
  const Json& mean = data["times"][0];
  EXPECT_EQ(Json({mean["computing"][0], mean["exposed"][0], mean["idle"][0]}),
            Json({40'000, 60'000, 10'000}));
}

TEST(Views, PutTheCostliestOperationsOnOneClock) {
  std::vector<RankProfile> ranks = jobWithSlowRank();
  ranks[1].opSummaries[13].start -= kMs;
  ranks[1].opSummaries[13].elapsedMs += 1;
  const Json operations = reportOn(std::move(ranks))["groups"][0]["detail"]["operations"];
  ASSERT_EQ(operations.size(), 5U);
  EXPECT_EQ(operations[0], Json::parse(R"({"name": "x_13", "step": 2, "spans":
      [[0, 1000, 6000], [1, 0, 7000], [2, 5000, 2000], [3, 1000, 6000]]})"));
  std::set<std::string> names;
  for (const Json& operation : operations) names.insert(operation["name"].get<std::string>());
  EXPECT_EQ(names.size(), 5U);
}

TEST(Views, SetTheSuspectBesideAPeer) {
  const Json comparison = reportOn(jobWithSlowRank())["comparisons"].at(0);
  EXPECT_EQ(comparison["ranks"][0], 2);
  EXPECT_EQ(comparison["kernels"]["byShape"]["rows"][0],
            Json({"x", "8,8", 10, 10, 80'000, 40'000}));
  EXPECT_EQ(comparison["excerpts"][0]["flows"].size(), 10U);
  EXPECT_EQ(comparison["excerpts"][1]["flows"].size(), 10U);
}

TEST(Views, KeepTheSlowestLinksOfAHugeMatrixAndSaySo) {
  constexpr int kRoom = 128 * 128;
  std::vector<RankProfile> ranks = jobWithSlowRank();
  for (RankProfile& rank : ranks) {
    if (rank.info.rank != 0) rank.links.clear();
  }
  std::vector<Link>& links = ranks[0].links;
  Link link = links.front();
  links.clear();
  for (link.destination = 1; link.destination <= kRoom + 3; ++link.destination) {
    link.timeMs = 2 * link.destination;
    links.push_back(link);
  }
  const Json data = reportOn(std::move(ranks));
  const Json& kept = data["groups"][0]["detail"]["links"];
  EXPECT_EQ(kept.size(), kRoom);
  EXPECT_EQ(kept.back()[4], 4000);
  EXPECT_THAT(data["leftOut"].at(0)["en"].get<std::string>(), HasSubstr("3 are left out"));
}

TEST(Views, AreEmptyForARankWithNothingButKernels) {
  std::vector<RankProfile> ranks = jobWithSlowRank();
  ranks.resize(1);
  ranks[0].stepTimes.clear();
  ranks[0].opSummaries.clear();
  ranks[0].links.clear();
  const Json data = reportOn(std::move(ranks));
  EXPECT_EQ(data["verdict"]["outcome"], "inconclusive");
  for (const char* view : {"times", "groups", "pipeline", "comparisons"}) {
    EXPECT_TRUE(data[view].empty()) << view;
  }
}

}  // namespace
}  // namespace rankscope::testing
