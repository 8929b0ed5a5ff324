// compute_op_sum, freq_analysis, ep_load_balance and computational_op_masking on worked examples.
#include "rank_sketch.hpp"

namespace rankscope::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

Kernel& addKernel(RankSketch& rank, const char* type, const char* shapes, Ns duration) {
  Kernel& kernel = rank.kernel(std::string("aclnn") + type, {0, duration});
  kernel.type = rank.symbol(type);
  kernel.core = rank.symbol("AI_CORE");
  kernel.inputs.shapes = rank.symbol(shapes);
  return kernel;
}

std::vector<RankProfile> twoRanksOfKernels() {
  RankSketch first(0);
  addKernel(first, "MatMul", "2,2", 10);
  addKernel(first, "MatMul", "2,2", 20);
  addKernel(first, "MatMul", "4,4", 60);
  addKernel(first, "Add", "8", 5);
  RankSketch second(1);
  addKernel(second, "MatMul", "2,2", 110);
  return finished(first, second);
}

TEST(ComputeOpSum, PoolsTheKernelsOfAllRanks) {
  const Analysed result = analyse("compute_op_sum", twoRanksOfKernels());
  // 10, 20, 60, 110: the squared deviations add up to 6200.
  EXPECT_THAT(result.rows("ComputeOpAllRankStats"),
              ElementsAre(RowIs("MatMul", "AI_CORE", 4, 50, Near(45.4606, 1e-4), 10, 17.5, 40, 72.5,
                                110, 200),
                          RowIs("Add", "AI_CORE", 1, 5, kNull, 5, 5, 5, 5, 5, 5)));
  EXPECT_THAT(result.summary.at(0), StartsWith("compute_op_sum: 5 kernels"));
  EXPECT_THAT(result.summary.at(1), HasSubstr("97.6%  MatMul"));
}

TEST(ComputeOpSum, OrdersTheRowsOfAllRanksByTime) {
  const Analysed result = analyse("compute_op_sum", twoRanksOfKernels());
  EXPECT_THAT(result.rows("ComputeOpPerRankStatsByOpType", {"OpType", "SumNs", "Rank"}),
              ElementsAre(RowIs("MatMul", 110, 1), RowIs("MatMul", 90, 0), RowIs("Add", 5, 0)));
  EXPECT_THAT(result.rows("ComputeOpPerRankStatsByOpName", {"InputShapes", "SumNs", "Rank"}),
              ElementsAre(RowIs("\"2,2\"", 110, 1), RowIs("\"4,4\"", 60, 0),
                          RowIs("\"2,2\"", 30, 0), RowIs("\"8\"", 5, 0)));
}

TEST(ComputeOpSum, CanLeaveOutTheNames) {
  const Analysed result =
      analyse("compute_op_sum", twoRanksOfKernels(), withOptions({{"exclude_op_name", "true"}}));
  EXPECT_TRUE(result.has("ComputeOpPerRankStatsByOpType"));
  EXPECT_FALSE(result.has("ComputeOpPerRankStatsByOpName"));
}

TEST(ComputeOpSum, KeepsKernelsWhoseStringsAreMissing) {
  RankSketch rank(0);
  rank.kernel("", {0, 7});
  EXPECT_THAT(analyse("compute_op_sum", finished(rank))
                  .rows("ComputeOpPerRankStatsByOpName",
                        {"OpName", "OpType", "TaskType", "InputShapes", "SumNs"}),
              ElementsAre(RowIs("N/A", "N/A", "N/A", "N/A", 7)));
}

TEST(ComputeOpSum, SaysWhyKernelsHaveNoTypes) {
  RankSketch rank(0);
  rank.kernel("", {0, 7});
  EXPECT_THAT(analyse("compute_op_sum", finished(rank)).summary.back(), HasSubstr("from Level1"));
}

TEST(ComputeOpSum, CountsAKernelInTheStepThatLaunchedIt) {
  RankSketch rank(0);
  rank.step(1, {0, 100});
  rank.step(2, {100, 200});
  rank.kernel("late", {150, 160}).step = 1;
  rank.kernel("other", {170, 190}).step = 2;
  EXPECT_THAT(analyse("compute_op_sum", finished(rank), {.step = 1})
                  .rows("ComputeOpPerRankStatsByOpName", {"OpName"}),
              ElementsAre(RowIs("late")));
}

TEST(ComputeOpSum, GivesEmptyTablesForAStepWithoutKernels) {
  RankSketch rank(0);
  rank.step(1, {0, 100});
  rank.kernel("outside", {150, 160});
  const Analysed result = analyse("compute_op_sum", finished(rank), {.step = 1});
  ASSERT_EQ(result.tables.size(), 3);
  for (const Table& table : result.tables) EXPECT_TRUE(table.empty());
}

