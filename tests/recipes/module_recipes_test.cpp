// module_statistic and operator_mfu on worked examples.
#include "rank_sketch.hpp"

namespace rankscope::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

Rows modulesOf(RankSketch& rank,
               const ColumnNames& columns = {"parentModule", "module", "opName"}) {
  return analyse("module_statistic", finished(rank)).rows("ModuleStatistic", columns);
}

TEST(ModuleStatistic, AddsUpTheRunsOfAModuleByPosition) {
  RankSketch rank(4);
  rank.opWithKernel("outside", {-20, -10}, 1);
  for (const Ns run : {0, 1}) {
    const Ns at = run * 100;
    rank.range("Module", "Model", {at, at + 90});
    rank.range("Module", "Block", {at + 5, at + 80});
    rank.range("Module", "Linear", {at + 10, at + 50});
    rank.range("other", "Ignored", {at + 10, at + 50});
    rank.opWithKernel("mm", {at + 10, at + 20}, 10 + run);
    rank.opWithKernel("mm", {at + 30, at + 50}, 100);
    rank.op("view", {at + 55, at + 56});
    rank.opWithKernel("add", {at + 82, at + 85}, 3);
  }
  EXPECT_THAT(modulesOf(rank, {}),
              ElementsAre(RowIs("Model/Block", "Linear", "mm", "kmm", 21, 10.5, 2, 4),
                          RowIs("Model/Block", "Linear", "mm", "kmm", 200, 100, 2, 4),
                          RowIs("", "Model", "add", "kadd", 6, 3, 2, 4)));
}

TEST(ModuleStatistic, ListsKernelsThenCommunicationThenItsScheduling) {
  RankSketch rank(0);
  rank.range("Module", "Linear", {0, 100});
  const Row op = rank.op("fused", {10, 20});
  Task& schedule = rank.task("AI_CPU", {20, 21}, op);
  schedule.role = TaskRole::CommunicationSchedule;
  schedule.name = rank.symbol("RunAicpuKfc");
  rank.commOp("1", {30, 40}, op);
  rank.kernel("second", {1000, 2000}, op);
  rank.kernel("first", {50, 150}, op);
  rank.task("AI_CORE", {50, 150}, op).role = TaskRole::Kernel;
  EXPECT_THAT(modulesOf(rank, {"kernelList", "totalKernelDuration(ns)"}),
              ElementsAre(RowIs("first, second, hcom_allReduce_, RunAicpuKfc", 1111)));
}

TEST(ModuleStatistic, NumbersNeighboursThatRunDifferentOps) {
  RankSketch rank(0);
  Ns at = 0;
  for (const auto& [module, op] :
       {std::pair{"Linear", "mm"}, {"Linear", "addmm"}, {"Norm", "norm"}, {"Linear", "bmm"}}) {
    rank.range("Module", module, {at, at + 10});
    rank.opWithKernel(op, {at + 1, at + 2}, 1);
    at += 20;
  }
  EXPECT_THAT(modulesOf(rank, {"module", "opName"}),
              ElementsAre(RowIs("Linear_0", "mm"), RowIs("Linear_1", "addmm"),
                          RowIs("Norm", "norm"), RowIs("Linear", "bmm")));
}

TEST(ModuleStatistic, FindsTheModulesOfTheBackwardPassOnItsOwnThread) {
  constexpr ThreadId kAutograd = 2;
  RankSketch rank(0);
  rank.range("Module", "Model", {0, 100});
  rank.range("Module", "Linear", {10, 50});
  rank.range("Module", "WaitingOnMain", {150, 400});
  const Row mm = rank.opWithKernel("mm", {20, 30}, 1);
  const Row bias = rank.op("bias", {35, 40});
  const Row loss = rank.op("loss", {60, 70});
  rank.op("LossBackward", {200, 220}, kAutograd, loss);
  rank.opWithKernel("lossGrad", {205, 210}, 1, kAutograd);
  rank.op("BiasBackward", {230, 240}, kAutograd, bias);
  rank.opWithKernel("between", {245, 246}, 1, kAutograd);
  rank.op("MmBackward", {250, 290}, kAutograd, mm);
  rank.opWithKernel("mmGrad", {260, 270}, 1, kAutograd);
  rank.opWithKernel("after", {295, 296}, 1, kAutograd);
  EXPECT_THAT(modulesOf(rank),
              ElementsAre(RowIs("Model", "Linear", "mm"), RowIs("", "[Backward]Model", "lossGrad"),
                          RowIs("Model", "[Backward]Linear", "between"),
                          RowIs("Model", "[Backward]Linear", "mmGrad")));
}

