#include "report/cluster/views.hpp"

#include <algorithm>
#include <set>

#include "diagnosis/wording.hpp"
#include "model/event_files.hpp"

namespace rankscope::report {
namespace {

constexpr std::uintmax_t kSmallTimelineBytes = 10'000'000;
constexpr std::uintmax_t kLargestTimelineBytes = 250'000'000;

Json findingJson(const diagnosis::Verdict& verdict) {
  const bool hasDevice = verdict.devices.size() == 1 && verdict.devices[0].device != kNoDevice;
  return {{"isFault", verdict.isFault()},
          {"isOfHost", verdict.isFault() && verdict.isOfHost()},
          {"kind", nameOf(verdict.kind)},
          {"cause", nameOf(verdict.cause)},
          {"confidence", nameOf(verdict.confidence)},
          {"ranks", verdict.ranks},
          {"shownRank", shownRankOf(verdict)},
          {"device", hasDevice ? Json(verdict.devices[0].device) : Json()},
          {"links", verdict.links},
          {"action", verdict.isFault() ? Json(labelOf(verdict.action())) : Json()},
          {"steps", verdict.steps},
          {"lostUs", brief(verdict.lostUsPerStep)},
          {"lostUsIfAlone", brief(verdict.lostUsIfAlone)},
          {"headline", verdict.headline},
          {"evidence", verdict.evidence},
          {"remedy", verdict.remedy}};
}

}  // namespace

int shownRankOf(const diagnosis::Verdict& finding) {
  return finding.shownRank.value_or(finding.ranks.empty() ? 0 : finding.ranks.front());
}

std::vector<const diagnosis::Verdict*> Sources::findings() const {
  std::vector<const diagnosis::Verdict*> all;
  for (const auto* list : {&diagnosis.verdicts, &diagnosis.imbalances}) {
    for (const diagnosis::Verdict& verdict : *list) all.push_back(&verdict);
  }
  return all;
}

std::vector<StepId> Sources::steps() const {
  std::set<StepId> ids;
  for (const auto& entry : diagnosis.steps) ids.insert(entry.first);
  return ids.empty() ? std::vector{kNoStep} : std::vector(ids.begin(), ids.end());
}

bool Sources::affordsEvents(int rank, bool areEvidence) const {
  return eventSourceOf(cluster, rank).value_or(EventSource()).bytes <=
         (areEvidence ? kLargestTimelineBytes : kSmallTimelineBytes);
}

StepId Sources::stepToShow(const diagnosis::Verdict* finding) const {
  return finding != nullptr && !finding->steps.empty() ? finding->steps.back() : steps().back();
}

Json verdictView(const Sources& sources) {
  const diagnosis::Diagnosis& diagnosis = sources.diagnosis;
  const std::vector<const diagnosis::Verdict*> all = sources.findings();
  Json findings = Json::array();
  for (const diagnosis::Verdict* verdict : all) {
    const auto earlier = all.begin() + std::ssize(findings);
    const auto first = std::find_if(all.begin(), earlier, [&](const diagnosis::Verdict* other) {
      return isToldWith(*verdict, *other);
    });
    findings.push_back(findingJson(*verdict));
    findings.back()["toldWith"] = first == earlier ? Json() : Json(first - all.begin());
  }
  std::vector<Text> unjudged;
  for (const diagnosis::Unjudged& gap : diagnosis.coverage.unjudged) {
    unjudged.push_back(sentenceOf(gap));
  }
  return {{"outcome", nameOf(diagnosis.outcome())},
          {"headline", diagnosis.verdicts.empty() ? Json(headlineWithoutFault(diagnosis)) : Json()},
          {"findings", std::move(findings)},
          {"jobRanks", diagnosis.coverage.jobRanks},
          {"judgedRanks", diagnosis.coverage.judgedRanks},
          {"unjudged", unjudged},
          {"notes", diagnosis.notes},
          {"stepUs", brief(diagnosis.stepUs)},
          {"bubble", diagnosis.bubble ? Json(sentenceOf(*diagnosis.bubble)) : Json()}};
}

}  // namespace rankscope::report
