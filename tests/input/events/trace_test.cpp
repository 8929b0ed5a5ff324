#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <filesystem>
#include <random>

#include "input/events/example.hpp"
#include "input/limits.hpp"

namespace rankscope::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

Lines linesOfTrace(const std::string& json, Producer producer = Producer::PyTorch) {
  ScratchDump dump;
  dump.dump.producer = producer;
  Lines lines = linesOf(dump.withTrace(json).read());
  EXPECT_THAT(dump.notices, IsEmpty());
  return lines;
}

Lines exampleWithout(std::string_view part) {
  Lines events = exampleTraceEvents();
  std::erase_if(events, [&](const auto& event) { return event.find(part) != std::string::npos; });
  return events;
}

TEST(Trace, AloneGivesTheExampleButForTheKernelsDetails) {
  Lines expected = exampleLines();
  expected[2] = "kernel 300-400 #1 device 0 stream 2 launch 140-150 by aten::mm MatMul - AI_CORE";
  expected[3] =
      "kernel 1260-1280 #2 device 0 stream 2 launch 1150-1160 by MmBackward MatMulGrad - AI_CORE";
  for (const int kernel : {2, 3}) expected[kernel] += " - blocks -1";
  EXPECT_EQ(linesOfTrace(exampleTrace()), expected);
}

TEST(Trace, MayBeAnObjectAndHaveAByteOrderMark) {
  EXPECT_EQ(linesOfTrace("\xEF\xBB\xBF{\"other\": [{\"ph\": \"X\", \"cat\": \"GC\"}], "
                         "\"traceEvents\": " +
                         exampleTrace() + ", \"last\": {\"a\": [1]}}\r\n"),
            linesOfTrace(exampleTrace()));
}

TEST(Trace, IgnoresMembersNestedInItsEvents) {
  const std::string nested =
      R"(, "cat": "GC", "more": {"name": "x"}, "args": {"a": {"dur": 9, "domain": [{"ph": "C"}]}})";
  EXPECT_THAT(linesOfTrace(jsonArray({slice("GC", 1, 5, 10, 20, nested), "7", "[{}]", "null"})),
              ElementsAre("gc 10-20 #-1 thread 5 GC"));
}

RC_GTEST_PROP(Trace, GivesTheSameInAnyOrderAndSlicing, (unsigned seed)) {
  static const Lines kExpected = linesOfTrace(exampleTrace());
  Lines events = exampleTraceEvents();
  std::shuffle(events.begin(), events.end(), std::mt19937(seed));
  const auto cut = events.begin() + seed % events.size();
  ScratchDump dump;
  dump.withTrace(jsonArray({events.begin(), cut})).withTrace(jsonArray({cut, events.end()}));
  RC_ASSERT(linesOf(dump.read()) == kExpected);
}

RC_GTEST_PROP(Trace, GivesTheSameWhereverAReadEndsAndTheWindowSlides, (unsigned seed)) {
  static const Lines kExpected = linesOfTrace(exampleTrace());
  const std::string whole = exampleTrace();
  const std::string padding((std::size_t{1} << 18) - seed % whole.size(), 'x');
  RC_ASSERT(linesOfTrace("[\"" + padding + "\"," + whole.substr(1)) == kExpected);
}

TEST(Trace, WithoutCannCallsTakesStepsFromTheFrameworkOps) {
  const Lines lines = linesOfTrace(jsonArray(exampleWithout("Node@launch")));
  EXPECT_THAT(lines, Contains(StartsWith("op 1050-1250 #1 ")));
  EXPECT_THAT(lines, Contains(StartsWith("task 1100-1250 #1 ")));
}

TEST(Trace, WithoutConnectionIdsFindsLaunchesByFlows) {
  const Lines lines = linesOfTrace(jsonArray({
      slice("AscendCL@aclopExecute", 1, 7, 10, 40),
      slice("Node@launch", 1, 7, 20, 30),
      slice("Add", 2, 3, 50, 60, R"(, "args": {"Task Type": "AI_CORE", "Stream Id": 3})"),
      flowEnd('s', "HostToDevice", 9, 1, 7, 20),
      flowEnd('f', "HostToDevice", 9, 2, 3, 50),
  }));
  EXPECT_THAT(only("kernel", lines), ElementsAre(HasSubstr("stream 3 launch 20-30")));
}

TEST(Trace, GivesTasksToTheOpsOfTheirOwnGroup) {
  const std::string piece = R"(, "args": {"transport type": "SDMA"})";
  const Lines lines = linesOfTrace(jsonArray({
      slice("hcom_send__111_0_1", 1, 0, 10, 50),
      slice("hcom_send__111_1_1", 1, 0, 60, 90),
      slice("hcom_send__222_0_1", 1, 2, 20, 40),
      slice("Memcpy", 1, 3, 25, 30, piece),
      slice("Memcpy", 1, 1, 30, 35, piece),
      slice("Notify_Wait", 1, 1, 55, 70, piece),
  }));
  EXPECT_THAT(only("piece", lines),
              ElementsAre(HasSubstr("222_0_1"), HasSubstr("111_0_1"), HasSubstr("111_1_1")));
}

