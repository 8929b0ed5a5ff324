#include <gmock/gmock.h>

#include "rankscope/core_clock.hpp"
#include "rankscope/rank_time.hpp"
#include "rankscope/step_times.hpp"

namespace rankscope {
namespace {

using ::testing::ElementsAre;
using ::testing::FieldsAre;

constexpr Ns kUs = 1000;

/// Times are in microseconds. Events are added by start.
class OneRank : public ::testing::Test {
 protected:
  Symbol symbol(std::string_view text) {
    return text.empty() ? Symbol() : rank_.strings.intern(text);
  }

  Kernel& kernel(std::string_view name, std::string_view type, std::string_view core, Ns start = 0,
                 Ns end = 1) {
    Kernel& added = rank_.kernels.emplace_back();
    added.span = {start * kUs, end * kUs};
    added.name = symbol(name);
    added.type = symbol(type);
    added.core = symbol(core);
    return added;
  }

  void call(std::string_view name, Ns start, Ns end) {
    rank_.cannCalls.push_back(
        {{.span = {start * kUs, end * kUs}, .name = symbol(name)}, CannLayer::Acl});
  }

  /// A kernel whose launch ends at `launch`.
  void launched(Ns launch, Ns start, Ns end) {
    call("launch", launch - 1, launch);
    kernel("Add", "Add", "AI_VECTOR_CORE", start, end).launch =
        static_cast<Row>(rank_.cannCalls.size() - 1);
  }

  /// Start, end, cause and call.
  auto idleIn(Ns start, Ns end) const {
    std::vector<std::tuple<Ns, Ns, std::string_view, std::string_view>> pieces;
    for (const auto& [span, cause, name] : RankTime(rank_).idleIn({start * kUs, end * kUs}))
      pieces.emplace_back(span.start / kUs, span.end / kUs, nameOf(cause), name.view());
    return pieces;
  }

