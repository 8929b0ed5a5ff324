// What holds for every source: asking for parts, and keeping one step.
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <array>

#include "input/events/arrange.hpp"
#include "input/events/example.hpp"
#include "input/reader.hpp"

namespace rankscope::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

/// Without the values that are filled only with a further part.
Lines promisedLines(RankProfile profile, Parts parts) {
  input::events::keepParts(profile, parts);
  for (CommOp& op : profile.commOps) {
    if (!parts.has(Part::Tasks)) op.stream = kUnknown;
    if (parts.has(Part::CommOpDetails)) continue;
    op = {DeviceEvent(op), op.name, op.type, op.groupId, op.group};
  }
  for (FrameworkCall& call : profile.frameworkCalls) {
    if (!parts.has(Part::CallStacks)) call.stack = {};
  }
  return linesOf(profile);
}

RC_GTEST_PROP(Parts, DoNotChangeEachOther, ()) {
  static std::array<ScratchDump, 3> dumps;
  if (dumps[0].dump.files.profilerDb.empty()) {
    dumps[0].withDatabase();
    dumps[1].withTrace(exampleTrace());
    dumps[2].withTrace(exampleTrace()).withKernelTable(exampleKernelTable());
  }
  ScratchDump& dump = dumps.at(*rc::gen::resize(100, rc::gen::inRange(0, 3)));
  Parts parts = Part::EventSteps;
  for (const Part part : kAllEvents.dataParts()) {
    if (*rc::gen::resize(100, rc::gen::inRange(0, 4)) == 0) parts |= part;
  }
  if (*rc::gen::arbitrary<bool>()) parts |= Part::CommOpDetails;
  RC_ASSERT(promisedLines(dump.read(parts), parts) == promisedLines(dump.read(), parts));
}

TEST(Parts, ThatWereNotAskedForStayEmpty) {
  ScratchDump dump;
  const RankProfile profile = dump.withDatabase().read(Part::CommTasks | Part::EventSteps);
  EXPECT_EQ(profile.filledParts(), Part::CommOps | Part::CommTasks);
  EXPECT_EQ(profile.commOps.at(0).step, 1);
  EXPECT_EQ(profile.commOps.at(0).launch, kNoRow);
}

TEST(Hardware, IsTheFirstDeviceOfTheInfoFile) {
  ScratchDump dump;
  dump.withFile(
      &input::DumpFiles::deviceInfo,
      R"({"DeviceInfo": [{"ai_core_num": 24, "aic_frequency": "1850"}, {"aiv_num": 9}]})");
  const Hardware hardware = dump.read(Part::Hardware).hardware.value_or(Hardware());
  EXPECT_EQ(hardware.aiCores, 24);
  EXPECT_EQ(hardware.vectorCores, 0);
  EXPECT_EQ(hardware.megahertz, 1850);

  dump.withFile(&input::DumpFiles::deviceInfo, R"({"DeviceInfo": []})");
  EXPECT_FALSE(dump.read(Part::Hardware).hardware);
  EXPECT_THAT(dump.notices, IsEmpty());
}

Lines linesOfStep(StepId step, Parts parts = kAllEvents) {
  ScratchDump dump;
  RankProfile profile = dump.withDatabase().read(parts);
  input::keepStep(profile, step);
  return linesOf(profile);
}

TEST(KeepStep, KeepsWhatTheStepLaunched) {
  Lines expected = exampleLines();
  std::erase_if(expected, [](const std::string& line) {
    return line.find(" #2") != std::string::npos || line.starts_with("clock 1500");
  });
  EXPECT_EQ(linesOfStep(1), expected);
}

TEST(KeepStep, MendsRowsAndCounters) {
  const Lines lines = linesOfStep(2);
  EXPECT_THAT(only("kernel", lines), ElementsAre(exampleLines()[3]));
  EXPECT_THAT(only("call 1100", lines), ElementsAre(HasSubstr("MmBackward op of -")));
  EXPECT_THAT(only("piece", lines), IsEmpty());
}

TEST(KeepStep, KeepsTheFrequencyInForce) {
  EXPECT_THAT(only("clock", linesOfStep(2, Part::Frequencies | Part::EventSteps)),
              ElementsAre(StartsWith("clock 500 "), StartsWith("clock 1500 ")));
}

TEST(KeepStep, KeepsNothingOfAnUnknownStep) {
  EXPECT_THAT(linesOfStep(9), IsEmpty());
}

TEST(KeepStep, FiltersTheSummaries) {
  RankProfile profile{.stepTimes = {{.step = 1}, {.step = 2}},
                      .opSummaries = {{.step = 1, .firstTransfer = 0, .transferCount = 2},
                                      {.step = 2, .firstTransfer = 2, .transferCount = 1}},
                      .opTransfers = {{.sizeMb = 1}, {.sizeMb = 2}, {.sizeMb = 3}},
                      .links = {{.step = 2}, {.step = 1}}};
  input::keepStep(profile, 2);
  EXPECT_EQ(profile.stepTimes.size(), 1U);
  EXPECT_EQ(profile.links.size(), 1U);
  ASSERT_EQ(profile.opSummaries.size(), 1U);
  ASSERT_EQ(profile.opTransfers.size(), 1U);
  EXPECT_EQ(profile.transfersOf(profile.opSummaries[0])[0].sizeMb, 3);
}

}  // namespace
}  // namespace rankscope::testing
