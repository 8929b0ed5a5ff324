#include "report/budget.hpp"

#include <utility>

#include "diagnosis/changes/telling.hpp"

namespace rankscope::report {
namespace {

Json partsJson(const diagnosis::Budget& budget) {
  Json parts = Json::array();
  std::optional<diagnosis::BudgetPart> current;
  for (const diagnosis::BudgetLine& line : budget) {
    if (std::exchange(current, line.part) != line.part) {
      parts.push_back({{"part", nameOf(line.part)},
                       {"label", labelOf(line.part)},
                       {"us", brief(timeIn(budget, line.part))}});
    }
    parts.back()["lines"].push_back({{"label", labelOf(line)}, {"us", brief(line.usPerStep)}});
  }
  return parts;
}

Json stepJson(double stepUs, const diagnosis::Budget& budget) {
  return {{"stepUs", brief(stepUs)}, {"parts", partsJson(budget)}};
}

}  // namespace

Json budgetJson(const diagnosis::Diagnosis& diagnosis) {
  Json json{{"parts", partsJson(diagnosis.budget)}, {"mfu", nullptr}};
  if (diagnosis.mfu) {
    json["mfu"] = {{"ofStep", brief(diagnosis.mfu->ofStep)},
                   {"whileRunning", brief(diagnosis.mfu->whileRunning)},
                   {"teraflops", brief(diagnosis.mfu->teraflops)},
                   {"peakTeraflops", brief(diagnosis.mfu->peakTeraflops)}};
  }
  Json& opportunities = json["opportunities"] = Json::array();
  for (const diagnosis::Opportunity& each : diagnosis.opportunities) {
    opportunities.push_back({{"gainUs", brief(each.gainUsPerStep)},
                             {"ranks", each.ranks},
                             {"summary", each.summary},
                             {"evidence", each.evidence},
                             {"remedy", each.remedy}});
  }
  return json;
}

Json changesJson(const diagnosis::Diagnosis& diagnosis) {
  if (!diagnosis.baseline) return {};
  Json changes = Json::array();
  for (const diagnosis::Change& each : diagnosis.changes) {
    changes.push_back(
        {{"us", brief(each.usPerStep)}, {"summary", each.summary}, {"evidence", each.evidence}});
  }
  Json lines = Json::array();
  for (const diagnosis::BudgetRow& row : budgetsOf(diagnosis)) {
    lines.push_back(Json::array_t{labelOf(row), brief(row.line.usPerStep), brief(row.baselineUs)});
  }
  const diagnosis::BaselineStep& baseline = *diagnosis.baseline;
  return {{"path", baseline.path},
          {"headline", baselineHeadline(diagnosis)},
          {"list", std::move(changes)},
          {"notes", baseline.notes},
          {"now", stepJson(diagnosis.stepUs, diagnosis.budget)},
          {"baseline", stepJson(baseline.stepUs, baseline.budget)},
          {"lines", std::move(lines)}};
}

}  // namespace rankscope::report
