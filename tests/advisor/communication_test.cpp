#include "advisor/advisor_testing.hpp"

namespace rankscope::advisor {
namespace {

Report adviseOnPackets(int small, int large) {
  Rank rank;
  for (int i = 0; i < small + large; ++i) {
    rank.transfer(1000 * i, 0.5, Transport::Sdma, i < small ? 1 : 16, 0.25);
  }
  return advise(rank.transfer(50'000, 1, Transport::Rdma, 1, 0.5));
}

TEST(SmallPackets, FiresAboveAFifth) {
  const Advice advice = findingOf(adviseOnPackets(3, 5), "small_packets");
  EXPECT_THAT(columnNamesOf(advice.evidence.at(0).rows),
              ElementsAre("SDMA total count", "Small SDMA count", "Small SDMA ratio",
                          "Small SDMA duration(ms)"));
  EXPECT_THAT(evidenceOf(advice), ElementsAre(RowIs(8, 3, 0.375, 0.75)));
  EXPECT_EQ(advice.stakeUs, 375);
}

TEST(SmallPackets, AdvisesOnZeroOnlyForAllGathersOutsideMegatron) {
  const auto remedies = [](const char* op, bool isMegatron) {
    Rank rank;
    if (isMegatron) rank->metadata.parallel = ParallelSizes{.data = 2};
    return remediesOf(
        findingOf(advise(rank.transfer(0, 1, Transport::Sdma, 1, 0.5, op)), "small_packets"));
  };
  EXPECT_THAT(remedies("hcom_allGather__1_0_1", false), HasSubstr("ZeRO"));
  EXPECT_THAT(remedies("hcom_allGather__1_0_1", true), Not(HasSubstr("ZeRO")));
  EXPECT_THAT(remedies("hcom_allReduce__1_0_1", false), Not(HasSubstr("ZeRO")));
}

TEST(SmallPackets, HasNothingAtStakeUnderCompute) {
  Rank rank;
  rank.kernel(0, 2000).transfer(500, 1, Transport::Sdma, 1, 0.5);
  EXPECT_EQ(findingOf(advise(rank), "small_packets").stakeUs, 0);
}

TEST(SmallPackets, PassesAFifth) {
  EXPECT_EQ(outcomeOf(adviseOnPackets(1, 4), "small_packets"), "clean");
}

TEST(BandwidthContention, FiresOnASlowTransferDuringAMatmul) {
  Rank rank;
  rank.kernel(500, 100, {"aclnnMatmul", "MatMulV2", "AI_CORE"})
      .transfer(0, 2, Transport::Sdma, 9, 1, "hcom_allGather__1_0_1");
  const Advice advice = findingOf(advise(rank), "bandwidth_contention");
  EXPECT_THAT(evidenceOf(advice), ElementsAre(RowIs("hcom_allGather__1_0_1", 2, 9)));
  EXPECT_EQ(advice.stakeUs, 500);
}

TEST(BandwidthContention, PassesFastAndSeparateTransfers) {
  Rank rank;
  rank.kernel(500, 100, {"aclnnMatmul", "MatMulV2", "AI_CORE"}).kernel(5000, 100);
  rank.transfer(0, 2, Transport::Sdma, 15, 1).transfer(4500, 2, Transport::Sdma, 9, 1);
  EXPECT_EQ(outcomeOf(advise(rank), "bandwidth_contention"), "clean");
}

/// One op, with each rank's elapsed and RDMA time.
Report adviseOnRdma(const std::vector<std::pair<double, double>>& times) {
  std::vector<RankProfile> ranks;
  ranks.reserve(times.size());
  for (const auto& [elapsedMs, rdmaMs] : times) {
    ranks.push_back(Rank(ranks.size()).transfer(0, elapsedMs, Transport::Rdma, 42, rdmaMs).take());
  }
  return advise(std::move(ranks));
}

TEST(Retransmission, BlamesOnlyTheRankWhoseTransferStalled) {
  const Report report = adviseOnRdma({{4300, 2}, {4300, 4200}, {4250, 2}});
  const Advice advice = findingOf(report, "retransmission");
  EXPECT_THAT(advice.ranks, ElementsAre(1));
  EXPECT_THAT(evidenceOf(advice),
              ElementsAre(RowIs("g", "hcom_allReduce__1_0_1", 1, 1, 42, 4200, 0.01)));
  EXPECT_EQ(advice.stakeUs, 4'200'000);
  EXPECT_THAT(statusOf(report, "retransmission").cleanRanks, ElementsAre(0, 2));
}

TEST(Retransmission, PassesAWaitForALateRank) {
  EXPECT_EQ(outcomeOf(adviseOnRdma({{4300, 4200}, {5, 2}}), "retransmission"), "clean");
  EXPECT_EQ(outcomeOf(adviseOnRdma({{4300, 2}, {4300, 2}}), "retransmission"), "clean");
}

TEST(Retransmission, TakesARecordedRetryAtItsWordHoweverShort) {
  Rank rank;
  for (int i = 0; i < 4; ++i)
    rank.collective(100'000 * i, i == 2 ? 53'000 : 3000, fmt::format("hcom_allReduce__1_{}_1", i));
  rank->commOps[2].retried = true;
  const Advice advice = findingOf(advise(rank), "retransmission");
  EXPECT_THAT(evidenceOf(advice, {"Op name"}), ElementsAre(RowIs("hcom_allReduce__1_2_1")));
  EXPECT_EQ(advice.stakeUs, 50'000);
}

TEST(Retransmission, FindsAnOpThatItsRanksNumberDifferently) {
  std::vector<RankProfile> ranks;
  ranks.push_back(
      Rank(0).transfer(0, 4300, Transport::Rdma, 42, 4200, "hcom_allReduce__1_9_1").take());
  ranks.push_back(
      Rank(1).transfer(0, 4300, Transport::Rdma, 42, 2, "hcom_allReduce__1_3_1").take());
  EXPECT_THAT(findingOf(advise(std::move(ranks)), "retransmission").ranks, ElementsAre(0));
}

Report adviseOnCopies(const std::vector<std::pair<std::int64_t, std::string>>& copies) {
  Rank rank;
  rank.collective(0, 100);
  for (const auto& [bytes, link] : copies) {
    const Ns start = 2000 * std::ssize(rank->commTasks);
    rank->commTasks.push_back({.span = {start, start + 2000},
                               .op = 0,
                               .type = rank.symbol("Memcpy"),
                               .transport = rank.symbol("SDMA"),
                               .link = rank.symbol(link),
                               .bytes = bytes});
  }
  return advise(rank);
}

TEST(ByteAlignment, FiresOnOneOddCopy) {
  const Advice advice =
      findingOf(adviseOnCopies({{1024, "HCCS"}, {976, "HCCS"}}), "byte_alignment");
  EXPECT_THAT(evidenceOf(advice), ElementsAre(RowIs("hcom_allReduce__1_0_1", 2000, 4, 2, 0.5)));
}

TEST(ByteAlignment, PassesTinyAndLocalCopies) {
  EXPECT_EQ(outcomeOf(adviseOnCopies({{1024, "HCCS"}, {500, "HCCS"}, {999, "ON_CHIP"}}),
                      "byte_alignment"),
            "clean");
}

}  // namespace
}  // namespace rankscope::advisor
