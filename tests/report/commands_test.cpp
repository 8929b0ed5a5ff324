#include <gmock/gmock.h>

#include <filesystem>
#include <set>

#include "page_data.hpp"
#include "report/cluster/names.hpp"
#include "report/related.hpp"
#include "testing/analysis.hpp"
#include "testing/browser.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

using Json = nlohmann::json;
using ::testing::HasSubstr;

constexpr const char* kMarkup = "</script><img src=x onerror=\"alert(1)\">{b}&amp;";

/// Two stages of eight ranks on two hosts, whose clocks differ by far more than a step.
class SimulatedJob : public ::testing::Test {
 protected:
  void simulate(const Arguments& more) {
    const Arguments job{"--tp=4",
                        "--pp=2",
                        "--dp=2",
                        "--layers=1",
                        "--microbatches=2",
                        "--steps=2",
                        "--first_step=1",
                        "--small_kernels=0",
                        "--clock_offset=20000"};
    const Finished made = rankscope(Arguments{"simulate", "-o", dumps_} + job + more);
    ASSERT_EQ(made.status, 0) << made.err;
  }
  Arguments on(const char* command, const char* output) const {
    return {command, "-d", dumps_, "-o", folder_ / output};
  }
  std::string result(const std::string& output, const std::string& file) const {
    return folder_ / (output + "/cluster_analysis_output/" + file);
  }

  TempDir folder_;
  std::string dumps_ = folder_ / "dumps";
};

TEST_F(SimulatedJob, GivesTheSameReportAtAnyProcessCount) {
  simulate({"--fault", "rank=5,cause=dispatch,cost=20"});
  ASSERT_EQ(rankscope(on("cluster", "one")).status, 0);
  ASSERT_EQ(mpirun(3, on("cluster", "three")).status, 0);
  const std::string page = readFile(result("one", "report.html"));
  EXPECT_TRUE(page == readFile(result("three", "report.html")));
  EXPECT_THAT(page, HasSubstr("Licensed to the Apache Software Foundation"));

  const Json data = pageData(page);
  const Json& stages = data["pipeline"]["stages"];
  ASSERT_EQ(stages.size(), 2U);
  EXPECT_EQ(stages[0]["rank"], 5);
  EXPECT_EQ(stages[1]["rank"], 13);
  EXPECT_LT(stages[1]["span"][0], data["verdict"]["stepUs"]) << "on one clock";
  const Json& excerpts = data["comparisons"].at(0)["excerpts"];
  EXPECT_GT(excerpts[0]["idle"], excerpts[1]["idle"]);
}

TEST_F(SimulatedJob, ItsReportLeadsToTheSlowLink) {
  REQUIRE_BROWSER();
  simulate({"--healthy", "--summaries_only"});
  std::filesystem::rename(dumps_, folder_ / "before");
  simulate({"--fault", "link=1-2,cause=bandwidth,factor=8", "--summaries_only"});
  const Arguments options{"-l", "cn", "-bp", folder_ / "before"};
  ASSERT_EQ(rankscope(on("cluster", "out") + options).status, 0);
  EXPECT_TRUE(passesInBrowser("cluster_link.js", {result("out", "report.html")}));
}

TEST_F(SimulatedJob, ItsReportLeadsToPausingHostsAndToTheAdvice) {
  REQUIRE_BROWSER();
  simulate({"--fault", "rank=5,cause=gc,ms=60", "--fault", "rank=10,cause=gc,ms=60"});
  for (const char* command : {"cluster", "advisor", "cluster"}) {
    ASSERT_EQ(rankscope(on(command, "out") + Arguments{"-l", "en"}).status, 0);
  }
  EXPECT_TRUE(passesInBrowser("cluster_host.js", {result("out", "report.html")}));
}

TEST_F(SimulatedJob, ItsPagesLinkOnlyToThoseOnTheSameDumps) {
  simulate({"--summaries_only"});
  ASSERT_EQ(rankscope(on("cluster", "out")).status, 0);
  EXPECT_EQ(report::clusterReportOn(dumps_ + "/", folder_ / "out").path,
            "cluster_analysis_output/report.html");
  EXPECT_EQ(report::clusterReportOn(folder_.path(), folder_ / "out").path, "");

  putFile(folder_ / "out/mstt_advisor_1.html", report::markOf(dumps_));
  putFile(folder_ / "out/mstt_advisor_2.html", report::markOf(dumps_));
  putFile(folder_ / "out/mstt_advisor_3.html", report::markOf(folder_.path()));
  EXPECT_EQ(report::advisorPagesOn({.input = dumps_, .output = folder_ / "out"}).at(0).path,
            "../mstt_advisor_2.html");
}

