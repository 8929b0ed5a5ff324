#include <gmock/gmock.h>

#include "input/events/example.hpp"

namespace rankscope::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::IsNan;
using ::testing::StartsWith;

const std::string kShortHeader = "Name,Accelerator Core,Start Time(us),Duration(us)\n";

std::string summaryOf(const std::string& op, const std::string& startUs) {
  return R"(")" + op + R"x(": {"Communication Time Info": {"Start Timestamp(us)": )x" + startUs +
         R"x(, "Elapse Time(ms)": 0.002}})x";
}

std::string communicationJson(const std::string& ops) {
  return R"({"step4": {"p2p": {}, "collective": {)" + ops + "}}}";
}

TEST(KernelTable, WithTheTraceGivesTheExample) {
  ScratchDump dump;
  dump.withKernelTable(exampleKernelTable()).withTrace(exampleTrace());
  EXPECT_EQ(linesOf(dump.read()), exampleLines());
  EXPECT_THAT(dump.notices, IsEmpty());
}

TEST(KernelTable, SparesTheTrace) {
  ScratchDump dump;
  dump.withKernelTable(exampleKernelTable()).withTrace("not read");
  const RankProfile profile = dump.read(Part::KernelCounters | Part::CommOps | Part::EventSteps);
  EXPECT_THAT(linesOf(profile),
              ElementsAre(StartsWith("kernel 300-400 #1"), StartsWith("kernel 1260-1280 #2"),
                          StartsWith("op 1050-1250 #1")));
  EXPECT_THAT(dump.notices, IsEmpty());
}

TEST(KernelTable, WithoutStepsTakesThemFromTheTrace) {
  ScratchDump dump;
  dump.withKernelTable(kShortHeader + "hcom_allReduce__612_0_1,HCCL,1700000000001050.000,200\n");
  EXPECT_EQ(
      dump.withTrace(exampleTrace()).read(Part::CommOps | Part::EventSteps).commOps.at(0).step, 1);
}

TEST(KernelTable, KeepsAllNineteenDigits) {
  ScratchDump dump;
  dump.withKernelTable(kShortHeader + "Add,N/A,1736405443881410.321\t,50.621\n");
  const Kernel kernel = dump.read().kernels.at(0);
  EXPECT_EQ(kernel.span, (Interval{1736405443881410321, 1736405443881460942}));
  EXPECT_FALSE(kernel.core);
}

TEST(KernelTable, JoinsTheSlicesOfMsprof) {
  const std::string header =
      "Device_id,Op Name,OP Type,Task Type,Task Start Time(us),Task Duration(us),Block Num,";
  ScratchDump dump;
  dump.dump.onlyDevice = 1;
  dump.withKernelTable(header +
                       "aiv_time（us）\n1,B,Add,AI_CPU,20,1,8,1.5\n0,C,Add,AI_CPU,5,1,8,9\n");
  dump.withKernelTable(header + "aic_l1_read_bw(GB/s),Note\n1,A,Add,AI_CPU,10,1,4,2,slow\n");
  const RankProfile profile = dump.read();
  EXPECT_THAT(linesOf(profile), ElementsAre(HasSubstr("A Add AI_CPU - blocks 4"),
                                            HasSubstr("B Add AI_CPU - blocks 8")));
  ASSERT_EQ(profile.kernelCounters.size(), 2U);
  EXPECT_THAT(profile.counter("aiv_total_time")->values, ElementsAre(IsNan(), 1500));
  EXPECT_THAT(profile.counter("aic_l1_read_bw")->values, ElementsAre(2147483648.0, IsNan()));
}

TEST(KernelTable, CountsACollectiveListedTwiceOnce) {
  ScratchDump dump;
  dump.withKernelTable(kShortHeader +
                       "hcom_allGather_,N/A,10,5\nhcom_allGather__503_1_2,COMMUNICATION,10,5\n"
                       "hcom_allGather__503_2_2,COMMUNICATION,20,5\nAivKernel,N/A,20,5\n"
                       "Add,N/A,20,5\nhcom_broadcast_,COMMUNICATION,30,5\n");
  EXPECT_THAT(
      linesOf(dump.read()),
      ElementsAre(HasSubstr(" hcom_allGather_ "), HasSubstr(" AivKernel "), HasSubstr(" Add "),
                  HasSubstr("503_1_2"), HasSubstr("503_2_2"), HasSubstr("hcom_broadcast_")));
  EXPECT_THAT(dump.notices, IsEmpty());
}

