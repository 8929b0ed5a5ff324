// MindSpore's dumps, laid out as its profiler's source writes them.
//
//   microseconds  0         1000        2000
//   host          |- step 1 -|- step 2 --|
//   kernel          100-400    1200-1500
//   allReduce       400-700    1500-1900
#include <gmock/gmock.h>

#include <filesystem>

#include "example.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

/// Free is cut at the step marks: 300 after step 1's op; 200 before and 100 after step 2's work.
void writeStepTrace(const std::string& output) {
  putFile(output + "/step_trace_time.csv", std::string(kStepTraceHeader) +
                                               "\n1,300,300,0,300,300,300,0,300,100"
                                               "\n2,300,400,0,400,300,400,0,400,200\n");
}

std::string opJson(int index, int startUs, double elapsedMs) {
  return fmt::format(R"j("Default/AllReduce-op2_612_{}_1@5862276093215481612": {{
    "Communication Time Info": {{"Start Timestamp(us)": {}, "Elapse Time(ms)": {},
      "Transit Time(ms)": 0.1, "Wait Time(ms)": 0.2, "Synchronization Time(ms)": 0}}}})j",
                     index, 1'700'000'000'000'000 + startUs, elapsedMs);
}

/// At jit_level O2 the kernel table has no steps, and the JSON files only step 0.
std::string writeGraphDump(const TempDir& folder) {
  std::string output = folder / "a_1_20250101000000000_ascend_ms/ASCEND_PROFILER_OUTPUT";
  writeProfilerInfo(folder / "a_1_20250101000000000_ascend_ms", 0);
  writeStepTrace(output);
  putFile(output + "/communication.json",
          fmt::format(R"({{"step0": {{"p2p": {{}}, "collective": {{{}, {}}}}}}})",
                      opJson(0, 400, 0.3), opJson(1, 1500, 0.4)));
  putFile(output + "/communication_matrix.json", R"j({"step0": {"collective": {
    "allreduce-top1@5862276093215481612": {"0-1": {"Transport Type": "HCCS", "Transit Size(MB)": 2,
      "Transit Time(ms)": 0.1, "op_name": "Default/AllReduce-op2_612_1_1"}}}}})j");
  putFile(output + "/kernel_details.csv",
          "Name,Type,Accelerator Core,Start Time(us),Duration(us)\n"
          "Kernel::Launch::MatMul/Default/MatMul-op1,MatMul,AI_CORE,1700000000000100,300\n"
          "Default/AllReduce-op2_612_0_1,HcomAllReduce,HCCL,1700000000000400,300\n"
          "Kernel::Launch::MatMul/Default/MatMul-op1,MatMul,AI_CORE,1700000000001200,300\n"
          "Default/AllReduce-op2_612_1_1,HcomAllReduce,HCCL,1700000000001500,400\n");
  return output;
}

/// The processes are named last, as they may be.
void writeTrace(const std::string& output) {
  putFile(output + "/trace_view.json", R"([
    {"ph": "X", "pid": 1, "tid": 9, "name": "ProfilerStep#1", "ts": "1700000000000000", "dur": 1000},
    {"ph": "X", "pid": 1, "tid": 9, "name": "Python::Default::ProfilerStep#2", "ts": "1700000000001000", "dur": 1000},
    {"ph": "X", "pid": 3, "tid": 1, "name": "Default/MatMul-op1", "ts": "1700000000000100", "dur": 300,
     "args": {"Task Type": "AI_CORE", "connection_id": 5}},
    {"ph": "X", "pid": 3, "tid": 1, "name": "Default/MatMul-op1", "ts": "1700000000001200", "dur": 300,
     "args": {"Task Type": "AI_CORE", "connection_id": 6}},
    {"ph": "X", "pid": 4, "tid": 7, "name": "Default/AllReduce-op2_612_0_1", "ts": "1700000000000400", "dur": 300, "args": {}},
    {"ph": "X", "pid": 4, "tid": 7, "name": "Default/AllReduce-op2_612_1_1", "ts": "1700000000001500", "dur": 400, "args": {}},
    {"ph": "X", "pid": 5, "tid": 2, "name": "Communication", "ts": "1700000000000400", "dur": 300},
    {"ph": "M", "pid": 4, "name": "process_name", "args": {"name": "HCCL"}},
    {"ph": "M", "pid": 5, "name": "process_name", "args": {"name": "Overlap Analysis"}}])");
}

