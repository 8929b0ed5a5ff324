// Vector kernels of the types that matter, by what limits them.
#include "advisor/check.hpp"
#include "advisor/checks/shared/pipe_survey.hpp"

namespace rankscope::advisor {
namespace {

const Text kTitle{"Vector Operator Perf Analysis", "Vector算子性能分析"};

class VectorPerformance final : public Check {
 public:
  explicit VectorPerformance(const Rule& rules)
      : survey_(rules),
        minTypeShare_(rules["min_type_share"].number()),
        minTypeTime_(rules["min_type_us"].duration()),
        together_(rules["vec_mte2_mte3"].number()),
        mte2_(rules["mte2"].number()),
        mte3_(rules["mte3"].number()),
        vec_(rules["vec"].number()) {}

  std::optional<Hit> examine(const RankView& rank) const override {
    const Counter vec = rank.neededCounter("aiv_vec_ratio");
    const Counter mte2 = rank.counter("aiv_mte2_ratio");
    const Counter mte3 = rank.counter("aiv_mte3_ratio");
    const std::vector<KernelGroup> groups = costlyGroups(rank);

    PipeSurvey survey(rank, survey_);
    for (const KernelGroup& group : groups) {
      const Pipe pipes[] = {{"mte2", group.mean(mte2), mte2_},
                            {"mte3", group.mean(mte3), mte3_},
                            {"vec", group.mean(vec), vec_}};
      const Pipe all[] = {
          {"vec_mte2_mte3", pipes[0].busy + pipes[1].busy + pipes[2].busy, together_}};
      survey.add(group, all[0].busy >= together_ ? std::span<const Pipe>(all) : pipes);
    }
    return std::move(survey).finish(kTitle, tr("vector", " Vector "), {});
  }

 private:
  std::vector<KernelGroup> costlyGroups(const RankView& rank) const {
    const auto isVector = [&](const Kernel& k) { return rank.classOf(k) == KernelClass::Vector; };
    std::vector<Ns> typeTimes(rank->strings.size() + 1);
    for (const Kernel& kernel : rank->kernels) {
      if (isVector(kernel)) typeTimes[kernel.type.index()] += kernel.span.length();
    }
    const double least = std::min<double>(minTypeShare_ * rank.deviceTime(), minTypeTime_);
    return groupKernels(
        rank, [&](const Kernel& k) { return isVector(k) && typeTimes[k.type.index()] >= least; });
  }

  SurveyRules survey_;
  double minTypeShare_;
  Ns minTypeTime_;
  double together_;
  double mte2_;
  double mte3_;
  double vec_;
};

const CheckRegistration<VectorPerformance> registration({
    .name = "vector_performance",
    .dimension = Dimension::Computation,
    .title = kTitle,
    .needs = Part::Kernels | Part::KernelCounters,
});

}  // namespace
}  // namespace rankscope::advisor