TEST_F(SimulatedJob, ADamagedTraceThatOnlyTheReportReadsIsAWarning) {
  simulate({"--format=text", "--healthy", "--pp=1"});
  for (const auto& entry : std::filesystem::recursive_directory_iterator(dumps_)) {
    if (entry.path().filename() == "trace_view.json") std::filesystem::resize_file(entry, 999);
  }
  const Finished run = rankscope(on("cluster", "out"));
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.err, HasSubstr("trace_view.json"));
  EXPECT_FALSE(
      pageData(readFile(result("out", "report.html")))["comparisons"].at(0)["kernels"].empty());
}

/// What the events of a trace say about one rank.
struct Traced {
  std::set<std::pair<int, double>> sliceStarts;  ///< by thread
  std::vector<double> transferEnds;
};

TEST_F(SimulatedJob, ItsTraceIsAlignedAndItsFlowsJoinSlices) {
  simulate({"--send_receive"});
  const Arguments choice{"--rank_list", "0,8", "--step_id", "2"};
  ASSERT_EQ(rankscope(on("trace", "one") + choice).status, 0);
  ASSERT_EQ(mpirun(2, on("trace", "two") + choice).status, 0);
  const std::string text = readFile(result("one", "trace.json"));
  EXPECT_TRUE(text == readFile(result("two", "trace.json")));
  EXPECT_THAT(text, HasSubstr(R"("Step 2")"));
  EXPECT_THAT(text, ::testing::Not(HasSubstr(R"("Step 1")")));

  const Json events = Json::parse(text)["traceEvents"];
  std::map<int, Traced> ranks;
  std::map<int, std::string> flowPhases;
  for (const Json& event : events) {
    if (event["ph"] == "M") continue;
    Traced& rank = ranks[event["pid"].get<int>() - 1];
    const std::pair<int, double> start(event["tid"], event["ts"]);
    const auto name = event["name"].get<std::string>();
    if (event["ph"] != "X") {
      EXPECT_TRUE(rank.sliceStarts.contains(start)) << event;
      flowPhases[event["id"]] += event["ph"].get<std::string>();
      continue;
    }
    rank.sliceStarts.insert(start);
    if (name.starts_with("hcom_send__") || name.starts_with("hcom_receive__")) {
      rank.transferEnds.push_back(start.second + event["dur"].get<double>());
    }
  }
  ASSERT_EQ(ranks.size(), 2U);
  EXPECT_GT(flowPhases.size(), 20U);
  EXPECT_THAT(flowPhases, ::testing::Each(::testing::Pair(::testing::_, "sf")));
  ASSERT_EQ(ranks[0].transferEnds.size(), 4U);
  EXPECT_THAT(ranks[8].transferEnds,
              ::testing::Pointwise(::testing::DoubleNear(500), ranks[0].transferEnds));
}

TEST_F(SimulatedJob, ATraceWithoutEventsFailsAndLeavesTheEarlierOne) {
  simulate({"--summaries_only"});
  putFile(result("out", "trace.json"), "earlier");
  const Finished run = rankscope(on("trace", "out") + Arguments{"--rank_list", "99"});
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.err, HasSubstr("found no events of rank 99"));
  EXPECT_EQ(readFile(result("out", "trace.json")), "earlier");
}

TEST(Trace, KeepsNamesAsTheyAreAndWarnsOfAnAbsentRank) {
  const Analysed result = analyse(report::kTraceExport, jobWithSlowRank(kMarkup),
                                  withOptions({{report::kTracedRanks, "2,9"}}));
  EXPECT_EQ(Json::parse(result.files.at("trace.json"))["traceEvents"][0]["args"]["name"],
            fmt::format("Rank 2 ({}1)", kMarkup));
  EXPECT_THAT(result.notices, ::testing::Contains(HasSubstr("found no events of rank 9")));
}

TEST(Trace, OfManyRanksNeedsAList) {
  std::vector<RankProfile> ranks(17);
  for (int rank = 0; rank < 17; ++rank) ranks[rank].info.rank = rank;
  EXPECT_THAT(analyse(report::kTraceExport, std::move(ranks)).failure,
              HasSubstr("give --rank_list"));
}

TEST(ReportPage, FollowsClicksAndKeepsMarkupAsText) {
  REQUIRE_BROWSER();
  const TempDir folder;
  putFile(folder / "report.html",
          analyse(report::kClusterReport, jobWithSlowRank(kMarkup)).files.at("report.html"));
  EXPECT_TRUE(passesInBrowser("cluster_page.js", {folder / "report.html", kMarkup}));
}

TEST(ReportPage, DrawsRealDumps) {
  REQUIRE_SHARED_DATA();
  REQUIRE_BROWSER();
  const TempDir folder;
  Arguments results;
  for (const char* dump : {"pytorch-db-level0", "qwen3-4rank", "single-device-cann91"}) {
    ASSERT_EQ(rankscope({"cluster", "-d", realDump(dump), "-o", folder / dump}).status, 0);
    results.push_back(folder / dump + "/cluster_analysis_output");
  }
  EXPECT_TRUE(passesInBrowser("cluster_real.js", results));
}

}  // namespace
}  // namespace rankscope::testing