TEST(ModuleStatistic, KeepsOpsOutOfAnotherThreadsModule) {
  RankSketch rank(0);
  rank.range("Module", "Main", {0, 100});
  rank.range("Module", "Loader", {10, 90}, 2);
  rank.opWithKernel("mm", {20, 30}, 1);
  rank.opWithKernel("copy", {40, 50}, 1, 2);
  EXPECT_THAT(modulesOf(rank), ElementsAre(RowIs("", "Main", "mm"), RowIs("", "Loader", "copy")));
}

TEST(ModuleStatistic, HasNoLimitOfDepth) {
  constexpr Ns kDepth = 2000;
  RankSketch rank(0);
  for (Ns depth = 0; depth < kDepth; ++depth) rank.range("Module", "M", {depth, 9000 - depth});
  rank.opWithKernel("mm", {4000, 4001}, 1);
  EXPECT_EQ(modulesOf(rank).at(0).at(0).text().size(), 2 * (kDepth - 1) - 1);
}

TEST(ModuleStatistic, CannotRunWithoutModuleRanges) {
  RankSketch rank(0);
  rank.range("other", "Linear", {0, 100});
  rank.opWithKernel("mm", {20, 30}, 1);
  EXPECT_THAT(analyse("module_statistic", finished(rank)).failure, HasSubstr("domain=\"Module\""));
}

/// Its peak is 20 x 1000 MHz x 8192: 163.84 TFLOPS, or 163840 FLOPs a nanosecond.
RankSketch rankWithChip() {
  RankSketch rank(0);
  rank.chip(20, 1000);
  return rank;
}

void addShaped(RankSketch& rank, const char* name, Row op, Interval span, const char* types) {
  Kernel& kernel = rank.kernel(name, span, op);
  kernel.inputs = {rank.symbol("2,3;3,4"), rank.symbol(types)};
  kernel.outputs.shapes = rank.symbol("2,4");
}

TEST(OperatorMfu, RatesARangeOverAllItsKernels) {
  RankSketch rank = rankWithChip();
  rank.range("mfu_flops", "81920000-aten::mm", {0, 10});
  const Row op = rank.op("aclnnMm", {10, 20});
  addShaped(rank, "TransData", op, {100, 200}, "DT_BF16");
  addShaped(rank, "MatMul", op, {200, 1100}, "INT8");
  rank.kernel("shapeless", {2000, 3000}, op);
  addShaped(rank, "outside", rank.op("aclnnAdd", {11, 12}), {3000, 4000}, "FLOAT");
  const Analysed result = analyse("operator_mfu", finished(rank));
  EXPECT_THAT(result.rows("OperatorMFU"),
              ElementsAre(RowIs(0, "aclnnMm", "TransData", 100, 200, 100, 0.5, 81.92, 163.84,
                                81920000, "aten::mm", "2,3;3,4", "2,4"),
                          RowIs(0, "aclnnMm", "MatMul", 200, 1100, 900, 0.5, 81.92, 163.84,
                                81920000, "aten::mm", "2,3;3,4", "2,4")));
  EXPECT_THAT(result.rows("ModuleMFU"), IsEmpty());
  EXPECT_THAT(result.summary.at(0), HasSubstr("50.0% of the peak"));
}

TEST(OperatorMfu, SkipsOnlyTheRangesThatItCannotRate) {
  RankSketch rank = rankWithChip();
  Ns at = 0;
  for (const auto& [message, types] : {std::pair{"163840-sum", "INT32;FLOAT"},
                                       {"many-mm", "FLOAT"},
                                       {"163840-quant-mm", ";int8"},
                                       {"163840-untyped", ""}}) {
    rank.range("mfu_flops", message, {at, at + 5});
    addShaped(rank, "k", rank.op("op", {at + 1, at + 2}), {at, at + 10}, types);
    at += 10;
  }
  const Analysed result = analyse("operator_mfu", finished(rank));
  EXPECT_THAT(result.rows("OperatorMFU", {"flops_op_name", "mfu", "chip_peak_tflops"}),
              ElementsAre(RowIs("quant-mm", 0.05, 327.68), RowIs("untyped", 0.1, 163.84)));
  EXPECT_THAT(result.notices, ElementsAre(HasSubstr("'many-mm'"), HasSubstr("'INT32;FLOAT'")));
}

