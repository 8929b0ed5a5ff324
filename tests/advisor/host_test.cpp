#include "advisor/advisor_testing.hpp"

namespace rankscope::advisor {
namespace {

Rank callsInTurn(const std::vector<std::string>& names) {
  Rank rank;
  for (const std::string& name : names) {
    const std::size_t line = rank->frameworkCalls.size();
    rank.call(10.0 * line, 8, "aten::" + name, fmt::format("model.py({})", line));
  }
  return rank;
}

TEST(AffinityApi, ShowsTheFirstStackOfEachMatchOfEveryPattern) {
  Rank rank = callsInTurn({"permute", "contiguous", "view", "relu", "reshape", "transpose"});
  rank.call(100, 40, "Optimizer.step#AdamW.step");
  EXPECT_THAT(evidenceOf(findingOf(advise(rank), "affinity_api")),
              ElementsAre(RowIs("torch_npu.npu_confusion_transpose", "model.py(0)", 1),
                          RowIs("torch_npu.npu_confusion_transpose", "model.py(4)", 1),
                          RowIs("torch_npu.optim.NpuFusedAdamW", kNull, 1)));
}

TEST(AffinityApi, CountsCallsAndPlacesApart) {
  Rank rank;
  for (const int start : {0, 10, 20}) rank.call(start, 8, "aten::gelu", "model.py(3)");
  EXPECT_THAT(findingOf(advise(rank), "affinity_api").problem.en,
              HasSubstr("3 times, from 1 place:"));
}

TEST(AffinityApi, DoesNotTakeAPauseInItsCallForItsOwnCost) {
  Rank rank;
  rank.call(0, 9000, "aten::gelu").gc(100, 8000);
  EXPECT_EQ(findingOf(advise(rank), "affinity_api").stakeUs, 1000 / 4);
}

TEST(AffinityApi, SaysWhenItsStacksAreCut) {
  Rank rank = callsInTurn({"gelu", "relu", "gelu", "relu", "gelu"});
  const Advice advice = findingOf(advise(rank, "report: {evidence_rows: 2}"), "affinity_api");
  EXPECT_EQ(evidenceOf(advice).size(), 2);
  EXPECT_THAT(advice.problem.en, HasSubstr("call stacks, 2 of 3."));
}

TEST(AffinityApi, IgnoresNestedOpsAndNeighboursOnOtherThreads) {
  Rank rank;
  rank.call(0, 9, "aten::linear").call(1, 2, "aten::gelu").call(10, 5, "aten::permute");
  rank.call(20, 5, "aten::view", "", 2);
  EXPECT_EQ(outcomeOf(advise(rank), "affinity_api"), "clean");
}

TEST(AffinityApi, TakesTheNewestRulesNotAboveTheVersion) {
  const auto outcome = [](const std::string& cann, const std::string& torch = "2.1.0") {
    Rank rank = callsInTurn({"add", "layer_norm"});
    return outcomeOf(
        advise(rank, "", withOptions({{"cann_version", cann}, {"torch_version", torch}})),
        "affinity_api");
  };
  EXPECT_EQ(outcome("7.0.0"), "clean");
  EXPECT_EQ(outcome("8.0.RC1"), "fired");
  EXPECT_EQ(outcome("8.0.RC2"), "fired");
  EXPECT_EQ(outcome("6.3.RC2", "1.11.0"), "clean");
  EXPECT_THAT(outcome("6.3.RC2"), HasSubstr("no rules apply"));
}

Report adviseOnCompiles(int count) {
  Rank rank;
  rank.kernel(0, 50);
  for (int i = 0; i < count; ++i) rank.cann(100 * i, 100, "aclopCompileAndExecute");
  return advise(rank);
}

TEST(OperatorDispatch, FiresAtTwentyWithWhatKernelsDoNotHideAtStake) {
  const Advice advice = findingOf(adviseOnCompiles(20), "operator_dispatch");
  EXPECT_THAT(evidenceOf(advice, {"counts", "total time"}), ElementsAre(RowIs(20, 2000)));
  EXPECT_EQ(advice.stakeUs, 1950);
}

TEST(OperatorDispatch, ListsTheCompilingOfDynamicShapesOnce) {
  Rank rank;
  rank.kernel(0, 50, {.state = "dynamic"});
  for (int i = 0; i < 20; ++i) rank.cann(2000 * i, 2000, "aclopCompileAndExecute");
  const Report report = advise(rank);
  EXPECT_THAT(firedChecks(report), ::testing::IsSupersetOf({"dynamic_shape", "operator_dispatch"}));
  EXPECT_EQ(
      findingsOf(report, "dynamic_shape").size() + findingsOf(report, "operator_dispatch").size(),
      1U);
}

TEST(OperatorDispatch, PassesNineteen) {
  EXPECT_EQ(outcomeOf(adviseOnCompiles(19), "operator_dispatch"), "clean");
}

Report adviseOnNorms(int count) {
  Rank rank;
  for (int i = 0; i < count; ++i) {
    rank.call(100 * i, 10, "SyncBatchNorm").call(100 * i + 50, 10, "SyncBatchNormBackward");
  }
  return advise(rank);
}

TEST(SyncBatchNorm, FiresAtTwenty) {
  EXPECT_EQ(findingOf(adviseOnNorms(20), "sync_batch_norm").count, 20);
}

TEST(SyncBatchNorm, PassesNineteen) {
  EXPECT_EQ(outcomeOf(adviseOnNorms(19), "sync_batch_norm"), "clean");
}

Report adviseOnSyncs(int syncs) {
  Rank rank;
  rank.call(0, 400, "aten::item", "train.py(9): log");
  for (int i = 0; i < 4; ++i) {
    rank.cann(100 * i, 10, "launch", CannLayer::Node);
    if (i < syncs) rank.cann(100 * i + 10, 60, "aclrtSynchronizeStreamWithTimeout");
    if (i < syncs) rank.cann(100 * i + 80, 1, "aclrtSynchronizeStream");
  }
  return advise(rank);
}

TEST(SynchronizeStream, FiresWithStacks) {
  const Advice advice = findingOf(adviseOnSyncs(3), "synchronize_stream");
  EXPECT_THAT(evidenceOf(advice),
              ElementsAre(RowIs("aclrtSynchronizeStream", "train.py(9): log", 3)));
  EXPECT_EQ(advice.stakeUs, 3 * 40);
}

TEST(SynchronizeStream, SaysWhenItsStacksAreCut) {
  Rank rank;
  for (const int start : {0, 100}) {
    rank.call(start, 90, "aten::item", fmt::format("train.py({})", start));
    rank.cann(start, 10, "launch", CannLayer::Node).cann(start + 10, 60, "aclrtSynchronizeStream");
  }
  const Report report = advise(rank, "report: {evidence_rows: 1}");
  EXPECT_THAT(findingOf(report, "synchronize_stream").problem.en, HasSubstr("stacks, 1 of 2."));
}

TEST(SynchronizeStream, PassesHalf) {
  EXPECT_EQ(outcomeOf(adviseOnSyncs(2), "synchronize_stream"), "clean");
}

TEST(Gc, FiresWithTheStepsStruckAndTheStakePerStep) {
  Rank rank(0, 4);
  rank.gc(10, 999).gc(1'000'100, 80'000).gc(3'000'100, 160'000);
  const Advice advice = findingOf(advise(rank), "gc");
  EXPECT_THAT(evidenceOf(advice, {"duration(us)"}), ElementsAre(RowIs(160'000), RowIs(80'000)));
  EXPECT_THAT(advice.steps, ElementsAre(2, 4));
  EXPECT_EQ(advice.stakeUs, 60'000);
  EXPECT_EQ(advice.priority, Priority::High);
}

TEST(Gc, PassesShortPausesAndNeedsTheSetting) {
  EXPECT_EQ(outcomeOf(advise(Rank().gc(0, 999)), "gc"), "clean");
  EXPECT_THAT(outcomeOf(advise(Rank().kernel(0, 1)), "gc"), HasSubstr("gc_detect_threshold"));
}

Rank rankWithGap() {
  Rank rank;
  rank.cann(0, 5, "aclnnAdd").kernel(0, 100).kernel(300'100, 100);
  return rank;
}

TEST(ConjecturedGc, FiresOnASilentGap) {
  Rank rank = rankWithGap();
  EXPECT_THAT(evidenceOf(findingOf(advise(rank), "conjectured_gc")),
              ElementsAre(RowIs(0, 100, 300'000)));
}

TEST(ConjecturedGc, PassesAGapThatHasAnotherCause) {
  EXPECT_EQ(outcomeOf(advise(rankWithGap().cann(200, 3000, "aclrtMalloc")), "conjectured_gc"),
            "clean");
  EXPECT_EQ(outcomeOf(advise(rankWithGap().call(200, 290'000, "enumerate(DataLoader)")),
                      "conjectured_gc"),
            "clean");
  EXPECT_EQ(outcomeOf(advise(rankWithGap().call(200, 290'000, "gloo:barrier")), "conjectured_gc"),
            "clean");
  EXPECT_THAT(outcomeOf(advise(rankWithGap().gc(0, 5)), "conjectured_gc"),
              HasSubstr("were recorded"));
}

TEST(Dataloader, ReportsTheWorstFetchAndTheCount) {
  const std::string name = "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__";
  Rank rank;
  rank.call(0, 11'000, name).call(20'000, 90'000, name).call(20'001, 80'000, "DataLoader.fetch");
  const Advice advice = findingOf(advise(rank), "dataloader");
  EXPECT_EQ(advice.count, 2);
  EXPECT_THAT(advice.problem.en, HasSubstr("The longest takes 90.000 ms"));
  EXPECT_THAT(remediesOf(advice), Not(HasSubstr("pin_memory")));
}

TEST(Dataloader, PassesQuickFetches) {
  EXPECT_EQ(outcomeOf(advise(Rank().call(0, 9999, "enumerate(DataLoader)")), "dataloader"),
            "clean");
}

TEST(MemoryOperators, FiresOnEachNameByItsTotal) {
  Rank rank;
  rank.cann(0, 6000, "aclrtFree")
      .cann(6000, 4000, "aclrtFree")
      .cann(10'000, 9000, "aclMallocMemInner");
  const Advice advice = findingOf(advise(rank), "memory_operators");
  EXPECT_THAT(evidenceOf(advice), ElementsAre(RowIs("aclrtFree", 2, 10'000)));
  EXPECT_THAT(remediesOf(advice), HasSubstr("empty_cache"));
}

TEST(MemoryOperators, PassesSmallTotals) {
  EXPECT_EQ(outcomeOf(advise(Rank().cann(0, 9999, "aclrtFree")), "memory_operators"), "clean");
}

/// Runs of `length` kernels of 10 us, `pitch` apart, each run followed by a collective.
Report adviseOnRuns(int runs, int length, double pitch, double mteShare) {
  Rank rank;
  double time = 0;
  for (int run = 0; run < runs; ++run, time += pitch) {
    for (int i = 0; i < length; ++i, time += pitch) {
      rank.kernel(time, 10,
                  {.name = fmt::format("k{}", i),
                   .counters = {{"aic_mte2_time", 0},
                                {"aiv_mte2_time", 10'000 * mteShare},
                                {"aiv_total_time", 10'000}}});
    }
    rank.collective(time, 5);
  }
  return advise(rank);
}

TEST(FusibleSequences, CountsEachKernelOnce) {
  const Advice advice = findingOf(adviseOnRuns(6, 5, 100, 0.1), "fusible_sequences");
  ASSERT_EQ(advice.evidence.size(), 1U);
  EXPECT_EQ(advice.evidence[0].sheet.cn, "基于host瓶颈的算子序列分析");
  EXPECT_THAT(evidenceOf(advice),
              ElementsAre(RowIs(0, 4, 6 * 410, 6 * 50, 6 * 5, 6, "False", "True",
                                "Add > Add > Add > Add > Add", ::testing::_)));
}

TEST(FusibleSequences, SetsMovingDataAgainstVectorTimeToo) {
  const Advice advice = findingOf(adviseOnRuns(6, 3, 10, 0.9), "fusible_sequences");
  EXPECT_THAT(evidenceOf(advice, {"occurrences", "mte bound", "host bound"}),
              ElementsAre(RowIs(6, "True", "False")));
}

TEST(FusibleSequences, PassesRareShortAndBusySequences) {
  EXPECT_EQ(outcomeOf(adviseOnRuns(5, 5, 100, 0.9), "fusible_sequences"), "clean");
  EXPECT_EQ(outcomeOf(adviseOnRuns(9, 2, 100, 0.9), "fusible_sequences"), "clean");
  EXPECT_EQ(outcomeOf(adviseOnRuns(9, 5, 10, 0.5), "fusible_sequences"), "clean");
}

}  // namespace
}  // namespace rankscope::advisor
