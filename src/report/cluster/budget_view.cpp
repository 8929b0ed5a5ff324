// Where the step goes, what there is to gain, and what changed since a baseline.
#include <algorithm>

#include "report/cluster/views.hpp"

namespace rankscope::report {
namespace {

using diagnosis::Budget;
using diagnosis::BudgetLine;

/// This job's lines and those that only the baseline has, by part.
Budget linesOfBoth(Budget own, const Budget& baseline) {
  for (const BudgetLine& line : baseline) {
    const auto isSame = [&](const BudgetLine& each) {
      return each.part == line.part && each.detail == line.detail;
    };
    if (std::ranges::none_of(own, isSame)) own.push_back({line.part, line.detail, 0});
  }
  std::ranges::stable_sort(own, {}, &BudgetLine::part);
  return own;
}

Json partsJson(const Budget& own, const Budget& baseline) {
  const auto entry = [&](const Text& label, diagnosis::BudgetPart part, std::string_view detail) {
    return Json{{"label", label},
                {"us", brief(timeIn(own, part, detail))},
                {"baselineUs", brief(timeIn(baseline, part, detail))}};
  };
  Json parts = Json::array();
  std::optional<diagnosis::BudgetPart> current;
  for (const BudgetLine& line : linesOfBoth(own, baseline)) {
    if (std::exchange(current, line.part) != line.part) {
      parts.emplace_back(entry(labelOf(line.part), line.part, {}))["part"] = nameOf(line.part);
    }
    parts.back()["lines"].push_back(entry(labelOf(line), line.part, line.detail));
  }
  return parts;
}

}  // namespace

Json budgetView(const diagnosis::Diagnosis& diagnosis) {
  const Budget baseline = diagnosis.baseline ? diagnosis.baseline->budget : Budget();
  Json json{{"parts", partsJson(diagnosis.budget, baseline)}, {"mfu", nullptr}};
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

Json baselineView(const diagnosis::Diagnosis& diagnosis) {
  if (!diagnosis.baseline) return {};
  Json changes = Json::array();
  for (const diagnosis::Change& each : diagnosis.changes) {
    changes.push_back(
        {{"us", brief(each.usPerStep)}, {"summary", each.summary}, {"evidence", each.evidence}});
  }
  return {{"stepUs", brief(diagnosis.baseline->stepUs)}, {"changes", std::move(changes)}};
}

}  // namespace rankscope::report
