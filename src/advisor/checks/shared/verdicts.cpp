#include "advisor/checks/shared/verdicts.hpp"

namespace rankscope::advisor {
namespace {

Evidence evidenceOf(const diagnosis::Verdict& verdict, const Text& sheet) {
  Evidence evidence = sheetOf(sheet, {{"Evidence"}});
  Table chinese = evidence.rows;
  for (const Text& line : verdict.evidence) {
    evidence.rows.add(line.en);
    chinese.add(line.cn);
  }
  evidence.chineseRows = std::move(chinese);
  return evidence;
}

}  // namespace

void fireVerdicts(JobView& job, std::initializer_list<diagnosis::Kind> kinds, const Text& sheet) {
  const diagnosis::Diagnosis& diagnosis = diagnosis::diagnosisOf(job.cluster());
  bool fired = false;
  for (const auto* verdicts : {&diagnosis.verdicts, &diagnosis.imbalances}) {
    for (const diagnosis::Verdict& verdict : *verdicts) {
      if (std::ranges::count(kinds, verdict.kind) == 0 || verdict.ranks.empty()) continue;
      const int shown = verdict.ranks.front();
      const double lostNs = 1000 * verdict.lostUsPerStep * job.stepCount(shown);
      job.fire(verdict.ranks, shown,
               {.problem = diagnosis::sentenceOf(verdict, diagnosis),
                .remedies = {verdict.remedy},
                .found = {.count = 1, .time = nsOfMs(msFromNs(lostNs)), .steps = verdict.steps},
                .stakeNs = lostNs,
                .evidence = {evidenceOf(verdict, sheet)}});
      fired = true;
    }
  }
  if (fired || diagnosis.coverage.judgedRanks > 0) return;
  throw Inapplicable(tr("no rank has another to be compared with", "没有可供相互比较的 rank"),
                     tr("give the dumps of several ranks that do the same work",
                        "请提供多个承担相同工作的 rank 的数据"));
}

}  // namespace rankscope::advisor
