#include "advisor/checks/shared/verdicts.hpp"

#include "diagnosis/wording.hpp"

namespace rankscope::advisor {
namespace {

Loss lossOf(const diagnosis::Verdict& verdict, const diagnosis::Diagnosis& diagnosis,
            const Text& sheet) {
  using diagnosis::Cause;
  // A slow link shows in the ops of all its group.
  const bool isOfLinks =
      verdict.cause == Cause::Bandwidth || verdict.cause == Cause::Retransmission;
  return {.subject = std::string(verdict.isFault() ? nameOf(verdict.cause) : ""),
          .isFault = verdict.isFault(),
          .reach = isOfLinks ? Loss::Reach::AllRanks : Loss::Reach::OwnRanks,
          .takesRemedies = verdict.isOfHost(),
          .ranks = verdict.pricedWith.empty() ? verdict.ranks : verdict.pricedWith,
          .steps = verdict.steps,
          .usPerStep = verdict.lostUsPerStep,
          .problem = diagnosis::sentenceOf(verdict, diagnosis),
          .remedy = verdict.remedy,
          .evidence = sheetOfSentences(sheet, verdict.evidence)};
}

}  // namespace

Evidence sheetOfSentences(const Text& sheet, std::span<const Text> sentences) {
  Evidence evidence = sheetOf(sheet, {{"Evidence"}});
  Table chinese = evidence.rows;
  for (const Text& line : sentences) {
    evidence.rows.add(line.en);
    chinese.add(line.cn);
  }
  evidence.chineseRows = std::move(chinese);
  return evidence;
}

void fireVerdicts(JobView& job, std::initializer_list<diagnosis::Kind> kinds,
                  std::initializer_list<diagnosis::Subject> subjects, const Text& sheet) {
  const diagnosis::Diagnosis& diagnosis = diagnosis::diagnosisOf(job.cluster());
  bool fired = false;
  for (const auto* verdicts : {&diagnosis.verdicts, &diagnosis.imbalances}) {
    for (const diagnosis::Verdict& verdict : *verdicts) {
      if (std::ranges::count(kinds, verdict.kind) == 0 || verdict.ranks.empty()) continue;
      const auto hasItsPrice = [&](const auto& earlier) { return isToldWith(verdict, earlier); };
      if (std::none_of(verdicts->data(), &verdict, hasItsPrice))
        job.adopt(lossOf(verdict, diagnosis, sheet));
      fired = true;
    }
  }
  if (!fired && diagnosis.coverage.judgedRanks == 0) {
    throw Inapplicable(tr("no rank has another to be compared with", "没有可供相互比较的 rank"),
                       tr("give the dumps of several ranks that do the same work",
                          "请提供多个承担相同工作的 rank 的数据"));
  }
  for (const diagnosis::Unjudged& unjudged : diagnosis.coverage.unjudged) {
    if (std::ranges::count(subjects, unjudged.subject) > 0)
      job.skip(unjudged.ranks, unjudged.reason);
  }
}

}  // namespace rankscope::advisor
