// Advice and skips that must agree with what the dump shows of its job and its profiler.
#include "advisor/advisor_testing.hpp"
#include "model/profiler_settings.hpp"
#include "testing/files.hpp"

namespace rankscope::advisor {
namespace {

Rank profiledWith(const std::string& activities, const std::string& gcThreshold = "null") {
  Rank rank;
  rank->info.level = Level::Level1;
  rank->metadata.other = {{kActivitiesSetting, activities}, {kGcSetting, gcThreshold}};
  rank.kernel(0, 10);
  return rank;
}

TEST(Skips, NameTheSettingOnlyIfItWasOff) {
  Rank off = profiledWith(R"(["ProfilerActivity.NPU"])");
  EXPECT_THAT(outcomeOf(advise(off), "dataloader"), HasSubstr("ProfilerActivity.CPU"));
  Rank on = profiledWith(R"(["ProfilerActivity.CPU","ProfilerActivity.NPU"])");
  const Report report = advise(on);
  EXPECT_THAT(outcomeOf(report, "dataloader"), HasSubstr("trace_view.json are missing"));
  EXPECT_THAT(outcomeOf(report, "small_packets"), HasSubstr("did not communicate"));
}

TEST(Skips, OfARealDumpBlameItsMissingFiles) {
  REQUIRE_SHARED_DATA();
  const Report report = adviseOnDumps(realDump("qwen3-4rank"));
  for (const char* check : {"dataloader", "memory_operators", "byte_alignment"})
    EXPECT_THAT(outcomeOf(report, check), HasSubstr("trace_view.json are missing")) << check;
  EXPECT_THAT(outcomeOf(report, "gc"), HasSubstr("gc_detect_threshold"));
  const CheckStatus aicpu = statusOf(report, "aicpu");
  EXPECT_EQ(aicpu.state, CheckState::Partial);
  EXPECT_THAT(aicpu.skips.at(0).ranks, ElementsAre(1, 3));
  EXPECT_THAT(aicpu.skips.at(0).reason.en, HasSubstr("their file is missing"));
}

TEST(Gc, IsCleanWhereCollectionsWereWatchedForAndNoneCame) {
  Rank rank = profiledWith(R"(["ProfilerActivity.NPU"])", "1.0");
  EXPECT_EQ(outcomeOf(advise(rank.cann(0, 1, "aclnnAdd")), "gc"), "clean");
}

TEST(Report, TellsNothingCheckedFromNothingFound) {
  Rank empty;
  EXPECT_EQ(advise(empty).checksRun(), 0U);
  EXPECT_GT(advise(Rank().kernel(0, 10)).checksRun(), 0U);
}

TEST(Advice, NamesNoPyTorchWithoutIt) {
  Rank rank;
  rank->info.producer = Producer::Msprof;
  rank.kernel(0, 50, {.type = "IndexPut", .core = "AI_CPU", .state = "dynamic"});
  rank.cann(100, 20'000, "aclrtFree").cann(30'000, 5000, "aclopCompileAndExecute");
  rank.cann(40'000, 10, "launch", CannLayer::Node).cann(40'010, 10, "aclrtSynchronizeStream");
  const Report report = advise(rank.kernel(900'000, 50, {.state = "dynamic"}));
  EXPECT_THAT(firedChecks(report),
              ::testing::IsSupersetOf(
                  {"aicpu", "dynamic_shape", "memory_operators", "synchronize_stream"}));
  std::string words;
  for (const Advice& advice : report.findings) {
    // The diagnosis words its own findings.
    if (!advice.isReplayed) words += remediesOf(advice);
  }
  for (const CheckStatus& check : report.checks) {
    for (const Skip& skip : check.skips) words += skip.remedy.en;
  }
  for (const char* word :
       {"torch", "TORCH", "item()", "with_stack", "ProfilerActivity", "ProfilerLevel", "gc."})
    EXPECT_THAT(words, Not(HasSubstr(word)));
}

}  // namespace
}  // namespace rankscope::advisor
