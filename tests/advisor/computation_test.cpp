#include "advisor/advisor_testing.hpp"

namespace rankscope::advisor {
namespace {

TEST(Aicpu, FiresWithRemediesForTheOperatorAndItsTypes) {
  Rank rank;
  rank.call(0, 10, "aten::index_put_", "train.py(7): step");
  rank.kernel(10, 80).kernel(100, 20,
                             {.name = "Put",
                              .type = "IndexPut",
                              .core = "AI_CPU",
                              .inputs = "4",
                              .outputs = "4",
                              .dataTypes = "DOUBLE;UINT32",
                              .call = 0});
  const Advice advice = findingOf(advise(rank), "aicpu");
  EXPECT_THAT(evidenceOf(advice, {"op_type", "task_duration", "stack_info"}),
              ElementsAre(RowIs("IndexPut", 20, "train.py(7): step")));
  EXPECT_EQ(advice.stakeUs, 20);
  EXPECT_EQ(advice.totalUs, 100);
  EXPECT_THAT(remediesOf(advice), HasSubstr("masked_fill"));
  EXPECT_THAT(remediesOf(advice), HasSubstr("double inputs of IndexPut"));
  EXPECT_THAT(remediesOf(advice), HasSubstr("no AI Core kernel for uint32;"));
}

TEST(Aicpu, TakesTheTypesOfTheChosenCann) {
  Rank rank;
  rank.kernel(0, 50, {"Mul", "Mul", "AI_CPU", "4", "4", "DOUBLE;UINT32"});
  const Report report = advise(rank, "", withOptions({{"cann_version", "7.0.RC1"}}));
  EXPECT_THAT(remediesOf(findingOf(report, "aicpu")), HasSubstr("no AI Core kernel for float64;"));
}

TEST(Aicpu, IgnoresAShortOneBesideALongOtherKernel) {
  EXPECT_EQ(outcomeOf(advise(Rank().kernel(0, 500).kernel(500, 6, {.core = "AI_CPU"})), "aicpu"),
            "clean");
}

TEST(Aicpu, PutsOnlyWhatOtherCoresDoNotHideAtStake) {
  const auto stakeUs = [](double start) {
    Rank rank;
    rank.kernel(0, 500, {"mm", "MatMulV2", "AI_CORE"});
    rank.kernel(start, 100, {.core = "AI_CPU"}).kernel(start, 100, {.core = "AI_CPU"});
    return findingOf(advise(rank), "aicpu").stakeUs;
  };
  EXPECT_EQ(stakeUs(100), 0);
  EXPECT_EQ(stakeUs(430), 30);
}

TEST(DynamicShape, FiresOnlyIfAllKnownStatesAreDynamicAndSomethingIsCompiled) {
  const auto outcome = [](const std::string& first, const std::string& second,
                          const std::string& call) {
    Rank rank;
    rank.kernel(0, 5, {.state = first}).kernel(9000, 5, {.state = second});
    if (!call.empty()) rank.cann(10, 8000, call);
    return outcomeOf(advise(rank), "dynamic_shape");
  };
  EXPECT_EQ(outcome("dynamic", "", "aclopCompileAndExecute"), "fired");
  EXPECT_EQ(outcome("dynamic", "static", "aclopCompileAndExecute"), "clean");
  EXPECT_EQ(outcome("dynamic", "", "aclnnAdd"), "clean");
  EXPECT_THAT(outcome("dynamic", "", ""), HasSubstr("no CANN calls"));
  EXPECT_THAT(outcome("", "", ""), HasSubstr("no static or dynamic state"));
}

Report adviseOnMatmul(const std::string& inputs, double mac, double mte2) {
  return advise(Rank().kernel(0, 1000,
                              {.name = "mm",
                               .type = "MatMulV2",
                               .core = "AI_CORE",
                               .inputs = inputs,
                               .outputs = "8192,8192",
                               .dataTypes = "FLOAT16",
                               .counters = {{"aic_mac_ratio", mac}, {"aic_mte2_ratio", mte2}}}));
}

TEST(CubePerformance, SortsLargeMatmulsIntoThreeClasses) {
  const auto row = [](const std::string& inputs, double mac, double mte2) {
    return evidenceOf(findingOf(adviseOnMatmul(inputs, mac, mte2), "cube_performance"),
                      {"Type", "Description"})
        .at(0);
  };
  EXPECT_THAT(row("8192,1000;1000,8192", 0.9, 0.1), RowIs("unaligned", TextThat(HasSubstr("256"))));
  EXPECT_THAT(row("8192,512;512,8192", 0.85, 0.1), RowIs("bound", TextThat(HasSubstr("by mac"))));
  EXPECT_THAT(row("2,4096,512;512,8192", 0.4, 0.7),
              RowIs("has headroom", TextThat(HasSubstr("40.00%"))));
  EXPECT_THAT(row("4,16,16,16;4,8,16,16", 0.4, 0.7), RowIs("unaligned", ::testing::_));
}

TEST(CubePerformance, PutsAQuarterOfTheUnusedTimeAtStake) {
  EXPECT_DOUBLE_EQ(
      findingOf(adviseOnMatmul("8192,512;512,8192", 0.4, 0.1), "cube_performance").stakeUs, 125);
}

TEST(CubePerformance, ListsMixedCoresTooByTimeWithNamesAndShapes) {
  const auto matmul = [](const char* core, const char* inputs, double mac) {
    return KernelSpec{.name = "mm",
                      .type = "MatMulV3",
                      .core = core,
                      .inputs = inputs,
                      .outputs = "8192,8192",
                      .counters = {{"aic_mac_ratio", mac}, {"aic_mte2_ratio", 0.1}}};
  };
  Rank rank;
  rank.kernel(0, 100, matmul("AI_CORE", "8192,256;256,8192", 0.2));
  rank.kernel(100, 800, matmul("MIX_AIC", "8192,512;512,8192", 0.4));
  const Advice advice = findingOf(advise(rank), "cube_performance");
  EXPECT_THAT(evidenceOf(advice, {"input shapes", "total time(us)", "at stake(us)", "busiest pipe",
                                  "busy(%)"}),
              ElementsAre(RowIs("8192,512;512,8192", 800, 100, "mac", 40),
                          RowIs("8192,256;256,8192", 100, 18.75, "mac", 20)));
  EXPECT_THAT(advice.problem.en, HasSubstr("MatMulV3 [8192,512;512,8192] takes 0.800 ms"));
}

TEST(CubePerformance, IgnoresSmallMatmuls) {
  Rank rank;
  rank.kernel(0, 9,
              {.name = "mm",
               .type = "MatMul",
               .core = "AI_CORE",
               .inputs = "7,9;9,7",
               .outputs = "7,7",
               .counters = {{"aic_mac_ratio", 0.1}, {"aic_mte2_ratio", 0.1}}});
  EXPECT_EQ(outcomeOf(advise(rank), "cube_performance"), "clean");
}

Report adviseOnAttention(const std::string& type, const std::string& inputs,
                         const std::string& outputs) {
  return advise(Rank().kernel(0, 100,
                              {.name = "fa",
                               .type = type,
                               .core = "MIX_AIC",
                               .inputs = inputs,
                               .outputs = outputs,
                               .counters = {{"aic_mte2_ratio", 0.85}, {"aiv_vec_ratio", 0.1}}}));
}

TEST(AttentionPerformance, FindsTheTrueSizesInBothDirections) {
  const auto text = [](const char* type, const char* inputs, const char* outputs) {
    const Report report = adviseOnAttention(type, inputs, outputs);
    return evidenceOf(findingOf(report, "attention_performance")).at(0).at(1).text();
  };
  EXPECT_THAT(text("FlashAttentionScore", "96,1,1024", "1,16,96,8"), HasSubstr("D = 64, S = 96,"));
  EXPECT_THAT(text("FlashAttentionScore", "1,8,256,128", "1,8,256,8"), HasSubstr("bound by mte2"));
  EXPECT_THAT(text("FlashAttentionScoreGrad", "200,1,2048;1;1;1;;1,16,200,8", "200,1,2048"),
              ::testing::StartsWith("S = 200,"));
}

TEST(AttentionPerformance, IgnoresOtherKernels) {
  EXPECT_EQ(outcomeOf(adviseOnAttention("Softmax", "96,1", "96,1"), "attention_performance"),
            "clean");
}

KernelSpec vectorKernel(const std::string& name, double vec, double mte2) {
  return {.name = name,
          .type = name,
          .inputs = "8",
          .outputs = "8",
          .counters = {{"aiv_vec_ratio", vec}, {"aiv_mte2_ratio", mte2}}};
}

TEST(VectorPerformance, AveragesTheLaunchesOfAShape) {
  Rank rank;
  rank.kernel(0, 10, vectorKernel("Add", 0.1, 0.2)).kernel(10, 10, vectorKernel("Add", 0.3, 0.2));
  rank.kernel(20, 10, vectorKernel("Mul", 0.5, 0.45));
  EXPECT_THAT(
      evidenceOf(findingOf(advise(rank), "vector_performance"), {"Type", "Description", "calls"}),
      ElementsAre(RowIs("has headroom", "headroom 70.00%", 2),
                  RowIs("bound", "bound by vec_mte2_mte3", 1)));
}

TEST(VectorPerformance, IgnoresTypesThatTakeLittleTime) {
  Rank rank;
  rank.kernel(0, 9, vectorKernel("Add", 0.1, 0.1)).kernel(9, 991, {.core = "AI_CORE"});
  EXPECT_EQ(outcomeOf(advise(rank), "vector_performance"), "clean");
}

TEST(NoBound, LooksAtBothKindsOfCoreInEveryKernel) {
  Rank rank;
  rank.kernel(0, 50, vectorKernel("Busy", 0.1, 0.9)).kernel(50, 5, vectorKernel("Short", 0.2, 0.1));
  rank.kernel(60, 40, vectorKernel("Slack", 0.1, 0.4)).kernel(100, 90);
  const Report report = advise(rank);
  const Advice advice = findingOf(report, "no_bound");
  EXPECT_THAT(evidenceOf(advice, {"op_name", "mte2_ratio"}),
              ElementsAre(RowIs("Slack", 0.4), RowIs("Short", 0.1)));
  EXPECT_DOUBLE_EQ(advice.stakeUs, (40 * 0.5 + 5 * 0.75) / 4);
  EXPECT_THAT(remediesOf(advice), HasSubstr("AOE"));
  EXPECT_THAT(report.kernelsToTune, ElementsAre("Slack", "Short"));
}

TEST(NoBound, HasNothingAtStakeInAHiddenKernel) {
  Rank rank;
  rank.kernel(0, 500, vectorKernel("Busy", 0.1, 0.9))
      .kernel(50, 90, vectorKernel("Slack", 0.1, 0.4));
  const Advice advice = findingOf(advise(rank), "no_bound");
  EXPECT_EQ(advice.stakeUs, 0);
  EXPECT_THAT(advice.problem.en, HasSubstr("Slack [8] 0.090 ms"));
}

TEST(NoBound, IgnoresShortKernels) {
  EXPECT_EQ(outcomeOf(advise(Rank().kernel(0, 20, vectorKernel("Add", 0.1, 0.1))), "no_bound"),
            "clean");
}

TEST(NoBound, SaysWhenTheEvidenceIsCutShort) {
  Rank rank;
  for (int i = 0; i < 5; ++i) rank.kernel(100 * i, 30 + i, vectorKernel("Add", 0.1, 0.1));
  const Advice advice = findingOf(advise(rank, "report: {evidence_rows: 2}"), "no_bound");
  EXPECT_THAT(evidenceOf(advice, {"task_duration"}), ElementsAre(RowIs(34), RowIs(33)));
  EXPECT_EQ(advice.count, 5);
  EXPECT_THAT(advice.problem.en, HasSubstr("the 2 largest of 5"));
}

TEST(BlockDim, FiresOnAPartialWave) {
  Rank rank;
  rank->hardware = Hardware{24, 48};
  rank.kernel(0, 80, {.name = "Half", .core = "AI_CORE", .blocks = 12})
      .kernel(80, 9, {.blocks = 96});
  const Advice advice = findingOf(advise(rank), "block_dim");
  EXPECT_THAT(evidenceOf(advice, {"op_name", "block_dim", "income"}),
              ElementsAre(RowIs("Half", 12, 10)));
  EXPECT_THAT(remediesOf(advice), HasSubstr("AOE"));
}

TEST(BlockDim, PassesFullWavesAndNeedsTheCoreCount) {
  const auto outcome = [](const std::string& rules) {
    Rank rank;
    rank.kernel(0, 9, {.core = "MIX_AIC", .blocks = 20, .mixBlocks = 40});
    return outcomeOf(advise(rank, rules), "block_dim");
  };
  EXPECT_EQ(outcome("block_dim: {ai_cores: 20, vector_cores: 40}"), "clean");
  EXPECT_THAT(outcome(""), HasSubstr("info.json"));
}

RankProfile clockedRank(int id, int first, int second) {
  Rank rank(id);
  rank->frequencies = {{0, 0, first}, {500'000, 0, second}};
  rank.kernel(100, 100, {.name = "early", .core = "AI_CORE"})
      .kernel(600, 90, {.name = "late", .core = "AI_CORE"});
  return rank.take();
}

Report adviseOnClocks(const std::vector<std::pair<int, int>>& clocks) {
  std::vector<RankProfile> ranks;
  ranks.reserve(clocks.size());
  for (const auto& [first, second] : clocks)
    ranks.push_back(clockedRank(ranks.size(), first, second));
  return advise(std::move(ranks));
}

TEST(Frequency, FiresOnKernelsAfterADrop) {
  const Advice advice = findingOf(adviseOnClocks({{1800, 1200}}), "frequency");
  EXPECT_THAT(evidenceOf(advice), ElementsAre(RowIs("late", 1, 90, 0.3333, 1200, 1200, 1200)));
  EXPECT_DOUBLE_EQ(advice.stakeUs, 30);
}

TEST(Frequency, FiresOnARankThatIsSteadilySlowerThanTheOthers) {
  const Report report = adviseOnClocks({{1800, 1800}, {900, 900}, {1800, 1800}});
  EXPECT_THAT(findingOf(report, "frequency").ranks, ElementsAre(1));
  EXPECT_DOUBLE_EQ(findingOf(report, "frequency").stakeUs, 95);
  EXPECT_THAT(statusOf(report, "frequency").cleanRanks, ElementsAre(0, 2));
}

TEST(Frequency, TakesTheIdleClockOnlyFromADeviceThatNeverLeavesIt) {
  EXPECT_EQ(outcomeOf(adviseOnClocks({{1800, 800}}), "frequency"), "clean");
  const Report report = adviseOnClocks({{1800, 1800}, {800, 800}, {1800, 1800}});
  EXPECT_THAT(findingOf(report, "frequency").ranks, ElementsAre(1));
}

TEST(Frequency, IgnoresASmallDrop) {
  EXPECT_EQ(outcomeOf(adviseOnClocks({{1800, 1750}}), "frequency"), "clean");
}

}  // namespace
}  // namespace rankscope::advisor
