// The slow rank 1 loses 5 ms in MatMul, for which rank 0 waits in the allReduce. In milliseconds:
//
//           10   11          12   13           17   18    20          30
//   rank 0  |Cast|  MatMul   |Add |--------------- allReduce ---------|  Late
//   rank 1  |Cast|  MatMul                     |Add |--- allReduce ---|  Late
//
// Rank 1's clock is 1 s ahead.
#include "communication_example.hpp"

namespace rankscope::testing::communication {
namespace {

constexpr const char* kRecipe = "communication_bottleneck";
constexpr const char* kTable = "CommunicationBottleneck";
constexpr Ns kAhead = 1000 * kMs;

/// Each kernel's framework op and launch mirror its span, `lead` earlier.
void addKernel(RankProfile& rank, const std::string& name, Interval span, Ns lead) {
  const auto row = static_cast<Row>(rank.kernels.size());
  const Interval onHost{span.start - lead, span.end - lead};
  rank.frameworkCalls.push_back({{.span = onHost, .name = rank.strings.intern("aten::" + name)}});
  rank.cannCalls.push_back(
      {{.span = onHost, .name = rank.strings.intern("launch")}, CannLayer::Node});
  const DeviceEvent run{.span = span, .launch = row, .frameworkCall = row};
  rank.kernels.push_back({run, rank.strings.intern(name)});
  rank.tasks.push_back({run, TaskRole::Kernel});
}

std::vector<RankProfile> example(Ns hostLead) {
  std::vector<RankProfile> ranks = ranksWith({{{allReduce(0), 13 * kMs, 17 * kMs + 500}},
                                              {{allReduce(0), kAhead + 18 * kMs, 12 * kMs + 500}}});
  for (RankProfile& rank : ranks) {
    const int lost = 5 * rank.info.rank;
    const auto add = [&](const std::string& name, int startMs, int endMs) {
      const Ns clock = kAhead * rank.info.rank;
      addKernel(rank, name, {clock + startMs * kMs, clock + endMs * kMs}, hostLead);
    };
    add("Cast", 10, 11);
    add("MatMul", 11, 12 + lost);
    add("Add", 12 + lost, 13 + lost);
    add("Late", 40 + 2 * lost, 41 + 9 * lost);
  }
  return ranks;
}

std::string reasonOf(std::vector<RankProfile> ranks, const Settings& settings = {}) {
  return analyse(kRecipe, std::move(ranks), settings).rows(kTable, {"reason"}).at(0).at(0).text();
}

TEST(CommunicationBottleneck, BlamesTheKernelBeforeTheOpAndNoneAfterIt) {
  const Analysed result = analyse(kRecipe, example(5 * kMs));
  EXPECT_THAT(
      result.rows(kTable),
      ElementsAre(RowIs("13000", "30000.5", 17000.5, allReduce(0), 1, 0,
                        "[Device-bound]Device: max duration-diff op MatMul, diff 5000.0 us, "
                        "max start-time-diff op Add, diff 5000.0 us.")));
  EXPECT_EQ(result.table(kTable).at(0, "slowRankId").kind(), Cell::Kind::Integer);
  EXPECT_THAT(result.summary[1], StartsWith("  rank 1: for 1, by 5.000 ms"));
}

TEST(CommunicationBottleneck, NamesNoRankOnTheTerminalForAPipelinesBubble) {
  std::vector<RankProfile> ranks = example(5 * kMs);
  for (RankProfile& rank : ranks) rank.metadata.groups = {{.role = "pp", .ranks = {0, 1}}};
  const Analysed result = analyse(kRecipe, std::move(ranks));
  EXPECT_THAT(result.rows(kTable, {"slowRankId"}), ElementsAre(RowIs(1)));
  EXPECT_THAT(result.summary,
              ElementsAre(::testing::_, StartsWith("  another pipeline stage: for 1, by 5.000 ms"),
                          ::testing::HasSubstr("`rankscope cluster`")));
}

TEST(CommunicationBottleneck, LooksAtTheHostWhereTasksDoNotQueue) {
  EXPECT_EQ(
      reasonOf(example(0)),
      "[Host-bound] PyTorch: max duration-diff op aten::MatMul, diff 5000.0 us, max "
      "start-time-diff op aten::Add, diff 5000.0 us. | CANN: max duration-diff op node@launch, "
      "diff 5000.0 us, max start-time-diff op node@launch, diff 5000.0 us.");
}

TEST(CommunicationBottleneck, LeavesOutACannLevelThatDoesNotAlign) {
  std::vector<RankProfile> ranks = example(0);
  for (CannCall& call : ranks[0].cannCalls) call.layer = CannLayer::Acl;
  EXPECT_THAT(reasonOf(std::move(ranks)), ::testing::EndsWith("aten::Add, diff 5000.0 us."));
}

TEST(CommunicationBottleneck, SaysSoIfTheRanksWereNeverInStep) {
  EXPECT_EQ(reasonOf(example(5 * kMs), withOptions({{"start_ns_shifted", "0"}})),
            "[Device-bound] Tasks are not aligned between slow and fast NPU from the beginning");
}

TEST(CommunicationBottleneck, NeedsTheSlowRanksTasks) {
  EXPECT_EQ(reasonOf(ranksWith(oneCollective({100, 50}))),
            "[Failed] Insufficient data for analyzing slow NPU bottleneck");
}

TEST(CommunicationBottleneck, FindsNoSlowRankWithinFivePercent) {
  EXPECT_THAT(analyse(kRecipe, ranksWith(oneCollective({100, 96})))
                  .rows(kTable, {"slowRankId", "fastRankId", "reason"}),
              ElementsAre(RowIs(
                  kNull, kNull,
                  "[Completed] No slow NPU detected: execution time difference is less than 5%")));
}

TEST(CommunicationBottleneck, BlamesNoRankOfAGroupWithTheSameDigits) {
  std::vector<std::vector<Op>> ops = oneCollective({100, 50, 1, 900});
  ops[2][0].group = ops[3][0].group = "2001";
  EXPECT_THAT(analyse(kRecipe, ranksWith(ops)).rows(kTable, {"slowRankId", "fastRankId"}),
              ElementsAre(RowIs(1, 0)));
}

TEST(CommunicationBottleneck, BlamesTheSenderForALongReceive) {
  const Analysed result =
      analyse(kRecipe, ranksWith({{{"hcom_receive__001_0_1", 0, 900}, {allReduce(1), 1000, 5}},
                                  {{"hcom_send__001_0_1", 800, 100}}}));
  EXPECT_THAT(
      result.rows(kTable, {"slowRankId", "fastRankId", "reason"}),
      ElementsAre(RowIs(1, 0, ::testing::_),
                  RowIs(kNull, kNull, "[Failed] No data found for the communication operator")));
}

TEST(CommunicationBottleneck, TakesTheLongestOpsOfTheChosenRank) {
  std::vector<std::vector<Op>> ops(2);
  for (int i = 0; i < 40; ++i) {
    ops[0].push_back({allReduce(i), i * kMs, 100 - i});
    ops[1].push_back({allReduce(i), i * kMs, 100 + i});
  }
  const auto longest = [&](const Settings& settings) {
    return columnOf(analyse(kRecipe, ranksWith(ops), settings).table(kTable), "communicationOp");
  };
  EXPECT_THAT(longest(withOptions({{"rank_id", "1"}, {"top_num", "2"}})),
              ElementsAre(allReduce(39), allReduce(38)));
  EXPECT_THAT(longest({}), AllOf(SizeIs(10), Contains(allReduce(0))));
  EXPECT_THAT(longest({.ranks = {1}}), Contains(allReduce(39)));
}

TEST(CommunicationBottleneck, RefusesOptionsOutOfRange) {
  const auto failure = [](const char* option, const char* value) {
    return analyse(kRecipe, example(0), withOptions({{option, value}})).failure;
  };
  EXPECT_THAT(failure("rank_id", "7"), HasSubstr("give --rank_id one of 0-1"));
  EXPECT_THAT(failure("top_num", "0"), HasSubstr("positive"));
  EXPECT_THAT(failure("slow_npu_happen", "5"), HasSubstr("from 0 to 1"));
}

}  // namespace
}  // namespace rankscope::testing::communication
