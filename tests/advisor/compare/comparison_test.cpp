#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "advisor/compare/tables.hpp"
#include "testing/analysis.hpp"

namespace rankscope::advisor {
namespace {

using namespace ::rankscope::testing;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pair;

constexpr Ns kMs = 1'000'000;

RankLoad load(int rank, const std::vector<double>& computing, Parts present = Part::Kernels) {
  RankLoad result{.rank = rank, .present = present};
  for (const double time : computing) {
    result.steps.push_back({static_cast<StepId>(result.steps.size()), time});
  }
  return result;
}

TEST(Pairing, StaysWithinAStageAndAStep) {
  // The stages differ by far more than their ranks do, and so do the steps.
  const std::vector ranks{load(0, {100, 200}), load(1, {101, 220}), load(2, {500, 900}),
                          load(3, {501, 901})};
  EXPECT_THAT(pairWithinStages(ranks, {{0, 0}, {1, 0}, {2, 1}, {3, 1}}, Subject::Kernels, 0.05),
              ElementsAre(Pairing{Subject::Kernels, {1, 1}, {0, 1}, 0}));
}

TEST(Pairing, PassesOverRanksWithoutKernels) {
  const std::vector ranks{load(0, {100}), load(1, {300}, {}), load(2, {120})};
  EXPECT_THAT(pairWithinStages(ranks, {}, Subject::Kernels, 0.05),
              ElementsAre(Pairing{Subject::Kernels, {2, 0}, {0, 0}}));
  EXPECT_THAT(pairWithinStages(ranks, {}, Subject::Calls, 0), IsEmpty());
}

TEST(Pairing, MatchesRanksByIdElseByOrder) {
  const auto match = [](const std::vector<int>& target, const std::vector<int>& benchmark) {
    std::vector<RankLoad> own;
    std::vector<RankLoad> other;
    own.reserve(target.size());
    other.reserve(benchmark.size());
    for (const int rank : target) own.push_back(load(rank, {}));
    for (const int rank : benchmark) other.push_back(load(rank, {}));
    std::map<int, int> pairs;
    for (const Twins& each : matchRanks(own, other))
      pairs[each.target->rank] = each.benchmark->rank;
    return pairs;
  };
  EXPECT_THAT(match({1, 2, 3}, {0, 1, 3}), ElementsAre(Pair(1, 1), Pair(3, 3)));
  EXPECT_THAT(match({1, 2}, {7}), ElementsAre(Pair(1, 7), Pair(2, 7)));
  EXPECT_THAT(match({0, 1}, {8, 9}), ElementsAre(Pair(0, 8), Pair(1, 9)));
  EXPECT_THAT(match({0}, {8, 9}), IsEmpty());
}

TEST(Pairing, FindsTheRankThatLostMostAgainstItsTwin) {
  const std::vector target{load(0, {900}), load(1, {150, 170})};
  const std::vector benchmark{load(0, {890}), load(1, {100})};
  const std::vector<Twins> twins = matchRanks(target, benchmark);
  EXPECT_EQ(worstOf(twins, Subject::Kernels)->target->rank, 1);
  EXPECT_THAT(rowsOf(rankByRank(twins), {"rank_id", "compute(us)", "Time Lost(us)"}),
              ElementsAre(RowIs(1, 160, 60), RowIs(0, 900, 10)));
}

void addCall(RankProfile& rank, const char* name, Ns start, Ns end, ThreadId thread = 1,
             FrameworkCallKind kind = FrameworkCallKind::Op) {
  rank.frameworkCalls.push_back({{{start, end}, 1, thread, rank.strings.intern(name)}, kind});
}

void addKernel(RankProfile& rank, const char* type, Ns duration, Row call = kNoRow) {
  Kernel& kernel = rank.kernels.emplace_back();
  kernel.span = {0, duration};
  kernel.step = 1;
  kernel.name = kernel.type = rank.strings.intern(type);
  kernel.frameworkCall = call;
}

RankProfile linearLayer() {
  RankProfile rank;
  addCall(rank, "ProfilerStep#1", 0, 100 * kMs);
  addCall(rank, "autograd::engine::evaluate_function: AddmmBackward0", 0, 12 * kMs);
  addCall(rank, "aten::linear", 1 * kMs, 11 * kMs);
  addCall(rank, "aten::add", 1 * kMs, 3 * kMs, /*thread=*/2);
  addCall(rank, "forward", 2 * kMs, 9 * kMs, 1, FrameworkCallKind::Python);
  addCall(rank, "aten::addmm", 2 * kMs, 8 * kMs);
  addKernel(rank, "MatMul", 7, 5);
  addKernel(rank, "Cast", 2, 2);
  addKernel(rank, "Orphan", 1);
  return rank;
}

std::vector<std::pair<std::string, Ns>> totalsByName(const KernelTotals& totals) {
  std::vector<std::pair<std::string, Ns>> sums;
  sums.reserve(totals.rows.size());
  for (const KernelTotal& row : totals.rows) sums.emplace_back(row.name, row.timing.total);
  return sums;
}

TEST(Totals, SelfTimeLeavesOutOperatorsInsideOnTheSameThread) {
  EXPECT_THAT(totalsByName(totalsOf(linearLayer(), Grouping::Type, 1).selfTimes),
              ElementsAre(Pair("aten::add", 2 * kMs), Pair("aten::addmm", 6 * kMs),
                          Pair("aten::linear", 4 * kMs), Pair(HasSubstr("autograd"), 2 * kMs)));
  EXPECT_THAT(totalsOf(linearLayer(), Grouping::Type, 2).calls.rows, IsEmpty());
}

TEST(Totals, KernelsGoToTheOutermostOperator) {
  EXPECT_THAT(totalsByName(totalsOf(linearLayer(), Grouping::Operator, {}).kernels),
              ElementsAre(Pair("Orphan", 1), Pair("aten::linear", 9)));
}

RC_GTEST_PROP(Totals, SelfTimesOfNestedCallsAddUpToTheOutermost,
              (const std::vector<std::uint8_t>& margins)) {
  constexpr Ns kOutermost = 1 * kMs;
  RankProfile rank;
  addCall(rank, "outer", 0, kOutermost);
  Ns inset = 0;
  for (const std::uint8_t margin : margins) {
    inset += margin;
    addCall(rank, margin % 2 == 0 ? "even" : "odd", inset, kOutermost - inset);
  }
  Ns sum = 0;
  for (const KernelTotal& row : totalsOf(rank, Grouping::Type, {}).selfTimes.rows) {
    sum += row.timing.total;
  }
  RC_ASSERT(sum == kOutermost);
}

TEST(Comparison, RatiosAreOfOneStep) {
  const RankTotals twoSteps{{{{"Add", "", {4, 8000, 1000, 3000}}}, 2}};
  const RankTotals oneStep{
      {{{"Add", "", {2, 2000, 1000, 1000}}, {"Mul", "", {1, 500, 500, 500}}}, 1}};
  const Comparison made = compareSides({{}, false, Grouping::Type, twoSteps, oneStep});
  EXPECT_THAT(rowsOf(made.rows, {"Kernel Type", "Diff Total Ratio", "Time Lost(us)"}),
              ElementsAre(RowIs("Add", 0.5, 2), RowIs("Mul", ::testing::_, -0.5)));
  EXPECT_TRUE(std::isinf(made.rows.at(1, "Diff Total Ratio").real()));
  EXPECT_DOUBLE_EQ(made.lostUs, 1.5);
}

Comparisons compareRanksOf(const std::vector<Ns>& matMulTimes) {
  std::vector<RankProfile> ranks;
  for (const Ns time : matMulTimes) {
    RankProfile& rank = ranks.emplace_back();
    rank.info.rank = static_cast<int>(ranks.size()) - 1;
    addKernel(rank, "Add", 10 * kMs);
    addKernel(rank, "MatMul", time);
    rank.stepTimes.push_back({.step = 1, .computing = usFromNs(10 * kMs + time)});
  }
  const Analysed run =
      analyse(kComparison, std::move(ranks), withOptions({{"min_spread", "0.05"}}));
  return comparisonsOf({run.analysis});
}

TEST(Comparison, NamesTheKernelOnWhichTheSlowestRankLoses) {
  const Comparisons result = compareRanksOf({90 * kMs, 89 * kMs, 119 * kMs});
  ASSERT_EQ(result.made.size(), 1U);
  EXPECT_EQ(result.made[0].rows.schema().name, "Kernel compare of Rank2 Step1 and Rank1 Step1");
  EXPECT_THAT(rowsOf(result.made[0].rows, {"Kernel Type", "Time Lost(us)"}),
              ElementsAre(RowIs("MatMul", 30'000), RowIs("Add", 0)));
}

TEST(Comparison, SaysWhyCloseRanksAreNotCompared) {
  const Comparisons result = compareRanksOf({90 * kMs, 89 * kMs, 93 * kMs});
  EXPECT_THAT(result.made, IsEmpty());
  EXPECT_THAT(result.notMade.at(0).en, HasSubstr("within 5%"));
}

}  // namespace
}  // namespace rankscope::advisor