TEST(OperatorMfu, GivesAKernelToTheInnermostRangeOnly) {
  RankSketch rank = rankWithChip();
  rank.range("Module", "Attention", {0, 100});
  rank.range("mfu_flops", "163840-outer", {0, 100});
  rank.range("mfu_flops", "327680-inner", {10, 30});
  addShaped(rank, "a", rank.op("inner", {20, 25}), {0, 10}, "FLOAT");
  addShaped(rank, "b", rank.op("outer", {50, 55}), {10, 30}, "FLOAT");
  const Analysed result = analyse("operator_mfu", finished(rank));
  EXPECT_THAT(result.rows("OperatorMFU", {"kernel_name", "flops_op_name", "mfu"}),
              ElementsAre(RowIs("a", "inner", 0.2), RowIs("b", "outer", 0.05)));
  EXPECT_THAT(result.rows("ModuleMFU"),
              ElementsAre(RowIs(0, "", "Attention", "inner", "a", 10, 10, 1, "20.0%"),
                          RowIs(0, "", "Attention", "outer", "b", 20, 20, 1, "5.0%")));
}

TEST(OperatorMfu, AveragesEachKernelPositionOverTheRunsOfAModule) {
  RankSketch rank = rankWithChip();
  for (const auto& [at, duration] : {std::pair<Ns, Ns>{0, 1}, {100, 3}}) {
    rank.range("Module", "Linear", {at, at + 50});
    rank.range("mfu_flops", "163840-mm", {at, at + 50});
    const Row op = rank.op("mm", {at + 1, at + 2});
    addShaped(rank, "a", op, {at, at + duration}, "FLOAT");
    rank.kernel("shapeless", {at + 10, at + 11}, op);
    addShaped(rank, "b", op, {at + 20, at + 20 + duration}, "FLOAT");
  }
  EXPECT_THAT(analyse("operator_mfu", finished(rank)).rows("ModuleMFU", {"kernel_list", "avg_mfu"}),
              ElementsAre(RowIs("a, shapeless, b", "33.33%,33.33%")));
}

TEST(OperatorMfu, RatesMatmulsByTheirShapesWithoutRangesOrFrameworkCalls) {
  RankSketch rank = rankWithChip();
  // 2 x 320 x 256 x 500 FLOPs in 1000 ns are half the peak.
  Kernel& matmul = rank.kernel("MatMulV2", {0, 1000}, kNoRow);
  matmul.inputs = {rank.symbol("320,256;500,256"), rank.symbol("DT_BF16")};
  matmul.outputs.shapes = rank.symbol("320,500");
  addShaped(rank, "Add", kNoRow, {1000, 2000}, "FLOAT");
  EXPECT_THAT(analyse("operator_mfu", finished(rank))
                  .rows("OperatorMFU", {"op_name", "kernel_name", "flops", "mfu"}),
              ElementsAre(RowIs(kNull, "MatMulV2", 81'920'000, 0.5)));
}

TEST(OperatorMfu, NamesTheDataThatItLacks) {
  const auto run = [](RankSketch rank, const char* domain) {
    rank.range(domain, "163840-mm", {0, 10});
    addShaped(rank, "k", rank.op("mm", {1, 2}), {0, 10}, "FLOAT");
    return analyse("operator_mfu", finished(rank));
  };
  EXPECT_THAT(run(RankSketch(0), "mfu_flops").failure, HasSubstr("info.json"));
  EXPECT_THAT(run(rankWithChip(), "other").failure, HasSubstr("with_flops=True"));
  const Analysed modulesOnly = run(rankWithChip(), "Module");
  EXPECT_THAT(modulesOnly.rows("ModuleMFU", {"op_name", "avg_mfu"}), ElementsAre(RowIs("mm", "")));
  EXPECT_THAT(modulesOnly.notices, ElementsAre(HasSubstr("with_flops=True")));
}

}  // namespace
}  // namespace rankscope::testing