RankSketch runningAt(int id, std::initializer_list<int> frequencies) {
  RankSketch rank(id);
  for (const int megahertz : frequencies) rank.frequency(megahertz);
  return rank;
}

TEST(FreqAnalysis, TellsIdleRanksFromThrottledOnes) {
  const Analysed result =
      analyse("freq_analysis", finished(runningAt(0, {1800, 1800}), runningAt(1, {1800, 800, 1800}),
                                        runningAt(2, {800}), runningAt(3, {1800, 1650, 800})));
  EXPECT_THAT(result.rows("FreeFrequencyRanks"),
              ElementsAre(RowIs(1, "[800, 1800]"), RowIs(2, "[800]")));
  EXPECT_THAT(result.rows("AbnormalFrequencyRanks"), ElementsAre(RowIs(3, "[800, 1650, 1800]")));
  EXPECT_THAT(result.summary, ElementsAre("freq_analysis: 1 of 4 ranks stay at 1800 MHz",
                                          HasSubstr("record no rated clock"),
                                          "  abnormal clock: rank 3", "  idle at times: rank 1-2"));
}

TEST(FreqAnalysis, GoesByTheRatedClockOfTheChip) {
  std::vector<RankProfile> ranks = finished(runningAt(0, {1650}), runningAt(1, {1650}));
  const auto abnormal = [](std::vector<RankProfile> job) {
    return analyse("freq_analysis", std::move(job)).rows("AbnormalFrequencyRanks");
  };
  EXPECT_THAT(abnormal(finished(runningAt(0, {1650}), runningAt(1, {1650}))), IsEmpty());
  ranks[0].hardware = {.megahertz = 1650};
  ranks[1].hardware = {.megahertz = 1850};
  EXPECT_THAT(abnormal(std::move(ranks)), ElementsAre(RowIs(1, "[1650]")));
}

TEST(FreqAnalysis, GivesEmptyTablesForHealthyRanks) {
  const Analysed result = analyse("freq_analysis", finished(runningAt(0, {1800})));
  EXPECT_THAT(result.rows("FreeFrequencyRanks"), IsEmpty());
  EXPECT_THAT(result.rows("AbnormalFrequencyRanks"), IsEmpty());
}

RankSketch expert(int id, std::vector<int> group, std::initializer_list<const char*> shapes) {
  RankSketch rank(id);
  rank.group("1", "dp", {0, 1, 2, 3});
  if (!group.empty()) rank.group("2", "exp", std::move(group));
  addKernel(rank, "MatMul", "999,64;64,64;64", 1);
  for (const char* shape : shapes) addKernel(rank, "GroupedMatmul", shape, 1);
  return rank;
}

TEST(EpLoadBalance, AddsUpTokensAndRanksTheGroupsBySpread) {
  const Analysed result = analyse(
      "ep_load_balance", finished(expert(0, {0, 1}, {"100,64;8,64,32;;;8", "20,64;8,64,32;8"}),
                                  expert(1, {0, 1}, {"110,64;8,64,32;;;8"}),
                                  expert(2, {2, 3}, {"30,64;40,64;8,64,32;8"}),
                                  expert(3, {2, 3}, {"5,64;8,64,32;8"})));
  EXPECT_THAT(result.rows("EPTokensSummary"),
              ElementsAre(RowIs(0, "0,1", 120), RowIs(1, "0,1", 110), RowIs(2, "2,3", 70),
                          RowIs(3, "2,3", 5)));
  EXPECT_THAT(result.rows("TopEPTokensInfo"), ElementsAre(RowIs("2,3", 65), RowIs("0,1", 10)));
  EXPECT_THAT(result.notices, IsEmpty());
}

TEST(EpLoadBalance, KnowsTheExpertGroupByAnyOfItsRoles) {
  for (const char* role : {"ep", "mc2"}) {
    RankSketch rank = expert(0, {}, {"100,64;8,64,32;8"});
    rank.group("2", role, {0, 4});
    EXPECT_THAT(analyse("ep_load_balance", finished(rank)).rows("EPTokensSummary"),
                ElementsAre(RowIs(0, "0,4", 100)));
  }
}

TEST(EpLoadBalance, CountsARankWithoutExpertKernelsAsZero) {
  const Analysed result = analyse(
      "ep_load_balance", finished(expert(0, {0, 1}, {"100,64;8,64,32;8"}), expert(1, {0, 1}, {})));
  EXPECT_THAT(result.rows("TopEPTokensInfo"), ElementsAre(RowIs("0,1", 100)));
}

