#include <gmock/gmock.h>

#include <filesystem>

#include "rankscope/advisor.hpp"
#include "testing/agent.hpp"
#include "testing/browser.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

using ::testing::HasSubstr;

class Advisor : public ::testing::Test {
 protected:
  void SetUp() override { REQUIRE_SHARED_DATA(); }

  Arguments on(const std::string& dump, const std::string& scope = "all") const {
    return {"advisor", scope, "-d", realDump(dump), "-o", out.path()};
  }

  TempDir out;
};

class EveryDump : public Advisor, public ::testing::WithParamInterface<const char*> {};

TEST_P(EveryDump, GetsAReport) {
  const Json answer = askAgent(on(GetParam()) + Arguments{"--reports"});
  ASSERT_EQ(answer["code"], 0) << answer["message"];
  const Json& message = answer["message"];
  EXPECT_THAT(readFile(message["result_files"]["html"]), HasSubstr("</html>"));
  EXPECT_TRUE(exists(message["result_files"]["xlsx"]));
  EXPECT_FALSE(rowWith(message["检查项"], "未发现问题").is_null());
  EXPECT_FALSE(message["findings"].empty());
}

INSTANTIATE_TEST_SUITE_P(Advisor, EveryDump,
                         ::testing::Values("pytorch-db-level0", "pytorch-db-level1",
                                           "pytorch-db-level2", "pytorch-text-level0",
                                           "pytorch-text-level1", "pytorch-text-level2",
                                           "qwen3-4rank", "qwen3-4rank-text",
                                           "single-device-cann91"));

TEST_F(Advisor, RealPageOpens) {
  REQUIRE_BROWSER();
  const Json answer = askAgent(on("pytorch-db-level2") +
                               Arguments{"--reports", "-bp", realDump("pytorch-db-level1")});
  EXPECT_TRUE(passesInBrowser("opens.js", {answer["message"]["result_files"]["html"]}));
}

TEST_F(Advisor, WritesToTheCurrentFolderAndLeavesTheInputsAlone) {
  const TempDir inputs;
  copyTree(realDump("pytorch-db-level0"), inputs / "target");
  copyTree(realDump("pytorch-db-level0"), inputs / "benchmark");
  const auto listing = [&] {
    return runCommand({"find", inputs.path(), "-printf", "%p %T@\n"}).out;
  };
  const std::string before = listing();
  const Finished run = runCommand({"env", "-C", out.path(), buildPath("rankscope"), "advisor",
                                   "all", "-d", inputs / "target", "-bp", inputs / "benchmark"});
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_TRUE(exists(out / "cluster_analysis_output/cluster_analysis.db"));
  EXPECT_TRUE(exists(out / "log"));
  EXPECT_EQ(listing(), before);
}

TEST_F(Advisor, FindingsAreChineseAndMessagesEnglishUnlessAskedOtherwise) {
  const Arguments command = on("pytorch-db-level0/rank0_ascend_pt") + Arguments{"-pt", "mslite"};
  const Finished byDefault = rankscope(command);
  EXPECT_THAT(byDefault.out, HasSubstr("亲和API接口"));
  EXPECT_THAT(byDefault.err, HasSubstr("warning: -pt says mslite"));
  EXPECT_THAT(rankscope(command + Arguments{"-l", "cn"}).err, HasSubstr("-pt 为 mslite"));
  EXPECT_THAT(rankscope(command + Arguments{"-l", "en"}).out, HasSubstr("Affinity API Issues"));
  EXPECT_FALSE(exists(out / "cluster_analysis_output"));
}

TEST_F(Advisor, TakesOneRanksDatabaseOrTrace) {
  for (const char* file :
       {"pytorch-db-level0/rank0_ascend_pt/ASCEND_PROFILER_OUTPUT/ascend_pytorch_profiler_0.db",
        "pytorch-text-level0/rank0_ascend_pt/ASCEND_PROFILER_OUTPUT/trace_view.json"}) {
    EXPECT_THAT(askAgent(on(file, "schedule")).dump(), HasSubstr("NpuFusedSGD")) << file;
  }
  EXPECT_TRUE(std::filesystem::is_empty(out.path())) << "--agent alone writes no report";
}

