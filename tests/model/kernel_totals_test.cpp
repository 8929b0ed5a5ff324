#include "model/kernel_totals.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "rankscope/message.hpp"

namespace rankscope {
namespace {

using ::testing::ElementsAre;

void addKernel(RankProfile& rank, StepId step, const std::string& name, const char* type,
               const char* shapes, Ns duration) {
  Kernel& kernel = rank.kernels.emplace_back();
  kernel.span = {0, duration};
  kernel.step = step;
  kernel.name = rank.strings.intern(name);
  if (type != nullptr) kernel.type = rank.strings.intern(type);
  if (shapes != nullptr) kernel.inputs.shapes = rank.strings.intern(shapes);
}

RankProfile twoSteps() {
  RankProfile rank;
  rank.info.steps = {1, 2};
  addKernel(rank, 1, "mm", "MatMul", "2,2", 10);
  addKernel(rank, 1, "mm", "MatMul", "4,4", 30);
  addKernel(rank, 2, "mm", "MatMul", "4,4", 50);
  addKernel(rank, 2, "untyped", nullptr, nullptr, 7);
  return rank;
}

TEST(KernelTotals, GroupByTypeOrByNameAndShapes) {
  EXPECT_THAT(totalKernels(twoSteps(), KernelKey::Type).rows,
              ElementsAre(KernelTotal{"MatMul", "", {3, 90, 10, 50}},
                          KernelTotal{"untyped", "", {1, 7, 7, 7}}));
  const KernelTotals first =
      totalKernels(twoSteps(), KernelKey::NameAndShapes, std::vector<StepId>{1});
  EXPECT_THAT(unpack<KernelTotals>(pack(first)).rows,
              ElementsAre(KernelTotal{"mm", "2,2", {1, 10, 10, 10}},
                          KernelTotal{"mm", "4,4", {1, 30, 30, 30}}));
  EXPECT_EQ(first.steps, 1);
}

TEST(KernelTotals, JoinKeepsBothSidesAndCountsPerStep) {
  RankProfile peer;
  addKernel(peer, kNoStep, "mm", "MatMul", "4,4", 40);
  addKernel(peer, kNoStep, "cast", "Cast", "4", 2);
  std::vector<std::pair<std::string, double>> lost;
  for (const KernelDifference& row : joinByTimeLost(totalKernels(twoSteps(), KernelKey::Type),
                                                    totalKernels(peer, KernelKey::Type))) {
    lost.emplace_back(row.name, row.lostPerStep);
  }
  EXPECT_THAT(lost, ElementsAre(std::pair("MatMul", 5.0), std::pair("untyped", 3.5),
                                std::pair("Cast", -2.0)));
}

RC_GTEST_PROP(KernelTotals, StepsAddUpToTheWhole,
              (const std::vector<std::tuple<bool, std::uint8_t, std::uint16_t>>& kernels)) {
  RankProfile rank;
  for (const auto& [step, name, duration] : kernels) {
    addKernel(rank, step ? 1 : 0, std::to_string(name % 8), nullptr, nullptr, duration);
  }
  KernelTotals sum = totalKernels(rank, KernelKey::Type, std::vector<StepId>{0});
  sum += totalKernels(rank, KernelKey::Type, std::vector<StepId>{1});
  RC_ASSERT(sum.rows == totalKernels(rank, KernelKey::Type).rows);
}

}  // namespace
}  // namespace rankscope