TEST(KernelTable, ReadsWhatASpreadsheetSaves) {
  ScratchDump dump;
  dump.withKernelTable(
      "\xEF\xBB\xBFKernels\r\n\r\nduration (us);NAME;start time (us)\r\n"
      "1,5;Add;1700000000000010,001\r\n;;\r\n");
  EXPECT_THAT(linesOf(dump.read()), ElementsAre(StartsWith("kernel 10-11.5 ")));
}

TEST(KernelTable, RefusesStartsThatASpreadsheetRounded) {
  ScratchDump dump;
  dump.withKernelTable(kShortHeader + "Add,AI_CORE,1.73641E+15,2\n");
  EXPECT_THAT(dump.readDamaged(dump.dump.files.kernelDetails[0], "rounded").kernels, IsEmpty());
}

TEST(KernelTable, YieldsToTheTraceWhenItIsDamaged) {
  const std::pair<std::string, const char*> faults[] = {
      {"", "empty"},
      {kShortHeader, "no rows"},
      {kShortHeader + "Add,AI_CORE,10,2\nAdd,AI_C", "line 3"},
      {kShortHeader + "Add,AI_CORE,soon,2\n", "soon"},
      {"Name,Duration(us)\nAdd,2\n", "Start Time"},
  };
  for (const auto& [content, cause] : faults) {
    ScratchDump dump;
    dump.withKernelTable(content).withTrace(exampleTrace());
    EXPECT_THAT(only("kernel", linesOf(dump.readDamaged(dump.dump.files.kernelDetails[0], cause))),
                ElementsAre(HasSubstr("MatMul - AI_CORE"), HasSubstr("MatMulGrad - AI_CORE")));
  }
}

TEST(OpGroups, ComeFromTheSummaryElseTheMetadataElseTheName) {
  ScratchDump dump;
  dump.withKernelTable(kShortHeader +
                       "hcom_allReduce__777_0_1,HCCL,10,2\nhcom_allReduce__777_0_1,HCCL,20,2\n"
                       "hcom_allReduce__612_0_1,HCCL,30,2\nhcom_allReduce__045_0_1,HCCL,40,2\n");
  dump.withFile(&input::DumpFiles::communication,
                communicationJson(summaryOf("hcom_allReduce__777_0_1@2777", "21") + "," +
                                  summaryOf("hcom_allReduce__777_0_1@1777", "11")));
  EXPECT_THAT(linesOf(dump.read()),
              ElementsAre(EndsWith("_ 1777 1777 -1 - -"), EndsWith("_ 2777 2777 -1 - -"),
                          EndsWith("_ group_name_0 5862276093215481612 -1 - -"),
                          EndsWith("_ 045 045 -1 - -")));
}

TEST(OpGroups, AreNotGuessedWhereTwoShareTheirDigits) {
  ScratchDump dump;
  dump.metadata.groups.push_back({.id = "other", .hash = "99612"});
  const RankProfile profile = dump.withKernelTable(exampleKernelTable()).read();
  EXPECT_EQ(profile.commOps.at(0).group.view(), "612");
}

TEST(SummarizedOps, StandInForTheKernelTable) {
  ScratchDump dump;
  dump.withTrace("not read");
  dump.withFile(&input::DumpFiles::communication,
                communicationJson(summaryOf("hcom_allReduce__777_0_1@1777", "21.5")));
  const RankProfile profile = dump.read(Part::CommOps | Part::EventSteps);
  ASSERT_EQ(profile.commOps.size(), 1U);
  EXPECT_EQ(profile.commOps[0].span, (Interval{21500, 23500}));
  EXPECT_EQ(profile.commOps[0].step, 4);
  EXPECT_EQ(profile.commOps[0].kind, OpKind::AllReduce);
  EXPECT_THAT(dump.notices, IsEmpty());
}

}  // namespace
}  // namespace rankscope::testing
