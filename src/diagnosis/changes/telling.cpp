#include "diagnosis/changes/telling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "diagnosis/budget/output.hpp"
#include "rankscope/analysis.hpp"
#include "rankscope/statistics.hpp"

namespace rankscope::diagnosis {
namespace {

/// Of the step: the terminal leaves out a line that is shorter in both budgets.
constexpr double kLeastShown = 0.005;

Text budgetLine(double now, double before, const Text& label) {
  return Text::verbatim(fmt::format("  {:>+10.1f} {:>10.1f} {:>12.1f}  ",
                                    roundTo((now - before) / 1e3, 1) + 0.0, now / 1e3,
                                    before / 1e3)) +
         label;
}

void addBudgets(const Diagnosis& diagnosis, const BaselineStep& baseline,
                std::vector<Text>& lines) {
  const std::vector<BudgetRow> rows = budgetsOf(diagnosis);
  if (rows.empty()) return;
  lines.emplace_back();
  lines.push_back(tr("   change ms     now ms  baseline ms  a step of the mean rank",
                     "     变化 ms    当前 ms      基线 ms  平均每个 rank 的一个迭代"));
  BudgetRow rest;
  for (const BudgetRow& row : rows) {
    if (std::max(row.line.usPerStep, row.baselineUs) >= kLeastShown * diagnosis.stepUs) {
      lines.push_back(budgetLine(row.line.usPerStep, row.baselineUs, labelOf(row)));
    } else {
      rest.line.usPerStep += row.line.usPerStep;
      rest.baselineUs += row.baselineUs;
    }
  }
  if (rest.line.usPerStep + rest.baselineUs > 0)
    lines.push_back(budgetLine(rest.line.usPerStep, rest.baselineUs, tr("The rest", "其余")));
  lines.push_back(budgetLine(diagnosis.stepUs, baseline.stepUs, tr("The step", "整个迭代")));
}

Table changesTable(const Diagnosis& diagnosis, Language language) {
  Table table(changesSchema());
  for (const Change& change : diagnosis.changes) {
    std::string evidence;
    for (const Text& each : change.evidence)
      evidence += (evidence.empty() ? "" : " ") + each.in(language);
    table.add(change.cause, roundTo(change.usPerStep, 1), change.summary.in(language), evidence);
  }
  return table;
}

Table budgetsTable(const Diagnosis& diagnosis) {
  Table table(budgetsSchema());
  for (const BudgetRow& row : budgetsOf(diagnosis)) {
    table.add(nameOf(row.line.part), row.line.detail, roundTo(row.line.usPerStep, 1),
              roundTo(row.baselineUs, 1));
  }
  return table;
}

}  // namespace

std::vector<BudgetRow> budgetsOf(const Diagnosis& diagnosis) {
  std::vector<BudgetRow> rows;
  if (!diagnosis.baseline) return rows;
  for (const BudgetLine& line : diagnosis.budget) rows.push_back({line});
  for (const BudgetLine& line : diagnosis.baseline->budget) {
    auto same = std::ranges::find_if(rows, [&](const BudgetRow& row) {
      return row.line.part == line.part && row.line.detail == line.detail;
    });
    if (same == rows.end()) same = rows.insert(same, {{line.part, line.detail}});
    same->baselineUs += line.usPerStep;
  }
  std::ranges::stable_sort(rows, {}, [](const BudgetRow& row) { return row.line.part; });
  return rows;
}

Text labelOf(const BudgetRow& row) {
  return tr("{}, {}", "{}，{}", labelOf(row.line.part), labelOf(row.line));
}

Text baselineHeadline(const Diagnosis& diagnosis) {
  if (!diagnosis.baseline) return {};
  const BaselineStep& baseline = *diagnosis.baseline;
  Text steps =
      tr("A step takes {:.1f} ms, against {:.1f} ms in the baseline ({:+.1f}%).",
         "每迭代耗时 {:.1f} ms，基线为 {:.1f} ms（{:+.1f}%）。", diagnosis.stepUs / 1e3,
         baseline.stepUs / 1e3, roundTo(100 * (diagnosis.stepUs / baseline.stepUs - 1), 1) + 0.0);
  if (!diagnosis.changes.empty() || !baseline.isComparable) return steps;
  return steps + tr(" No change stands out from the noise.", "未发现超出噪声的变化。");
}

std::vector<Text> changeLines(const Diagnosis& diagnosis) {
  if (!diagnosis.baseline) return {};
  std::vector<Text> lines{baselineHeadline(diagnosis)};
  for (const Change& change : diagnosis.changes) {
    lines.push_back(tr("CHANGE, {:+.1f} ms a step: {}", "变化（每迭代 {:+.1f} ms）：{}",
                       change.usPerStep / 1e3, change.summary));
    for (const Text& evidence : change.evidence) lines.push_back(Text::verbatim("  - ") + evidence);
  }
  for (const Text& note : diagnosis.baseline->notes)
    lines.push_back(tr("Note: {}", "说明：{}", note));
  addBudgets(diagnosis, *diagnosis.baseline, lines);
  return lines;
}

const Schema& changesSchema() {
  static const Schema schema = declareTable({
      .name = "Changes",
      .meaning = "With `-bp`: what accounts for the difference from the baseline, greatest first",
      .columns = {{"cause", ColumnType::Text, "", "A verdict's, `layout` or `work`"},
                  {"us_per_step", ColumnType::Real, "us", "What it costs; negative for a gain"},
                  {"summary", ColumnType::Text, "", "What changed, and where"},
                  {"evidence", ColumnType::Text, "", "Its sentences"}},
      .textFile = "changes.csv",
  });
  return schema;
}

const Schema& budgetsSchema() {
  static const Schema schema = declareTable({
      .name = "BudgetCompare",
      .meaning = "With `-bp`: a line of the step's budget beside the baseline's",
      .columns = {{"part", ColumnType::Text, "", "As in verdict.json, as is the detail"},
                  {"detail", ColumnType::Text, "", "Of that part"},
                  {"us_per_step", ColumnType::Real, "us", "On the mean rank"},
                  {"baseline_us_per_step", ColumnType::Real, "us", "The same in the baseline"}},
      .textFile = "budget_compare.csv",
  });
  return schema;
}

void tellChanges(const Diagnosis& diagnosis, Language language, Cluster& cluster) {
  if (!diagnosis.baseline) return;
  cluster.emit(changesTable(diagnosis, language));
  cluster.emit(budgetsTable(diagnosis));
  for (Text& line : changeLines(diagnosis)) cluster.say(std::move(line));
  cluster.say({});
}

void addChanges(const Diagnosis& diagnosis, Language language, nlohmann::ordered_json& json) {
  using Json = nlohmann::ordered_json;
  if (!diagnosis.baseline) return;
  const auto in = [&](const std::vector<Text>& texts) {
    Json lines = Json::array();
    for (const Text& text : texts) lines.push_back(text.in(language));
    return lines;
  };
  json["changes"] = Json::array();
  for (const Change& change : diagnosis.changes) {
    json["changes"].push_back({{"cause", change.cause},
                               {"us_per_step", roundTo(change.usPerStep, 1)},
                               {"summary", change.summary.in(language)},
                               {"evidence", in(change.evidence)}});
  }
  const BaselineStep& baseline = *diagnosis.baseline;
  json["baseline"] = {{"path", baseline.path},
                      {"step_us", roundTo(baseline.stepUs, 1)},
                      {"budget", jsonOf(baseline.budget)},
                      {"notes", in(baseline.notes)}};
}

}  // namespace rankscope::diagnosis
