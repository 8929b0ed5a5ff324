// cann_api_sum, free_analysis and mstx_sum on worked examples.
#include "rank_sketch.hpp"

namespace rankscope::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

/// A time of 2025, where doubles are 256 ns apart.
constexpr Ns kNow = 1'736'414'119'000'000'000;

RankSketch launching(int id, std::initializer_list<Ns> durations) {
  RankSketch rank(id);
  Ns start = 0;
  for (const Ns duration : durations) {
    rank.call("launch", {start, start + duration});
    start += duration;
  }
  return rank;
}

TEST(CannApiSum, DescribesEachRank) {
  RankSketch rank = launching(3, {10, 20, 60});
  rank.call("sync", {1000, 1210});
  EXPECT_THAT(analyse("cann_api_sum", finished(rank)).rows("CannApiSumRank"),
              ElementsAre(RowIs("sync", 70, 210, 1, 210, 210, 210, 210, 210, 210, 0, 3),
                          RowIs("launch", 30, 90, 3, 30, 10, 15, 20, 40, 60, 21.6, 3)));
}

TEST(CannApiSum, TakesQuantilesAndDeviationFromAllCalls) {
  // 10, 10, 20, 60, 100: the squared deviations add up to 6200, and 6200 / 5 is 35.2 squared.
  EXPECT_THAT(
      analyse("cann_api_sum", finished(launching(0, {10, 20, 60}), launching(1, {100, 10})))
          .rows("CannApiSum"),
      ElementsAre(RowIs("launch", 100, 200, 5, 40, 10, 20, 60, 10, 100, 35.2, "0, 1", "1")));
}

