// msMonitor's JSONL export. The records hold the kernel and ops of the worked example.
#include <gmock/gmock.h>

#include "example.hpp"
#include "rankscope/strings.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr const char* kStepTime = "-1 time 300 400 100 500 100 700 100 300 0";

std::string records() {
  return readFile(sourcePath("tests/fuzz/seeds/monitor.jsonl"));
}

std::string fileAt(const TempDir& folder, int second) {
  return folder / fmt::format("msmonitor_99_202501011200{:02}000_1.jsonl", second);
}

TEST(MonitorRecords, RotatedFilesAreOneRankWithTheOpsOfTheDatabase) {
  const TempDir folder;
  const std::string text = records();
  int second = 0;
  for (const std::string_view line : split(trimmed(text), '\n')) {
    putFile(fileAt(folder, second++), std::string(line) + "\n");
  }
  const auto [profile, notices] = readFirst(
      folder.path(), kSummaries | Part::Kernels | Part::CommOps | Part::CannCalls | Part::Marks);
  EXPECT_THAT(linesOf(notices), IsEmpty());
  EXPECT_EQ(profile.info.rank, 1);
  EXPECT_THAT(profile.info.devices, ElementsAre(3));
  EXPECT_EQ(profile.metadata.groups.at(0).role, "ep");
  EXPECT_THAT(
      summariesOf(profile),
      ElementsAre("-1 hcom_allReduce__612_0_1@5862276093215481612 at 300: 0.4 0 0 0 0.4",
                  "-1 hcom_receive__612_1_1@5862276093215481612 at 800: 0.1 0 0 0 0.1", kStepTime));
  EXPECT_EQ(profile.kernels.size(), 2);  // the twin is listed, and is no computing
  EXPECT_EQ(profile.kernels[0].launch, 0);
  EXPECT_EQ(bytesPerElement(profile.commOps.at(0).dataType.view()), 1);
  EXPECT_EQ(profile.marks.at(0).deviceSpan.value_or(Interval()).length(), 320'000);
}

TEST(MonitorRecords, MonitoringThatWasStoppedAndStartedIsTwoDumps) {
  const TempDir folder;
  putFile(fileAt(folder, 0), records());
  putFile(fileAt(folder, 30), records());
  EXPECT_EQ(input::findDumps(folder.path()).dumps.size(), 2);
}

TEST(MonitorRecords, AFileStillBeingWrittenLosesItsLastRecordAlone) {
  const TempDir folder;
  putFile(fileAt(folder, 0), records().substr(0, records().find("parallel_group_info")));
  const auto [profile, notices] = readFirst(folder.path(), Part::StepTimes);
  EXPECT_THAT(summariesOf(profile), ElementsAre(kStepTime));
  EXPECT_THAT(linesOf(notices), ElementsAre(HasSubstr("last record is cut off")));
}

TEST(MonitorRecords, ALineThatIsNoRecordCostsTheRank) {
  const TempDir folder;
  putFile(fileAt(folder, 0), "{\"kind\": \"Kernel\"}\nnonsense\n" + records());
  const auto [profile, notices] = readFirst(folder.path());
  EXPECT_THAT(summariesOf(profile), IsEmpty());
  EXPECT_THAT(linesOf(notices), ElementsAre(HasSubstr("line 2 is no record")));
}

TEST(MonitorRecords, UnknownKindsAreCounted) {
  const TempDir folder;
  putFile(fileAt(folder, 0), "{\"kind\": \"Memcpy\"}\r\n\r\n{\"kind\": \"Memcpy\"}\n" + records());
  EXPECT_THAT(
      linesOf(readFirst(folder.path()).notices),
      ElementsAre(EndsWith(
          "2 records are of unknown kinds, such as \"Memcpy\", and no analysis uses them")));
}

}  // namespace
}  // namespace rankscope::testing
