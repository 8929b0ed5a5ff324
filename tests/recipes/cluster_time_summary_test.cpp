#include "communication_example.hpp"
#include "testing/command.hpp"

namespace rankscope::testing::communication {
namespace {

constexpr const char* kRecipe = "cluster_time_summary";
constexpr const char* kTable = "ClusterTimeSummary";
using Ops = std::vector<std::vector<Op>>;

/// Step 7 lasts 1000 us on each rank, and holds all of `ops`.
std::vector<RankProfile> inStep(Ops ops) {
  for (std::vector<Op>& own : ops) {
    for (Op& op : own) op.step = 7;
  }
  std::vector<RankProfile> ranks = ranksWith(ops);
  for (RankProfile& rank : ranks) {
    rank.stepWindows = {{7, {0, 1000 * kUs}}};
    rank.stepTimes = {{.step = 7,
                       .computing = 300,
                       .notOverlapped = 80,
                       .overlapped = 20,
                       .communication = 100,
                       .free = 500}};
  }
  return ranks;
}

void addTask(RankProfile& rank, const char* type, Ns startUs, Ns endUs, StepId step = 7) {
  rank.tasks.push_back({{.span = {startUs * kUs, endUs * kUs}, .step = step},
                        std::string_view(type) == "AI_CORE" ? TaskRole::Kernel : TaskRole::Other,
                        rank.strings.intern(type)});
}

Rows waitAndTransmit(const Analysed& result) {
  return result.rows(kTable, {"communicationWaitStageTime", "communicationTransmitStageTime"});
}

Op transfer(const std::string& verb, Ns startUs, Ns endUs, int own, int other) {
  return {.name = fmt::format("hcom_{}__001_{}_1", verb, startUs),
          .start = startUs * kUs,
          .duration = (endUs - startUs) * kUs,
          .notifies = {{own, other}}};
}

TEST(ClusterTimeSummary, SplitsAStep) {
  std::vector<RankProfile> ranks =
      inStep({{{allReduce(0), 400 * kUs, 100 * kUs}}, {{allReduce(0), 470 * kUs, 30 * kUs}}});
  addTask(ranks[0], "AI_CORE", 100, 420);
  addTask(ranks[0], "MEMCPY_ASYNC", 410, 540);
  const Analysed result = analyse(kRecipe, std::move(ranks));
  EXPECT_THAT(result.rows(kTable),
              ElementsAre(RowIs(0, 7, 1000, 300, 80, 20, 100, 460, 70, 30, 130, 40),
                          RowIs(1, 7, 1000, 300, 80, 20, 100, 500, 0, 30, 0, 0)));
  EXPECT_THAT(result.summary[0], StartsWith("cluster_time_summary: on average, step 1.0 ms"));
  EXPECT_THAT(result.notices, ElementsAre(HasSubstr("no copies for rank 1")));
}

TEST(ClusterTimeSummary, AFusedKernelIsNoComputation) {
  std::vector<RankProfile> ranks = inStep({{{allReduce(0), 400 * kUs, 100 * kUs}}});
  for (const auto& [type, start, end] :
       {std::tuple("MatmulAllReduce", 0, 200), std::tuple("MatMulV2", 320, 420)}) {
    Kernel& kernel = ranks[0].kernels.emplace_back();
    kernel.span = {start * kUs, end * kUs};
    kernel.step = 7;
    kernel.name = kernel.type = ranks[0].strings.intern(type);
  }
  EXPECT_THAT(
      analyse(kRecipe, std::move(ranks)).rows(kTable, {"computation", "communication", "free"}),
      ElementsAre(RowIs(100, 300, 500)));
}

TEST(ClusterTimeSummary, TwinsOfOpsChangeNoFigure) {
  const auto rowsWith = [](const char* twins) {
    const TempDir dumps;
    const Finished simulated = rankscope({"simulate", "-o", dumps / "job", "--tp", "4", "--pp", "1",
                                          "--dp", "1", "--layers", "1", "--twins", twins});
    EXPECT_EQ(simulated.status, 0) << simulated.err;
    return analyseDumps(kRecipe, dumps / "job").rows(kTable, {"computation"});
  };
  const Rows plain = rowsWith("none");
  const Rows twinned = rowsWith("graph");
  ASSERT_EQ(twinned.size(), plain.size());
  for (std::size_t row = 0; row < plain.size(); ++row)
    EXPECT_NEAR(twinned[row][0].number(), plain[row][0].number(), 1);
}

TEST(ClusterTimeSummary, CountsTimeUnderOverlappingCopiesOnce) {
  std::vector<RankProfile> ranks = inStep({{}});
  addTask(ranks[0], "MEMCPY_ASYNC", 100, 200);
  addTask(ranks[0], "MEMCPY_ASYNC", 150, 250);
  EXPECT_THAT(analyse(kRecipe, std::move(ranks))
                  .rows(kTable, {"memory", "memoryNotOverlapComputationCommunication", "free"}),
              ElementsAre(RowIs(200, 150, 350)));
}

TEST(ClusterTimeSummary, ACopyBelongsToTheStepInWhichItRan) {
  std::vector<RankProfile> ranks = inStep({{}});
  ranks[0].stepWindows.push_back({8, {1001 * kUs, 2000 * kUs}});
  addTask(ranks[0], "AI_CORE", 1090, 1110);
  addTask(ranks[0], "MEMCPY_ASYNC", 1100, 1150);
  EXPECT_THAT(analyse(kRecipe, std::move(ranks), {.step = 8})
                  .rows(kTable, {"step", "memory", "memoryNotOverlapComputationCommunication"}),
              ElementsAre(RowIs(8, 50, 40)));
}

TEST(ClusterTimeSummary, WritesRowsWithoutOpsOrWithThoseOfOneRank) {
  EXPECT_THAT(waitAndTransmit(analyse(kRecipe, inStep({{}, {}}))),
              ElementsAre(RowIs(0, 0), RowIs(0, 0)));
  EXPECT_THAT(waitAndTransmit(analyse(kRecipe, inStep({{{allReduce(0), 0, kUs}}, {}}))),
              ElementsAre(RowIs(0, 0), RowIs(0, 0)));
}

TEST(ClusterTimeSummary, WithoutStepMarksTheStepIsTheDevicesSpan) {
  std::vector<RankProfile> ranks = ranksWith({{}});
  ranks[0].stepTimes = {{.device = 0, .computing = 1, .free = 5000},
                        {.device = 3, .computing = 300, .notOverlapped = 80, .free = 500}};
  addTask(ranks[0], "MEMCPY_ASYNC", 100, 110, kNoStep);
  EXPECT_THAT(analyse(kRecipe, std::move(ranks)).rows(kTable, {"step", "stepTime", "memory"}),
              ElementsAre(RowIs(-1, 880, 10)));
}

TEST(ClusterTimeSummary, LeavesOutAndReportsACollectiveThatAMemberLacks) {
  const Analysed result =
      analyse(kRecipe, inStep({{{allReduce(0), 0, 50 * kUs}, {allReduce(1), 100 * kUs, 800 * kUs}},
                               {{allReduce(0), 0, 40 * kUs}}}));
  EXPECT_THAT(waitAndTransmit(result), ElementsAre(RowIs(10, 40), RowIs(0, 40)));
  EXPECT_THAT(result.notices, Contains(HasSubstr("counts 1 ops neither as wait nor as transmit")));
}

TEST(ClusterTimeSummary, ASendAndItsReceiveAreOneInstance) {
  const Analysed result = analyse(kRecipe, inStep({{{"hcom_send__001_0_1", 90 * kUs, 10 * kUs}},
                                                   {{"hcom_receive__001_5_1", 0, 100 * kUs}}}));
  EXPECT_THAT(waitAndTransmit(result), ElementsAre(RowIs(0, 10), RowIs(90, 10)));
}

TEST(ClusterTimeSummary, TransfersThatEndTogetherArePairedByTheEndsThatTheyName) {
  const Analysed result = analyse(
      kRecipe, inStep({{transfer("receive", 10, 102, 0, 2), transfer("send", 99, 100, 0, 1)},
                       {transfer("receive", 20, 101, 1, 0), transfer("send", 100, 102, 1, 2)},
                       {transfer("receive", 30, 100, 2, 1), transfer("send", 97, 101, 2, 0)}}));
  EXPECT_THAT(waitAndTransmit(result),
              ElementsAre(RowIs(92 - 4, 4 + 1), RowIs(81 - 1, 1 + 2), RowIs(70 - 2, 2 + 4)));
}

TEST(ClusterTimeCompareSummary, PutsEachTimeBesideTheBaselines) {
  const TempDir run;
  const TempDir baseline;
  const auto write = [](const TempDir& folder, int rank, const std::string& rows) {
    const std::string dump = folder / fmt::format("rank{}_ascend_pt", rank);
    putFile(fmt::format("{}/profiler_info_{}.json", dump, rank), "{}");
    putFile(
        dump + "/ASCEND_PROFILER_OUTPUT/step_trace_time.csv",
        "Step,Computing,Communication(Not Overlapped),Overlapped,Communication,Free,Stage,Bubble,"
        "Communication(Not Overlapped and Exclude Receive)\n" +
            rows);
  };
  write(run, 0, "1,100,20,5,25,30,150,0,20\n2,110,20,5,25,30,160,0,20\n");
  write(baseline, 0, "2,80,25,0,25,30,135,0,25\n3,1,1,0,1,1,3,0,1\n");
  const auto compare = [&](const std::string& against, std::optional<StepId> step = {}) {
    Settings settings = withOptions({{"bp", against}});
    settings.step = step;
    return analyseDumps("cluster_time_compare_summary", run.path(), settings);
  };

  const Analysed result = compare(baseline.path());
  EXPECT_THAT(result.rows("ClusterTimeCompareSummary"),
              ElementsAre(RowIs(0, 2, 160, 135, 25, 110, 80, 30, 20, 25, -5, 5, 0, 5, 25, 25, 0, 30,
                                30, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)));
  const ColumnNames columns = columnNamesOf(result.table("ClusterTimeCompareSummary"));
  EXPECT_THAT(std::span(columns).first(5),
              ElementsAre("rank", "step", "stepTime", "stepTimeBase", "stepTimeDiff"));
  EXPECT_FALSE(result.has(kTable));
  EXPECT_THAT(result.notices, Contains(HasSubstr("1 rows of this run and 1 of the baseline")));

  EXPECT_THAT(compare(baseline.path(), 1).failure,
              HasSubstr("in the baseline, the dumps have no step 1"));

  write(baseline, 0, "8,80,25,0,25,30,135,0,25\n9,1,1,0,1,1,3,0,1\n");
  const ColumnNames paired{"step", "stepTime", "stepTimeBase"};
  EXPECT_THAT(compare(baseline.path()).rows("ClusterTimeCompareSummary", paired),
              ElementsAre(RowIs(1, 150, 135), RowIs(2, 160, 3)));
  EXPECT_THAT(compare(baseline.path(), 2).rows("ClusterTimeCompareSummary", paired),
              ElementsAre(RowIs(2, 160, 3)));

  EXPECT_THAT(compare(baseline / "absent").failure, HasSubstr("give --bp the folder"));
  EXPECT_THAT(compare(TempDir().path()).failure, HasSubstr("give --bp the folder"));
}

}  // namespace
}  // namespace rankscope::testing::communication
