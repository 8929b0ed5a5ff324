#include "diagnosis/budget/output.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "rankscope/statistics.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::diagnosis {
namespace {

using Json = nlohmann::ordered_json;

std::vector<std::string> evidenceOf(const Opportunity& opportunity, Language language) {
  std::vector<std::string> lines;
  lines.reserve(opportunity.evidence.size());
  for (const Text& text : opportunity.evidence) lines.push_back(text.in(language));
  return lines;
}

}  // namespace

const Schema& budgetSchema() {
  static const Schema schema = declareTable({
      .name = "Budget",
      .meaning = "A part of the mean rank's step. The rows add up to the step",
      .columns = {{"part", ColumnType::Text, "",
                   "`compute`, `transfer`, `bubble`, `wait` or `idle`"},
                  {"detail", ColumnType::Text, "", "As in verdict.json"},
                  {"us_per_step", ColumnType::Real, "us", "Its time"},
                  {"share_of_step", ColumnType::Real, "", "The same over the mean step time"}},
      .textFile = "budget.csv",
  });
  return schema;
}

const Schema& opportunitiesSchema() {
  static const Schema schema = declareTable({
      .name = "Opportunities",
      .meaning = "A loss that all ranks share, the greatest gain first. Gains do not add",
      .columns = {{"kind", ColumnType::Text, "", "As in verdict.json"},
                  {"detail", ColumnType::Text, "", "The call, kernel type or traffic, if any"},
                  {"gain_us_per_step", ColumnType::Real, "us", "What that one change would save"},
                  {"share_of_step", ColumnType::Real, "", "The same over the mean step time"},
                  {"ranks", ColumnType::Text, "", "Where it takes effect, joined by commas"},
                  {"summary", ColumnType::Text, "", "The loss and the gain"},
                  {"evidence", ColumnType::Text, "", "Its sentences"},
                  {"remedy", ColumnType::Text, "", "What to change"}},
      .textFile = "opportunities.csv",
  });
  return schema;
}

Table budgetTable(const Diagnosis& diagnosis) {
  Table table(budgetSchema());
  for (const BudgetLine& line : diagnosis.budget) {
    table.add(nameOf(line.part), line.detail, roundTo(line.usPerStep, 1),
              roundTo(line.usPerStep / diagnosis.stepUs, 6));
  }
  return table;
}

Table opportunitiesTable(const Diagnosis& diagnosis, Language language) {
  Table table(opportunitiesSchema());
  for (const Opportunity& own : diagnosis.opportunities) {
    table.add(nameOf(own.kind), own.detail.empty() ? Cell() : Cell(own.detail),
              roundTo(own.gainUsPerStep, 1), roundTo(own.gainUsPerStep / diagnosis.stepUs, 6),
              joinRanks(own.ranks, ","), own.summary.in(language),
              fmt::to_string(fmt::join(evidenceOf(own, language), " ")), own.remedy.in(language));
  }
  return table;
}

Json jsonOf(const Budget& budget) {
  Json lines = Json::array();
  for (const BudgetLine& line : budget) {
    lines.push_back({{"part", nameOf(line.part)},
                     {"detail", line.detail},
                     {"us_per_step", roundTo(line.usPerStep, 1)}});
  }
  return lines;
}

void addBudget(const Diagnosis& diagnosis, Language language, Json& json) {
  json["budget"] = jsonOf(diagnosis.budget);
  if (const std::optional<FlopUtilisation>& mfu = diagnosis.mfu) {
    json["mfu"] = {{"of_step", roundTo(mfu->ofStep, 4)},
                   {"while_running", roundTo(mfu->whileRunning, 4)},
                   {"tflops", roundTo(mfu->teraflops, 2)},
                   {"peak_tflops", roundTo(mfu->peakTeraflops, 2)}};
  }
  Json& list = json["opportunities"] = Json::array();
  for (const Opportunity& own : diagnosis.opportunities) {
    Json& entry = list.emplace_back(Json{{"kind", nameOf(own.kind)}});
    if (!own.detail.empty()) entry["detail"] = own.detail;
    entry["gain_us_per_step"] = roundTo(own.gainUsPerStep, 1);
    entry["ranks"] = own.ranks;
    entry["summary"] = own.summary.in(language);
    entry["evidence"] = evidenceOf(own, language);
    entry["remedy"] = own.remedy.in(language);
  }
}

}  // namespace rankscope::diagnosis