std::vector<StepId> stepsOf(const auto& rows) {
  std::vector<StepId> steps;
  steps.reserve(rows.size());
  for (const auto& row : rows) steps.push_back(row.step);
  return steps;
}

TEST(MindSpore, TextBesideItsDatabasesGivesTheSteps) {
  const TempDir folder;
  const std::string output = writeTextDump(folder / "a_ascend_ms", 1);
  putFile(output + "/step_trace_time.csv",
          readFile(output + "/step_trace_time.csv") + "8,300,400,100,500,100,700,100,300,0\r\n");
  writeProfilerDb(output + "/ascend_mindspore_profiler_1.db", 1);
  runSql(output + "/ascend_mindspore_profiler_1.db", "DROP TABLE STEP_TIME");
  writeRawAnalysisDb(output + "/communication_analyzer.db", 1);

  const auto [profile, notices] =
      readFirst(folder.path(), kSummaries | Part::CommOps | Part::Kernels | Part::EventSteps);
  EXPECT_THAT(linesOf(notices), IsEmpty());
  EXPECT_THAT(stepsOf(profile.opSummaries), ElementsAre(7, 7));
  EXPECT_THAT(stepsOf(profile.commOps), ElementsAre(7, 7));
  EXPECT_THAT(stepsOf(profile.kernels), ElementsAre(7));
  EXPECT_THAT(stepsOf(profile.links), ::testing::Each(7));
}

TEST(MindSpore, OpsFiledUnderStepZeroTakeTheStepsOfTheTrace) {
  const TempDir folder;
  writeTrace(writeGraphDump(folder));
  const RankProfile profile =
      readFirst(folder.path(), kSummaries | Part::Kernels | Part::EventSteps).profile;
  EXPECT_THAT(stepsOf(profile.opSummaries), ElementsAre(1, 2));
  EXPECT_THAT(stepsOf(profile.kernels), ElementsAre(1, 2));
  EXPECT_EQ(profile.kernels.at(1).connectionId, 6);  // despite the launch before its name
}

TEST(MindSpore, WithoutATraceTheStepTimesTellTheSteps) {
  const TempDir folder;
  writeGraphDump(folder);
  const auto [profile, notices] = readFirst(folder.path());
  EXPECT_THAT(stepsOf(profile.opSummaries), ElementsAre(1, 2));
  ASSERT_THAT(stepsOf(profile.links), ElementsAre(1));
  EXPECT_EQ(profile.links[0].opName.view(), "Default/AllReduce-op2_612_1_1");
  EXPECT_THAT(linesOf(notices), ElementsAre(HasSubstr("sums over all steps")));
}

TEST(MindSpore, PreparingIsTakenOutOfFree) {
  const TempDir folder;
  writeGraphDump(folder);
  const RankProfile profile = readFirst(folder.path(), Part::StepTimes).profile;
  EXPECT_THAT(summariesOf(profile), ElementsAre("1 time 300 300 0 300 300 300 0 300 100",
                                                "2 time 300 400 0 400 100 400 0 400 200"));
  EXPECT_TRUE(profile.stepTimes.at(1).recordedFreeHasPreparing);
}

TEST(MindSpore, GraphModeCollectivesAreOpsByTheirLane) {
  const TempDir folder;
  const std::string output = writeGraphDump(folder);
  writeTrace(output);
  for (const char* file : {"kernel_details.csv", "communication.json", "step_trace_time.csv"}) {
    std::filesystem::remove(output + "/" + file);
  }
  const RankProfile profile = readFirst(folder.path(), Part::StepTimes | Part::CommOps).profile;
  ASSERT_EQ(profile.commOps.size(), 2);
  EXPECT_EQ(profile.commOps[0].kind, OpKind::AllReduce);
  EXPECT_EQ(profile.commOps[0].type.view(), "AllReduce");
  EXPECT_EQ(profile.stepTimes.at(1).communication, 400);
}

TEST(MindSpore, TheScopesOfAnOpDoNotTellItsKind) {
  EXPECT_EQ(opKind("Gradients/Default/network-_VirtualDatasetCell/_backbone-Pipeline/"
                   "gradAllGather/ReduceScatter-op17_0"),
            OpKind::ReduceScatter);
  EXPECT_EQ(parseOpName("Default/AllReduce-op2_612_4_1").value_or(OpName()).index, 4);
  EXPECT_FALSE(parseOpName("Default/AllReduce-op2_0"));
}

}  // namespace
}  // namespace rankscope::testing
