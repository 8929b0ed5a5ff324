#include "advisor/advisor_testing.hpp"
#include "testing/files.hpp"

namespace rankscope::advisor {
namespace {

// The expected figures are msprof-analyze's, except where a comment says otherwise.

std::vector<Value> mainTimes(const Report& report) {
  Values times;
  for (const Values& row : rowsOf(overviewOf(report, "time_breakdown").evidence.rows)) {
    if (row[0].text().ends_with(" Time")) times.push_back(row[1]);
  }
  return times;
}

/// msprof-analyze lists the groups with most headroom, which need not be among the longest.
Report adviseListingAll(const std::string& dump) {
  const TempDir folder;
  putFile(folder / "rules.yaml",
          "{cube_performance: {listed: 999}, vector_performance: {listed: 999}}");
  Settings settings = withOptions({{"rules", folder / "rules.yaml"}});
  settings.options = withEnvironment(settings.options);
  return adviseOnDumps(realDump(dump), Scope::All, settings);
}

Rows descriptionsOf(const Report& report, const char* check) {
  return evidenceOf(findingOf(report, check), {"Description"});
}

TEST(RealDumps, Level2Database) {
  REQUIRE_SHARED_DATA();
  const Report report = adviseListingAll("pytorch-db-level2/rank0_ascend_pt");
  // The replay prices a fetch and compilations that stay below the checks' own limits.
  EXPECT_THAT(firedChecks(report),
              ElementsAre("affinity_api", "byte_alignment", "dataloader", "environment", "no_bound",
                          "operator_dispatch", "opportunities", "vector_performance"));
  // The profiler's own summary, with Free and Preparing together. The step's mark ends 2 ms later.
  EXPECT_THAT(mainTimes(report),
              ElementsAre(8.9, 90.081, Near(25.239 + 17.895, 2), Near(124.22 + 17.895, 2)));

  EXPECT_THAT(evidenceOf(findingOf(report, "byte_alignment")),
              ElementsAre(RowIs("hcom_allReduce__865_3_1", 17267200, 2089.362, 280.186, 8.2643),
                          RowIs("hcom_allReduce__865_0_1", 28647232, 1809.295, 237.025, 15.8334)));
  // msprof-analyze counts nine more, whose vector pipes it does not look at.
  EXPECT_EQ(findingOf(report, "no_bound").count, 162);
  EXPECT_THAT(descriptionsOf(report, "vector_performance"), Contains(RowIs("headroom 67.08%")));
  EXPECT_THAT(
      evidenceOf(findingOf(report, "affinity_api")),
      ElementsAre(RowIs("torch_npu.optim.NpuFusedSGD", TextThat(HasSubstr("main.py(366)")), 1)));
  EXPECT_THAT(columnOf(findingOf(report, "environment").evidence.at(0).rows, "Environment"),
              ElementsAre("ACLNN_CACHE_LIMIT", "HOST_CACHE_CAPACITY", "PYTORCH_NPU_ALLOC_CONF"));
}

TEST(RealDumps, Level2Text) {
  REQUIRE_SHARED_DATA();
  const Report report = adviseOnDumps(realDump("pytorch-text-level2/rank0_ascend_pt"));
  EXPECT_THAT(firedChecks(report),
              ::testing::IsSupersetOf({"affinity_api", "byte_alignment", "dynamic_shape",
                                       "environment", "no_bound", "vector_performance"}));
  EXPECT_THAT(mainTimes(report), ElementsAre(Near(8.868, 0.002), Near(95.962, 0.002),
                                             Near(25.033 + 17.484, 2), ::testing::_));
  EXPECT_THAT(evidenceOf(findingOf(report, "byte_alignment"), {"abnormal duration(us)"}),
              ElementsAre(RowIs(Near(279.886, 0.002)), RowIs(Near(241.005, 0.002))));
}

TEST(RealDumps, ScopesGiveTheirParts) {
  REQUIRE_SHARED_DATA();
  const std::string dump = realDump("pytorch-db-level2/rank0_ascend_pt");
  EXPECT_THAT(firedChecks(adviseOnDumps(dump, Scope::Computation)),
              ElementsAre("environment", "no_bound", "opportunities", "vector_performance"));
  EXPECT_THAT(firedChecks(adviseOnDumps(dump, Scope::Schedule)),
              ElementsAre("affinity_api", "dataloader", "environment", "operator_dispatch",
                          "opportunities"));
}

TEST(RealDumps, Level0ClusterMergesItsRanksAndNamesWhatItLacks) {
  REQUIRE_SHARED_DATA();
  const Report report = adviseOnDumps(realDump("pytorch-db-level0"));
  EXPECT_THAT(findingOf(report, "environment").ranks, ElementsAre(0, 1));
  EXPECT_THAT(statusOf(report, "affinity_api").firedRanks, ElementsAre(0, 1));
  EXPECT_THAT(outcomeOf(report, "dynamic_shape"), HasSubstr("Level1"));
  EXPECT_THAT(outcomeOf(report, "no_bound"), HasSubstr("PipeUtilization"));
  EXPECT_THAT(outcomeOf(report, "byte_alignment"), HasSubstr("Level1"));
}

TEST(RealDumps, Qwen) {
  REQUIRE_SHARED_DATA();
  const Report report = adviseListingAll("qwen3-4rank/rank_0_ascend_pt");
  EXPECT_THAT(descriptionsOf(report, "cube_performance"), Contains(RowIs("headroom 25.66%")));
  EXPECT_THAT(descriptionsOf(report, "attention_performance"),
              ElementsAre(RowIs("headroom 29.10%"), RowIs("headroom 22.49%")));
  EXPECT_THAT(descriptionsOf(report, "vector_performance"), Contains(RowIs("headroom 67.21%")));
  EXPECT_EQ(findingOf(report, "environment").count, 2);
  // msprof-analyze advises against compiling, of which this dump shows none.
  EXPECT_THAT(findingsOf(report, "dynamic_shape"), IsEmpty());
  // msprof-analyze counts two rows of totals as ops.
  EXPECT_THAT(evidenceOf(findingOf(report, "small_packets")),
              ElementsAre(RowIs(8, 3, 0.375, Near(0.8065, 1e-4))));
  const auto sawSequences = [](const Advice& advice) {
    return std::ranges::count(advice.witnesses, "fusible_sequences") > 0;
  };
  EXPECT_EQ(std::ranges::count_if(report.findings, sawSequences), 1);
}

// The figures are sums over kernel_details.csv.
TEST(RealDumps, QwensLastStageHasAnUnfusedLossAndAnUnalignedMatmul) {
  REQUIRE_SHARED_DATA();
  const Report report = adviseOnDumps(realDump("qwen3-4rank"));
  EXPECT_THAT(
      evidenceOf(findingOf(report, "cube_performance"), {"Type", "input shapes", "total time(us)"})
          .at(0),
      RowIs("unaligned", "4096,151936;151936,1024", Near(36'818.6, 0.1)));
  const auto isLoss = [](const Advice& advice) { return advice.title.en == "Unfused Loss"; };
  ASSERT_EQ(std::ranges::count_if(report.findings, isLoss), 1);
  const Advice& loss = *std::ranges::find_if(report.findings, isLoss);
  EXPECT_THAT(loss.ranks, ElementsAre(2, 3));
  EXPECT_THAT(loss.problem.en, ::testing::AllOf(HasSubstr("Exp"), HasSubstr("151936")));
  EXPECT_LT(loss.stakeUs, 100'126) << "the time of all vector kernels on the logits";
}

TEST(RealDumps, EveryFindingIsCompleteInBothLanguages) {
  REQUIRE_SHARED_DATA();
  for (const char* dump :
       {"pytorch-text-level0", "pytorch-db-level1", "qwen3-4rank", "single-device-cann91"}) {
    const Report report = adviseOnDumps(realDump(dump));
    EXPECT_THAT(report.findings, Not(IsEmpty())) << dump;
    for (const Advice& advice : report.findings) {
      EXPECT_NE(advice.problem.cn, advice.problem.en) << advice.check;
      EXPECT_THAT(advice.remedies, Not(IsEmpty())) << advice.check;
      EXPECT_THAT(advice.ranks, Contains(advice.shownRank.value_or(advice.ranks.at(0))))
          << advice.check;
    }
  }
}

}  // namespace
}  // namespace rankscope::advisor