  RankProfile rank_;
};

TEST_F(OneRank, StepTimesCountKernelsThatCommunicateAsCommunication) {
  kernel("mm", "MatMulV2", "AI_CORE", 0, 10).step = 1;
  kernel("hcom_allReduce_", "hcom_allReduce_", "AI_VECTOR_CORE", 8, 30).step = 1;
  kernel("mc2", "MatmulAllReduce", "MIX_AIC", 35, 50).step = 1;
  kernel("mm", "MatMulV2", "AI_CORE", 60, 70).step = 2;
  CommOp& op = rank_.commOps.emplace_back();
  op.span = {8 * kUs, 30 * kUs};
  op.step = 1;
  rank_.stepTimes = {{.step = 1, .computing = 45, .notOverlapped = 0, .overlapped = 22, .free = 5},
                     {.step = 2, .computing = 11}};

  const std::vector<StepTime> times = stepTimesByOwnWork(rank_);
  const StepTime& first = times.at(0);
  EXPECT_THAT((std::vector{first.computing, first.notOverlapped, first.overlapped,
                           first.communication, first.free}),
              ElementsAre(10, 35, 2, 37, 5));
  EXPECT_EQ(times.at(1).computing, 11) << "a step without such kernels stays the profiler's";
}

TEST_F(OneRank, KernelsAreClassedByTypeThenNameThenCore) {
  using enum KernelClass;
  kernel("aclnnMm_MatMulCommon_MatMulV2", "MatMulV2", "AI_CORE");
  kernel("aclnnMatmul_TransposeAiCore_Transpose", "Transpose", "AI_VECTOR_CORE");
  kernel("k", "GroupedMatmul", "MIX_AIC");
  kernel("k", "FlashAttentionScoreGrad", "MIX_AIC");
  kernel("k", "Conv2DBackpropFilter", "AI_CORE");
  kernel("k", "IndexPut", "AI_CPU");
  kernel("k", "MatmulAllReduce", "MIX_AIC");
  kernel("k", "MoeDistributeDispatch", "AI_VECTOR_CORE");
  kernel("allreduceAicpuKernel", "allreduceAicpuKernel", "AI_CPU");
  EXPECT_THAT(classesOf(rank_.kernels), ElementsAre(Matmul, Vector, Expert, Attention, Convolution,
                                                    AiCpu, FusedMatmul, FusedExchange, Twin));
}

TEST_F(OneRank, AtLevel0AKernelIsNotClassedByTheCallThatLaunchedIt) {
  EXPECT_EQ(classOf(kernel("aclnnMm_MatMulCommon_MatMulV2", "", "")), KernelClass::Matmul);
  EXPECT_EQ(classOf(kernel("aclnnMatmul_TransposeAiCore_Transpose", "", "")), KernelClass::Other);
}

TEST_F(OneRank, AMatmulsWorkFollowsFromItsShapesHoweverTheyAreTransposed) {
  Kernel& matmul = kernel("mm", "MatMulV2", "AI_CORE");
  matmul.outputs = {symbol("64,32"), symbol("FLOAT")};
  for (const char* shapes : {"64,128;128,32", "128,64;32,128"}) {
    matmul.inputs = {symbol(shapes), symbol("DT_BF16;DT_BF16")};
    EXPECT_EQ(operationsOf(matmul), 2 * 64 * 128 * 32);
    EXPECT_EQ(bytesOf(matmul), 2 * 64 * 128 + 2 * 128 * 32 + 4 * 64 * 32);
  }
  EXPECT_EQ(operationsOf(kernel("mm", "MatMulV2", "AI_CORE")), std::nullopt);
}

TEST_F(OneRank, ATwinIsNeitherWorkNorLongerThanItsOp) {
  kernel("mm", "MatMulV2", "AI_CORE", 0, 100);
  kernel("allreduceAicpuKernel", "", "AI_CPU", 50, 400);
  kernel("mc2", "AllGatherMatmul", "MIX_AIC", 400, 450);
  rank_.commOps.push_back({{.span = {300 * kUs, 400 * kUs}}});
  const RankTime time(rank_);
  EXPECT_EQ(time.work.length(), 100 * kUs);
  EXPECT_EQ(computeTimeOf(rank_.kernels).length(), 100 * kUs);
  EXPECT_EQ(time.communication.length(), 150 * kUs);
  EXPECT_THAT(time.gaps().intervals(), ElementsAre(Interval{100 * kUs, 300 * kUs}));
}

TEST_F(OneRank, IdleTimeIsFiledUnderTheMostSpecificPause) {
  launched(10, 10, 100);
  call("aclrtMalloc", 200, 600);
  rank_.gcPauses.push_back({.span = {500 * kUs, 700 * kUs}});
  launched(800, 800, 900);
  EXPECT_THAT(idleIn(10, 900),
              ElementsAre(FieldsAre(100, 200, "dispatch", ""),
                          FieldsAre(200, 500, "allocator", "aclrtMalloc"),
                          FieldsAre(500, 700, "gc", ""), FieldsAre(700, 800, "dispatch", "")));
}

TEST_F(OneRank, AKernelThatWasQueuedDidNotWaitForTheHost) {
  launched(10, 10, 100);
  launched(20, 800, 900);
  rank_.gcPauses.push_back({.span = {200 * kUs, 700 * kUs}});
  EXPECT_THAT(idleIn(10, 900), ElementsAre(FieldsAre(100, 800, "unknown", "")));
}

TEST_F(OneRank, AStallIsNamedByTheCallThatCoversIt) {
  for (const Ns start : {100, 200, 300, 400}) launched(start, start, start + 100);
  call("aclrtMemcpy", 450, 50'000);
  launched(50'100, 50'100, 50'200);
  EXPECT_THAT(idleIn(100, 50'200), ElementsAre(FieldsAre(500, 50'100, "host_call", "aclrtMemcpy")));
}

TEST_F(OneRank, TheClockIsWeightedByKernelTime) {
  rank_.frequencies = {{0, 0, 800}, {100, 0, 1800}, {150, 1, 1000}, {400, 0, 1200}};
  const std::vector<Interval> busy{{0, 400}, {9000, 9100}};
  const CoreClock clock = ClockHistory(rank_, 0).during(busy);
  EXPECT_EQ(clock.working, (300 * 1800 + 100 * 1200) / 400);
  EXPECT_EQ(clock.recorded, (100 * 800 + 300 * 1800 + 100 * 1200) / 500);
}

}  // namespace
}  // namespace rankscope