TEST(Trace, KeepsOneDeviceOfSeveral) {
  ScratchDump dump;
  dump.dump.onlyDevice = 1;
  Lines events = exampleTraceEvents();
  events.push_back(slice("Add", 20, 2, 10, 20, R"(, "args": {"Task Type": "AI_CPU"})"));
  events.emplace_back(
      R"({"ph": "M", "name": "process_labels", "pid": 20, "args": {"labels": "NPU 1"}})");
  const RankProfile profile =
      dump.withTrace(jsonArray(events)).read(Part::Kernels | Part::CommTasks | Part::Frequencies);
  EXPECT_THAT(linesOf(profile), ElementsAre(StartsWith("kernel 10-20 #-1 device 1")));
}

TEST(Trace, OfMindSporeHasItsOpsInTheFirstProcess) {
  EXPECT_THAT(linesOfTrace(jsonArray({slice("ProfilerStep#3", 1, 5, 0, 50, R"(, "cat": "")"),
                                      slice("Default/network", 3, 0, 10, 20)}),
                           Producer::MindSpore),
              ElementsAre("step 0-50 #3", StartsWith("call 0-50 #3 thread 5 ProfilerStep#3")));
}

TEST(Trace, OfAGpuIn2021HasOtherCategories) {
  const std::string link = R"(, "args": {"correlation": 8, "device": 1, "stream": 7})";
  const Lines lines = linesOfTrace(
      jsonArray({slice("aten::add", 1, 5, 0, 50, R"(, "cat": "Operator")"),
                 slice("cudaLaunchKernel", 1, 5, 10, 20, R"(, "cat": "Runtime")" + link),
                 slice("void at::add<float>(int)", 0, 7, 60, 70, R"(, "cat": "Kernel")" + link),
                 slice("ncclKernel_AllReduce_RING(int)", 0, 9, 80, 90, R"(, "cat": "Kernel")")}),
      Producer::Gpu);
  EXPECT_THAT(only("kernel", lines),
              ElementsAre("kernel 60-70 #-1 device 1 stream 7 launch 10-20 by aten::add "
                          "void at::add<float>(int) add - - blocks -1"));
  EXPECT_THAT(only("op", lines), ElementsAre(HasSubstr(" ncclKernel_AllReduce_RING ")));
}

TEST(Trace, OfAGpuWithoutCorrelationIdsIsLinkedByFlowsOfAnyName) {
  const Lines lines = linesOfTrace(
      jsonArray({slice("aten::add", 1, 5, 0, 50, R"(, "cat": "cpu_op")"),
                 slice("add", 0, 7, 60, 70, R"(, "cat": "kernel")"),
                 flowEnd('s', "to_gpu", 4, 1, 5, 10), flowEnd('f', "to_gpu", 4, 0, 7, 60)}),
      Producer::Gpu);
  EXPECT_THAT(only("kernel", lines), ElementsAre(HasSubstr(" by aten::add ")));
}

RC_GTEST_PROP(Trace, CutOffAnywhereGivesOneNoticeAndNoEvent, (unsigned seed)) {
  const std::string whole = exampleTrace();
  ScratchDump dump;
  dump.withTrace(whole.substr(0, 1 + seed % (whole.size() - 1)));
  RC_ASSERT(linesOf(dump.readDamaged(dump.dump.files.traces[0], "cut off")).empty());
}

TEST(Trace, ThatIsDamagedLeavesTheKernelTableReadable) {
  const std::pair<std::string, const char*> faults[] = {
      {"", "empty"},
      {"[{\"ph\": X}]  ", "malformed at byte 8"},
      {std::string("[]\0\0\0", 5), "malformed"},
      {"{\"name\": 1}", "no list of trace events"},
      {std::string("\x1f\x8b\x08\0\0\0\0\0\0\x03\x8b", 11), "cannot be read"},
  };
  for (const auto& [content, cause] : faults) {
    ScratchDump dump;
    dump.withTrace(exampleTrace()).withTrace(content).withKernelTable(exampleKernelTable());
    EXPECT_THAT(linesOf(dump.readDamaged(dump.dump.files.traces[1], cause)),
                ElementsAre(StartsWith("kernel"), StartsWith("kernel"), StartsWith("op")));
  }
}

TEST(Trace, PastALimitIsRefused) {
  ScratchDump dump;
  EXPECT_THROW(dump.withTrace(std::string(100'000, '[')).read(), input::LimitError);

  putFile(dump.dump.files.traces[0], "[]");
  std::filesystem::resize_file(dump.dump.files.traces[0],
                               input::maxFileSize(input::FileKind::Json) + 1);
  EXPECT_THROW(dump.read(), input::LimitError);
}

}  // namespace
}  // namespace rankscope::testing
