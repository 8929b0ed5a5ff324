// The losses that all ranks share, as the diagnosis priced them.
#include <array>
#include "advisor/check.hpp"
#include "advisor/checks/shared/verdicts.hpp"
#include "advisor/subjects.hpp"

namespace rankscope::advisor {
namespace {

using diagnosis::Opportunity;
using diagnosis::OpportunityKind;

Text titleOf(const Opportunity& opportunity) {
  if (opportunity.kind == OpportunityKind::Kernels && opportunity.detail == "loss")
    return tr("Unfused Loss", "未融合的损失函数");
  static const std::array kTitles{tr("Slow Dispatch", "下发瓶颈"),
                                  tr("Late Dataloader", "数据加载慢"),
                                  tr("Garbage Collection", "垃圾回收"),
                                  tr("Allocator Stalls", "内存分配阻塞"),
                                  tr("Compilation", "在线编译"),
                                  tr("Synchronization", "同步等待"),
                                  tr("Long Host Calls", "主机侧长调用"),
                                  tr("Pipeline Bubble", "流水线空泡"),
                                  tr("Exposed Communication", "未掩盖的通信"),
                                  tr("Group Placement", "通信域布局"),
                                  tr("Slow Kernels", "低效算子")};
  return kTitles.at(static_cast<std::size_t>(opportunity.kind));
}

Loss lossOf(const Opportunity& opportunity) {
  const bool isOfKernels = opportunity.kind == OpportunityKind::Kernels;
  const Text title = titleOf(opportunity);
  Text problem = opportunity.summary;
  if (!opportunity.evidence.empty()) problem += Text{" ", ""} + opportunity.evidence.front();
  return {.subject = isOfKernels ? kernelSubject(opportunity.detail)
                                 : std::string(nameOf(opportunity.kind)),
          .reach = opportunity.ranks.empty() ? Loss::Reach::AllRanks : Loss::Reach::OwnStages,
          .ranks = opportunity.ranks,
          .usPerStep = opportunity.gainUsPerStep,
          .title = title,
          .problem = std::move(problem),
          .remedy = opportunity.remedy,
          .evidence = sheetOfSentences(title, opportunity.evidence)};
}

class Opportunities final : public Check {
 public:
  void conclude(JobView& job) const override {
    const std::vector<Opportunity>& found = diagnosis::diagnosisOf(job.cluster()).opportunities;
    const auto hasKernels = [](const RankInfo& rank) { return rank.present.has(Part::Kernels); };
    if (found.empty() && std::ranges::none_of(job.cluster().ranks(), hasKernels))
      throw Inapplicable(tr("no rank has kernels to replay", "没有任何 rank 含有可供回放的算子"));
    for (const Opportunity& opportunity : found) {
      // More microbatches make a longer step, of more work. The breakdown tells their gain.
      if (opportunity.kind != OpportunityKind::Microbatches) job.adopt(lossOf(opportunity));
    }
  }
};

const CheckRegistration<Opportunities> registration({
    .name = "opportunities",
    .dimension = Dimension::Overall,
    .title = {"Opportunities", "优化机会"},
    .needs = Part::StepTimes,
});

}  // namespace
}  // namespace rankscope::advisor
