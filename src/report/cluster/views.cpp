#include "report/cluster/views.hpp"

#include <cmath>
#include <set>

#include "diagnosis/wording.hpp"

namespace rankscope::report {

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

StepId Sources::stepToShow(const diagnosis::Verdict* finding) const {
  return finding != nullptr && !finding->steps.empty() ? finding->steps.back() : steps().back();
}

Json verdictView(const Sources& sources) {
  const diagnosis::Diagnosis& diagnosis = sources.diagnosis;
  Json findings = Json::array();
  for (const diagnosis::Verdict* verdict : sources.findings()) {
    findings.push_back({{"isFault", findings.size() < diagnosis.verdicts.size()},
                        {"kind", nameOf(verdict->kind)},
                        {"cause", nameOf(verdict->cause)},
                        {"confidence", nameOf(verdict->confidence)},
                        {"ranks", verdict->ranks},
                        {"steps", verdict->steps},
                        {"lostUs", brief(verdict->lostUsPerStep)},
                        {"lostUsIfAlone", brief(verdict->lostUsIfAlone)},
                        {"headline", verdict->headline},
                        {"evidence", verdict->evidence},
                        {"remedy", verdict->remedy}});
  }
  return {{"findings", std::move(findings)},
          {"notes", diagnosis.notes},
          {"comparedRanks", diagnosis.coverage.judgedRanks > 0},
          {"stepUs", brief(diagnosis.stepUs)},
          {"bubble", diagnosis.bubble ? Json(sentenceOf(*diagnosis.bubble)) : Json()}};
}

Json brief(double value) {
  constexpr double kLargest = 1e15;
  const double size = std::abs(value);
  if (!(size < kLargest) || size == 0) return 0;
  if (size >= 1000) return std::llround(value);
  const double scale = std::pow(10, 3 - std::floor(std::log10(std::max(size, 1e-9))));
  return std::round(value * scale) / scale;
}

}  // namespace rankscope::report