TEST(EpLoadBalance, ReportsRanksWithoutAGroupAndShapesItCannotRead) {
  const Analysed result = analyse(
      "ep_load_balance",
      finished(expert(0, {0}, {"7,64;8;8", "x,64;8;8", "5,64", "9223372036854775807;1;8;8"}),
               expert(1, {}, {"100,64;8,64,32;8"})));
  EXPECT_THAT(result.rows("EPTokensSummary"), ElementsAre(RowIs(0, "0", 7)));
  EXPECT_THAT(result.notices, ElementsAre(HasSubstr("3 GroupedMatmul kernels"),
                                          HasSubstr("rank 1: left out of ep_load_balance")));
}

TEST(EpLoadBalance, CannotRunWithoutKernelTypes) {
  RankSketch rank(0);
  rank.group("2", "exp", {0});
  rank.kernel("aclnnGroupedMatmul", {0, 1});
  EXPECT_THAT(analyse("ep_load_balance", finished(rank)).failure, HasSubstr("Level1"));
}

TEST(EpLoadBalance, ListsTwentyGroups) {
  std::vector<RankProfile> ranks;
  ranks.reserve(21);
  for (int id = 0; id < 21; ++id) ranks.push_back(expert(id, {id}, {}).finish());
  EXPECT_EQ(analyse("ep_load_balance", std::move(ranks)).table("TopEPTokensInfo").rowCount(), 20);
}

constexpr const char* kMasking = "ComputationalOperatorMaskingLinearity";

/// The dp op reaches from step 1 into step 2.
std::vector<RankProfile> overlappingRank() {
  RankSketch rank(5);
  rank.step(1, {0, 300});
  rank.step(2, {300, 700});
  rank.group("11", "dp");
  rank.group("22", "edp");
  rank.group("33", "dp_cp");
  rank.commOp("11", {200, 400}).step = 1;
  rank.commOp("22", {350, 500}).step = 2;
  rank.commOp("33", {0, 700}).step = 1;
  rank.kernel("a", {100, 220}).step = 1;
  rank.kernel("b", {210, 230}).step = 1;
  rank.kernel("c", {380, 420}).step = 1;
  return finished(rank);
}

TEST(ComputationalOpMasking, ClipsEachSetToTheStep) {
  const Analysed result = analyse("computational_op_masking", overlappingRank());
  EXPECT_THAT(result.rows(kMasking),
              ElementsAre(RowIs(1, "dp+edp", 0, 300, 100, 1.0 / 3, 70, 0.23333, 5),
                          RowIs(2, "dp+edp", 300, 700, 200, 0.5, 160, 0.4, 5),
                          RowIs(1, "edp", 0, 300, 0, 0, 0, 0, 5),
                          RowIs(2, "edp", 300, 700, 150, 0.375, 110, 0.275, 5),
                          RowIs(1, "dp", 0, 300, 100, 1.0 / 3, 70, 0.23333, 5),
                          RowIs(2, "dp", 300, 700, 100, 0.25, 80, 0.2, 5)));
  EXPECT_EQ(result.summary.at(1), "  dp+edp: 42.9% of step time, 32.9% not hidden by computation");
}

TEST(ComputationalOpMasking, GivesAStepAloneTheSameRow) {
  Settings settings = withOptions({{"parallel_types", " dp "}});
  settings.step = 2;
  EXPECT_THAT(analyse("computational_op_masking", overlappingRank(), settings).rows(kMasking),
              ElementsAre(RowIs(2, "dp", 300, 700, 100, 0.25, 80, 0.2, 5)));
}

TEST(ComputationalOpMasking, GivesAnEmptyTableIfNoSetHasOps) {
  EXPECT_THAT(analyse("computational_op_masking", overlappingRank(),
                      withOptions({{"parallel_types", "pp"}}))
                  .rows(kMasking),
              IsEmpty());
}

TEST(ComputationalOpMasking, RefusesEmptySetsAndMembers) {
  for (const char* sets : {"dp;", "dp,,tp", ";"}) {
    const Settings settings = withOptions({{"parallel_types", sets}});
    EXPECT_THAT(analyse("computational_op_masking", overlappingRank(), settings).failure,
                HasSubstr("empty set or member"));
  }
}

TEST(ComputationalOpMasking, CannotRunWithoutGroups) {
  std::vector<RankProfile> ranks = overlappingRank();
  ranks[0].metadata.groups.clear();
  EXPECT_THAT(analyse("computational_op_masking", std::move(ranks)).failure,
              HasSubstr("no parallel_group_info"));
}

}  // namespace
}  // namespace rankscope::testing
