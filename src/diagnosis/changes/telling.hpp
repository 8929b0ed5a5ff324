// The changes since a baseline, as sentences and as tables. All need `Diagnosis::baseline`, and are
// empty without it.
#pragma once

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
Table changesTable(const Diagnosis& diagnosis, Language language);
Table budgetsTable(const Diagnosis& diagnosis);

}  // namespace rankscope::diagnosis
