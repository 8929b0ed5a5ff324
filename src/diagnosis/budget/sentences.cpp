#include "diagnosis/budget/sentences.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "rankscope/ranking.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::diagnosis {
namespace {

constexpr BudgetPart kParts[] = {BudgetPart::Compute, BudgetPart::Transfer, BudgetPart::Bubble,
                                 BudgetPart::Wait, BudgetPart::Idle};
/// Of the step: on the terminal, shorter details share one entry.
constexpr double kLeastDetail = 0.002;
constexpr double kRoundingUs = 50;
constexpr std::size_t kOpportunitiesTold = 3;
constexpr std::size_t kEvidenceTold = 2;

void addListed(Text& list, const Text& item) {
  list += list.empty() ? item : tr(", ", "，") + item;
}

Text lengthOfStep(const Diagnosis& diagnosis) {
  const bool isWhole = diagnosis.stepCount == 1 && diagnosis.steps.contains(kNoStep);
  return isWhole ? tr("The capture lasts {:.1f} ms on an average rank",
                      "每个 rank 平均采集时长 {:.1f} ms", diagnosis.stepUs / 1e3)
                 : tr("A step takes {:.1f} ms on an average rank",
                      "每个 rank 平均每迭代耗时 {:.1f} ms", diagnosis.stepUs / 1e3);
}

/// Empty if the part is not split.
Text detailsOf(BudgetPart part, const Diagnosis& diagnosis) {
  if (const std::optional<Bubble>& bubble = diagnosis.bubble;
      bubble && part == BudgetPart::Bubble) {
    if (bubble->microbatches == 0) return tr("{} stages", "{} 个阶段", bubble->stages);
    return tr("{} stages, {} microbatch{}", "{0} 个阶段，{1} 个 micro-batch{2:.0}", bubble->stages,
              bubble->microbatches, bubble->microbatches == 1 ? "" : "es");
  }
  if (timeIn(diagnosis.budget, part, kUnknownDetail) == timeIn(diagnosis.budget, part)) return {};
  const double least = std::max(kRoundingUs, kLeastDetail * diagnosis.stepUs);
  Text details;
  double rest = 0;
  for (const BudgetLine& line : diagnosis.budget) {
    if (line.part != part) continue;
    if (details.empty() || line.usPerStep >= least) {
      addListed(details, tr("{} {:.1f}", "{} {:.1f}", labelOf(line), line.usPerStep / 1e3));
    } else {
      rest += line.usPerStep;
    }
  }
  if (rest >= kRoundingUs) addListed(details, tr("the rest {:.1f}", "其余 {:.1f}", rest / 1e3));
  return details;
}

struct Gain {
  double usPerStep = 0;
  Text sentence;
  std::span<const Text> evidence;
  const Text* remedy = nullptr;
};

}  // namespace

Text summaryOfBudget(const Diagnosis& diagnosis) {
  Text shares;
  for (const BudgetPart part : kParts) {
    const double time = timeIn(diagnosis.budget, part);
    const Text label = labelOf(part);
    if (time > 0) {
      addListed(shares, tr("{0:.0f}% {1}", "{1} {0:.0f}%", 100 * time / diagnosis.stepUs,
                           Text{lowerCase(label.en), label.cn}));
    }
  }
  return tr("{}: {}.", "{}：{}。", lengthOfStep(diagnosis), shares);
}

Text sentenceOf(const FlopUtilisation& utilisation) {
  return tr("Model FLOP utilisation is {:.1f}% of {:.0f} TFLOPS; {:.0f}% while those kernels run.",
            "模型算力利用率（MFU）为 {:.1f}%（峰值 {:.0f} TFLOPS）；相关算子运行期间为 {:.0f}%。",
            100 * utilisation.ofStep, utilisation.peakTeraflops, 100 * utilisation.whileRunning);
}

std::vector<Text> linesOfBudget(const Diagnosis& diagnosis) {
  if (diagnosis.budget.empty()) return {};
  std::vector<Text> lines{lengthOfStep(diagnosis) + tr(":", "：")};
  for (const BudgetPart part : kParts) {
    const double time = timeIn(diagnosis.budget, part);
    if (time <= 0) continue;
    const Text details = detailsOf(part, diagnosis);
    lines.push_back(Text::verbatim(fmt::format("{:10.1f} ms {:4.0f}%  ", time / 1e3,
                                               100 * time / diagnosis.stepUs)) +
                    labelOf(part) + (details.empty() ? Text() : tr(": {}", "：{}", details)));
  }
  const bool lacksRanks =
      std::cmp_less(diagnosis.steps.rbegin()->second.ranks.size(), diagnosis.coverage.jobRanks);
  if (lacksRanks && timeIn(diagnosis.budget, BudgetPart::Wait, kUnknownDetail) > 0) {
    lines.push_back(
        tr("Waiting of unknown cause is for ranks that were not read; read them all to "
           "see who is late.",
           "原因未知的等待是在等未读取的 rank；请读取全部 rank 以确认谁到得晚。"));
  } else if (lacksRanks && timeIn(diagnosis.budget, BudgetPart::Transfer) > 0) {
    lines.push_back(tr("Transfer may include waiting for ranks that were not read.",
                       "传输时间可能包含等待未读取的 rank 的时间。"));
  }
  if (diagnosis.mfu) lines.push_back(sentenceOf(*diagnosis.mfu));
  return lines;
}

std::vector<Text> linesOfGains(const Diagnosis& diagnosis) {
  std::vector<Gain> gains;
  for (const Verdict& own : diagnosis.imbalances) {
    gains.push_back({own.lostUsPerStep,
                     tr("Imbalance: ", "负载不均：") + sentenceOf(own, diagnosis), own.evidence,
                     &own.remedy});
  }
  const auto told = leading(diagnosis.opportunities, kOpportunitiesTold);
  for (const Opportunity& own : told)
    gains.push_back({own.gainUsPerStep, own.summary, leading(own.evidence, 1), &own.remedy});
  if (gains.empty()) return {};
  std::ranges::stable_sort(gains, std::greater(), &Gain::usPerStep);

  std::vector<Text> lines{
      tr("What would gain most, each on its own:", "收益最大的改动（各自单独计算）：")};
  for (std::size_t i = 0; i < gains.size(); ++i) {
    lines.push_back(Text::verbatim(fmt::format("{}. ", i + 1)) + gains[i].sentence);
    for (const Text& evidence : leading(gains[i].evidence, kEvidenceTold))
      lines.push_back(Text::verbatim("  - ") + evidence);
    lines.push_back(tr("  Next: {}", "  建议：{}", *gains[i].remedy));
  }
  Text more;
  for (const Opportunity& own : std::span(diagnosis.opportunities).subspan(told.size())) {
    const std::string detail = own.detail.empty() ? "" : fmt::format(" ({})", own.detail);
    addListed(more, Text::verbatim(fmt::format("{}{} {:.1f} ms", nameOf(own.kind), detail,
                                               own.gainUsPerStep / 1e3)));
  }
  if (!more.empty())
    lines.push_back(tr("More in verdict.json: {}.", "其余见 verdict.json：{}。", more));
  return lines;
}

}  // namespace rankscope::diagnosis
