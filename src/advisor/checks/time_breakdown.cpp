// The diagnosis's budget of a step, under the headings that msprof-analyze gives such a table.
#include <map>
#include "advisor/check.hpp"
#include "diagnosis/budget/sentences.hpp"
#include "rankscope/statistics.hpp"

namespace rankscope::advisor {
namespace {

using diagnosis::Budget;
using diagnosis::BudgetLine;
using diagnosis::BudgetPart;

const Text kTitle{"Overall Summary", "整网耗时分析"};

Text labelOfLine(const BudgetLine& line) {
  static const std::map<std::string, Text> kKernels{
      {"attention", Text::verbatim("Flash Attention")},
      {"matmul", Text::verbatim("Matmul")},
      {"vector", Text::verbatim("Vector")}};
  const auto known = kKernels.find(line.detail);
  return known == kKernels.end() ? labelOf(line) : known->second;
}

/// Sums, each above the rows that it is made of. Only the budget's own lines name their part.
class BudgetSheet {
 public:
  explicit BudgetSheet(const diagnosis::Diagnosis& diagnosis)
      : budget_(diagnosis.budget),
        stepUs_(diagnosis.stepUs),
        evidence_(sheetOf(kTitle, {{"Performance Index"},
                                   realColumn("Duration(ms)"),
                                   {"Duration Ratio"},
                                   {"part"},
                                   {"detail"}})),
        chinese_(evidence_.rows) {}

  void addSum(int depth, const Text& label, double us) { add(depth, label, us, {}, {}); }

  void addPart(int depth, const Text& label, BudgetPart part) {
    addSum(depth, label, timeIn(budget_, part));
    for (const BudgetLine& line : budget_) {
      if (line.part == part)
        add(depth + 1, labelOfLine(line), line.usPerStep, nameOf(part), line.detail);
    }
  }

  Evidence take() && {
    evidence_.chineseRows = std::move(chinese_);
    return std::move(evidence_);
  }

 private:
  void add(int depth, const Text& label, double us, const Cell& part, const Cell& detail) {
    const std::string indent = depth == 0 ? "" : fmt::format("{:{}}-- ", "", 4 * depth);
    const double ms = roundTo(us / 1000, 3);
    const std::string share = fmt::format("{:.2f}%", 100 * ratio(us, stepUs_));
    evidence_.rows.add(indent + label.en, ms, share, part, detail);
    chinese_.add(indent + label.cn, ms, share, part, detail);
  }

  const Budget& budget_;
  double stepUs_;
  Evidence evidence_;
  Table chinese_;
};

Evidence evidenceOf(const diagnosis::Diagnosis& diagnosis) {
  using enum BudgetPart;
  const Budget& budget = diagnosis.budget;
  BudgetSheet sheet(diagnosis);
  sheet.addPart(0, tr("Computing Time", "计算时长"), Compute);
  sheet.addSum(0, tr("Uncovered Communication Time", "未被掩盖的通信时长"),
               timeIn(budget, Wait) + timeIn(budget, Transfer) + timeIn(budget, Bubble));
  sheet.addPart(1, tr("Wait", "等待时长"), Wait);
  sheet.addPart(1, tr("Transmit", "传输时长"), Transfer);
  if (timeIn(budget, Bubble) > 0) sheet.addPart(1, labelOf(Bubble), Bubble);
  sheet.addPart(0, tr("Free Time", "空闲时长"), Idle);
  sheet.addSum(0, tr("E2E Time", "E2E时长"), diagnosis.stepUs);
  return std::move(sheet).take();
}

class TimeBreakdown final : public Check {
 public:
  void conclude(JobView& job) const override {
    const diagnosis::Diagnosis& diagnosis = diagnosis::diagnosisOf(job.cluster());
    if (diagnosis.budget.empty())
      throw Inapplicable(tr("no step has device work", "没有任何迭代包含设备任务"));
    Text summary = summaryOfBudget(diagnosis);
    if (diagnosis.mfu) summary += Text{" ", ""} + sentenceOf(*diagnosis.mfu);
    for (const diagnosis::Opportunity& each : diagnosis.opportunities) {
      if (each.kind == diagnosis::OpportunityKind::Microbatches)
        summary += Text{" ", ""} + each.summary + Text{" ", ""} + each.remedy;
    }
    job.show(std::move(summary), evidenceOf(diagnosis));
  }
};

const CheckRegistration<TimeBreakdown> registration({
    .name = kBreakdown,
    .dimension = Dimension::Overall,
    .title = kTitle,
    .needs = Part::StepTimes,
});

}  // namespace
}  // namespace rankscope::advisor
