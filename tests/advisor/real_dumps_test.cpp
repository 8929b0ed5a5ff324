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
  EXPECT_THAT(firedChecks(report), ElementsAre("affinity_api", "byte_alignment", "environment",
                                               "no_bound", "vector_performance"));
  // Free time, transit and the total are those of the profiler's own summaries.
  EXPECT_THAT(mainTimes(report), ElementsAre(8.9, 90.081, 25.239, 124.22));
  const Rows times = rowsOf(overviewOf(report, "time_breakdown").evidence.rows, {"Duration(ms)"});
  EXPECT_THAT(
      Rows(times.begin() + 1, times.begin() + 7),
      ElementsAre(RowIs(0), RowIs(3.067), RowIs(1.11), RowIs(4.145), RowIs(0.579), RowIs(0)));
  EXPECT_THAT(times.at(9), RowIs(3.962));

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
  EXPECT_THAT(firedChecks(report), ElementsAre("affinity_api", "byte_alignment", "dynamic_shape",
                                               "environment", "no_bound", "vector_performance"));
  EXPECT_THAT(mainTimes(report), ElementsAre(Near(8.868, 0.002), Near(95.962, 0.002),
                                             Near(25.033, 0.002), ::testing::_));
  EXPECT_THAT(evidenceOf(findingOf(report, "byte_alignment"), {"abnormal duration(us)"}),
              ElementsAre(RowIs(Near(279.886, 0.002)), RowIs(Near(241.005, 0.002))));
}

TEST(RealDumps, ScopesGiveTheirParts) {
  REQUIRE_SHARED_DATA();
  const std::string dump = realDump("pytorch-db-level2/rank0_ascend_pt");
  EXPECT_THAT(firedChecks(adviseOnDumps(dump, Scope::Computation)),
              ElementsAre("environment", "no_bound", "vector_performance"));
  EXPECT_THAT(firedChecks(adviseOnDumps(dump, Scope::Schedule)),
              ElementsAre("affinity_api", "environment"));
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
  // msprof-analyze counts two rows of totals as ops, and sums overlapping sequences to 2943 ms.
  EXPECT_THAT(evidenceOf(findingOf(report, "small_packets")),
              ElementsAre(RowIs(8, 3, 0.375, Near(0.8065, 1e-4))));
  EXPECT_LT(findingOf(report, "fusible_sequences").flaggedUs, 810'000);
}

// The figures are sums over kernel_details.csv.
TEST(RealDumps, QwensLastStageHasAnUnfusedLossAndAnUnalignedMatmul) {
  REQUIRE_SHARED_DATA();
  const Report report = adviseOnDumps(realDump("qwen3-4rank/rank_2_ascend_pt"));
  EXPECT_THAT(
      evidenceOf(findingOf(report, "cube_performance"), {"Type", "input shapes", "total time(us)"})
          .at(0),
      RowIs("unaligned", "4096,151936;151936,1024", Near(36'818.6, 0.1)));
  EXPECT_THAT(evidenceOf(findingOf(report, "unfused_loss"), {"Type", "total time(us)"}),
              Contains(RowIs("Exp", Near(16'051.5, 0.1))));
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
      EXPECT_THAT(advice.ranks, Contains(advice.shownRank)) << advice.check;
    }
  }
}

}  // namespace
}  // namespace rankscope::advisor