// msprof-analyze compares these two, in 133 rows, and no kernels.
TEST_F(Advisor, ComparesTheHostCallsOfTheRankWithMostFreeTime) {
  const Json message = askAgent(on("pytorch-text-level2"))["message"];
  ASSERT_EQ(message["comparisons"].size(), 1U);
  const Json& made = message["comparisons"][0];
  EXPECT_EQ(made["subject"], "apis");
  EXPECT_EQ(made["target"], Json({{"rank", 1}, {"step", 50}}));
  EXPECT_EQ(message[std::string(made["sheet"])]["data"].size(), 133U);
}

TEST_F(Advisor, ComparisonFollowsTheScopeAndTheEnvironment) {
  const Arguments benchmark{"-bp", realDump("pytorch-db-level0/rank1_ascend_pt")};
  const Arguments command = on("pytorch-db-level0/rank0_ascend_pt", "computation") + benchmark;
  const Json comparisons = askAgent(command)["message"]["comparisons"];
  ASSERT_EQ(comparisons.size(), 1U);
  EXPECT_EQ(comparisons[0]["subject"], "kernels");
  EXPECT_EQ(askAgent(command, {"DISABLE_PROFILING_COMPARISON=True"})["message"]["comparisons"],
            Json::array());
}

TEST_F(Advisor, GivesTheSameUnderMpirun) {
  const Arguments command =
      on("pytorch-db-level1") + Arguments{"-bp", realDump("pytorch-db-level2")};
  const Json alone = askAgent(command)["message"];
  EXPECT_TRUE(exists(alone["db_path"]));
  const Finished spread = mpirun(3, command + Arguments{"--agent"});
  const Json answer = Json::parse(spread.out);
  std::filesystem::remove(std::string(answer["log_path"]));
  EXPECT_EQ(answer["message"], alone);
}

TEST_F(Advisor, RefusesWhatIsWrongAndWritesNothing) {
  const TempDir empty;
  const std::string dump = "pytorch-db-level0";
  EXPECT_EQ(rankscope(on(dump, "everything")).status, 2);
  EXPECT_EQ(rankscope(on("absent")).status, 2);
  EXPECT_EQ(rankscope({"advisor", "all", "-d", empty.path(), "-o", out.path()}).status, 1);
  const Finished noBenchmark = rankscope(on(dump) + Arguments{"-bp", empty / "absent"});
  EXPECT_EQ(noBenchmark.status, 2);
  EXPECT_THAT(noBenchmark.err, HasSubstr("absent: no such folder; give -bp"));
  EXPECT_TRUE(std::filesystem::is_empty(out.path()));
}

TEST_F(Advisor, ReportsOnTheOtherRanksIfOneIsUnreadable) {
  const TempDir dump;
  copyTree(realDump("pytorch-db-level0"), dump / "job");
  putFile(dump / "job/rank1_ascend_pt/ASCEND_PROFILER_OUTPUT/ascend_pytorch_profiler_1.db", "cut");
  const Finished run = rankscope({"advisor", "all", "-d", dump / "job", "-o", out.path()});
  EXPECT_EQ(run.status, 3);
  EXPECT_THAT(run.err, HasSubstr("rank 1: "));
  EXPECT_THAT(run.out, HasSubstr("mstt_advisor_"));
}

TEST_F(Advisor, RunsFromTheLibrary) {
  Session session;
  const Outcome outcome = advise(
      session, {.task = AdvisorTask::Schedule,
                .settings = {realDump("pytorch-db-level0/rank1_ascend_pt"), out / "new/folder"}});
  ASSERT_EQ(outcome.status, ExitStatus::Done) << outcome.failure.cause.en;
  EXPECT_EQ(outcome.folder, out / "new/folder");
  EXPECT_THAT(readFile(outcome.folder + "/" + outcome.files.at(0)), HasSubstr("NpuFusedSGD"));
}

}  // namespace
}  // namespace rankscope::testing