/// The device is idle for 1000 us between two kernels. All times are in ns after `kNow`.
RankSketch idleBetween(Ns nextOpEnd, Interval nextLaunch) {
  const auto at = [](Interval span) { return Interval{kNow + span.start, kNow + span.end}; };
  RankSketch rank(0);
  const Row firstOp = rank.op("a", at({0, 1'001}));
  const Row firstLaunch = rank.call("launch", at({2'000, 12'003}));
  const Row secondOp = rank.op("b", at({1'500, nextOpEnd}));
  const Row secondLaunch = rank.call("launch", at(nextLaunch));
  rank.kernel("a", at({20'000, 100'500}));
  rank.task("AI_CORE", at({20'000, 100'500}), firstOp, firstLaunch);
  rank.kernel("b", at({1'100'500, 1'200'000}));
  rank.task("AI_CORE", at({1'100'500, 1'200'000}), secondOp, secondLaunch);
  return rank;
}

RankSketch idleInPyTorch() {
  return idleBetween(900'008, {950'000, 960'000});
}

Value reasonOf(RankSketch rank) {
  return analyse("free_analysis", finished(rank)).rows("FreeAnalysis", {"reason"}).at(0).at(0);
}

TEST(FreeAnalysis, BlamesPyTorchToTheNanosecondWithoutCommunicationOps) {
  const Analysed result = analyse("free_analysis", finished(idleInPyTorch()));
  EXPECT_THAT(
      result.rows("FreeAnalysis"),
      ElementsAre(RowIs(0, "1736414119000100.5", "1736414119001100.5", 1000, 899.007, 947.997,
                        "Idle Pytorch layer: no task dispatched in 899.007 us", "unknown", kNull)));
  EXPECT_THAT(result.notices, IsEmpty());
}

TEST(FreeAnalysis, SeesThroughATwinKernelAndNamesTheHostsPause) {
  RankSketch sketch(0);
  sketch.kernel("k", {0, 1000});
  sketch.kernel("allreduceAicpuKernel", {500, 9000});
  sketch.commOp("1", {8000, 9000});
  std::vector<RankProfile> ranks = finished(sketch);
  ranks[0].gcPauses.push_back({.span = {2000, 7000}});
  const Analysed result = analyse("free_analysis", std::move(ranks));
  EXPECT_THAT(result.rows("FreeAnalysis", {"duration(us)", "hostCause"}),
              ElementsAre(RowIs(7, "gc")));
}

TEST(FreeAnalysis, BlamesCannOnceATaskWaits50UsLonger) {
  EXPECT_EQ(reasonOf(idleBetween(900'000, {950'999, 960'000})),
            "Abnormal CANN layer: long time between two node@launch 938.996 us");
  EXPECT_THAT(reasonOf(idleBetween(900'000, {950'998, 960'000})), TextThat(HasSubstr("Pytorch")));
  EXPECT_EQ(reasonOf(idleBetween(3'000, {100'000, 1'000'000})),
            "Abnormal CANN layer: long node@launch 900.0 us");
}

TEST(FreeAnalysis, CountsOtherTasksInTheGap) {
  RankSketch rank = idleInPyTorch();
  rank.task("EVENT_WAIT", {kNow + 200'000, kNow + 300'000});
  rank.task("MEMCPY_ASYNC", {kNow + 250'000, kNow + 260'000});
  rank.task("MEMCPY_ASYNC", {kNow + 900'000, kNow + 900'000});
  EXPECT_THAT(analyse("free_analysis", finished(rank))
                  .rows("FreeAnalysis", {"pytorchIdleTime(us)", "cannIdleTime(us)", "reason"}),
              ElementsAre(RowIs(kNull, kNull,
                                "Device task running: 2 MEMCPY_ASYNC tasks, 1 EVENT_WAIT tasks, "
                                "max remaining free 600.0 us")));
}

TEST(FreeAnalysis, LooksPastMarkersThatShareTheEdgesOfTheGap) {
  RankSketch rank = idleInPyTorch();
  rank.task("MsTx", {kNow + 50'000, kNow + 100'500});
  rank.task("MsTx", {kNow + 1'100'500, kNow + 1'300'000});
  EXPECT_THAT(reasonOf(std::move(rank)), TextThat(HasSubstr("899.007 us")));
}

TEST(FreeAnalysis, ListsTheLongestGapsAndSaysWhatItCannotExplain) {
  RankSketch rank(0);
  for (const Ns start : {0, 3000, 10000, 14000, 18000}) rank.kernel("k", {start, start + 1000});
  rank.commOp("1", {4000, 9500});
  rank.task("AI_CORE", {10000, 11000});
  rank.task("AI_CORE", {14000, 15000});
  const Analysed result = analyse("free_analysis", finished(rank), withOptions({{"top_num", "3"}}));
  EXPECT_THAT(result.rows("FreeAnalysis", {"startTime(us)", "duration(us)", "reason"}),
              ElementsAre(RowIs("11", 3, "Skip free analysis due to no pytorch dispatch time."),
                          RowIs("15", 3, "Skip free analysis due to no prev or next task."),
                          RowIs("1", 2, "Skip free analysis due to no prev or next task.")));
  EXPECT_THAT(result.notices, ElementsAre(HasSubstr("no CANN calls")));
}

TEST(FreeAnalysis, RefusesACountBelowOne) {
  EXPECT_THAT(
      analyse("free_analysis", finished(idleInPyTorch()), withOptions({{"top_num", "0"}})).failure,
      HasSubstr("--top_num"));
}

const ColumnNames kRegionTimes{"Name", "FrameworkDurationNs", "CannDurationNs", "DeviceDurationNs"};

Mark& rangeOnStream(RankSketch& rank, const char* name, Interval span, ThreadId thread = 1) {
  Mark& range = rank.range("", name, span, thread);
  range.connectionId = 7;
  return range;
}

TEST(MstxSum, TimesAPairOfMarksInThreeLayers) {
  RankSketch rank(0);
  rank.task("MsTx", {0, 0});
  const auto mark = [&](const char* name, Ns inFramework, Ns inCann, Ns onDevice) {
    const Row op = rank.op("mstx_mark_op", {inFramework, inFramework + 1});
    Mark& added = rank.mark(name, inCann);
    added.frameworkCall = op;
    added.deviceSpan = {onDevice, onDevice + 5};
  };
  mark("load_start", 100, 110, 1000);
  mark("load_stop", 400, 450, 1700);
  EXPECT_THAT(analyse("mstx_sum", finished(rank)).rows("MSTXMarkStats"),
              ElementsAre(RowIs(0, "load", 300, 100, 340, 100, 700, 100, 0, 0)));
}

TEST(MstxSum, ClosesTheLatestMarkOfTheThreadAndWarnsOfTheRest) {
  RankSketch rank(0);
  rank.mark("x_start", 0);
  rank.mark("x_start", 10);
  rank.mark("x_stop", 15, 2);
  rank.mark("x_stop", 30);
  rank.mark("x_stop", 100);
  rank.mark("y_start", 200);
  rank.mark("note", 300);
  const Analysed result = analyse("mstx_sum", finished(rank));
  EXPECT_THAT(result.rows("MSTXMarkStats", kRegionTimes),
              ElementsAre(RowIs("x_1", 0, 100, 0), RowIs("x_0", 0, 20, 0)));
  EXPECT_THAT(result.notices,
              ElementsAre(HasSubstr("2 marks without a partner, the first 'x_stop'")));
}

TEST(MstxSum, NestsRangesPerThreadAndKeepsEveryNanosecond) {
  RankSketch rank(0);
  rank.task("MsTx", {0, 0});
  rangeOnStream(rank, "outer", {0, 100}).deviceSpan = {kNow, kNow + 85'002};
  rangeOnStream(rank, "twin", {0, 100});
  rangeOnStream(rank, "inner", {10, 50});
  rangeOnStream(rank, "elsewhere", {20, 30}, 2);
  rank.range("", "host only", {5, 60});
  const Analysed result = analyse("mstx_sum", finished(rank));
  EXPECT_THAT(
      result.rows("MSTXMarkStats", kRegionTimes),
      ElementsAre(RowIs("outer", 0, 100, 85'002), RowIs("outer::twin", 0, 100, kNull),
                  RowIs("outer::twin::inner", 0, 40, kNull), RowIs("elsewhere", 0, 10, kNull)));
  EXPECT_THAT(result.rows("MSTXAllDeviceStats", {"Name", "Count", "MeanNs", "MinRank", "SumNs"}),
              ::testing::Contains(RowIs("elsewhere", 0, kNull, kNull, 0)));
}

TEST(MstxSum, NamesRangesByPathToADepthOf100) {
  RankSketch rank(0);
  for (Ns depth = 1; depth <= 101; ++depth) {
    rangeOnStream(rank, depth == 101 ? "deepest" : "r", {depth, 1000 - depth});
  }
  const Values names = columnOf(analyse("mstx_sum", finished(rank)).table("MSTXMarkStats"), "Name");
  EXPECT_EQ(names.at(99).text().size(), 100 + 2 * 99);
  EXPECT_EQ(names.at(100), "deepest");
}

TEST(MstxSum, PoolsEachStepOverTheRanksMostDispersedFirst) {
  std::vector<RankProfile> ranks;
  for (const auto& [id, slowness] : {std::pair{2, 50}, {3, 10}, {4, 20}, {5, 10}}) {
    RankSketch rank(id);
    rangeOnStream(rank, "even", {0, 10}).step = 9;
    rangeOnStream(rank, "uneven", {20, 20 + slowness}).step = 9;
    rangeOnStream(rank, "even", {200, 230}).step = 10;
    ranks.push_back(rank.finish());
  }
  const Analysed result = analyse("mstx_sum", std::move(ranks));
  EXPECT_THAT(result.rows("MSTXAllCannStats"),
              ElementsAre(RowIs("uneven", 4, 22.5, Near(18.93, 0.01), 10, 3, 10, 15, 27.5, 50, 2,
                                90, 25, 9),
                          RowIs("even", 4, 10, 0, 10, 2, 10, 10, 10, 10, 2, 40, 0, 9),
                          RowIs("even", 4, 30, 0, 30, 2, 30, 30, 30, 30, 2, 120, 0, 10)));
  EXPECT_THAT(result.rows("MSTXAllFrameworkStats", {"MinRank", "MaxRank"}),
              ::testing::Each(RowIs(0, 0)));
  const Rows regions = result.rows("MSTXMarkStats", {"index", "CannDurationRatio(%)", "Rank"});
  EXPECT_THAT(Rows(regions.begin(), regions.begin() + 4),
              ElementsAre(RowIs(0, 60, 3), RowIs(1, 60, 5), RowIs(2, Near(55.56, 0.01), 2),
                          RowIs(3, 50, 4)));
}

TEST(MstxSum, GivesEmptyTablesIfNoMarkEnclosesAnything) {
  RankSketch rank(0);
  rank.mark("note", 0);
  const Analysed result = analyse("mstx_sum", finished(rank));
  ASSERT_EQ(result.tables.size(), 4);
  for (const Table& table : result.tables) EXPECT_TRUE(table.empty());
}

}  // namespace
}  // namespace rankscope::testing
