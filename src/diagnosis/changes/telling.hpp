// The changes since a baseline, as sentences and as tables. All need `Diagnosis::baseline`, and are
// empty without it.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <vector>

#include "diagnosis/verdict.hpp"
#include "rankscope/table.hpp"

namespace rankscope::diagnosis {

/// A line of either budget.
struct BudgetRow {
  BudgetLine line{};
  double baselineUs = 0;

  double differenceUs() const { return line.usPerStep - baselineUs; }
};

/// The two budgets side by side, by part.
std::vector<BudgetRow> budgetsOf(const Diagnosis& diagnosis);
/// "Compute, matmul".
Text labelOf(const BudgetRow& row);

/// "A step takes 579.0 ms, against 512.0 ms in the baseline (+13.1%).", and whether that is noise.
Text baselineHeadline(const Diagnosis& diagnosis);

/// For the terminal: the headline, the changes and the budgets.
std::vector<Text> changeLines(const Diagnosis& diagnosis);

const Schema& changesSchema();
const Schema& budgetsSchema();
/// Emits those tables, and says those lines.
void tellChanges(const Diagnosis& diagnosis, Language language, Cluster& cluster);

/// Adds `changes` and `baseline` to `verdict.json`.
void addChanges(const Diagnosis& diagnosis, Language language, nlohmann::ordered_json& json);

}  // namespace rankscope::diagnosis
