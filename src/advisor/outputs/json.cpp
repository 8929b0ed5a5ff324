// The page and `--agent` get the same JSON. The page has its tables in place and both languages;
// an agent has one language, and finds the tables by their sheet names.
#include "report/json.hpp"

#include "advisor/outputs/sheets.hpp"
#include "diagnosis/changes/telling.hpp"
#include "rankscope/ranking.hpp"
#include "report/budget.hpp"
#include "report/headings.hpp"
#include "report/page.hpp"

namespace rankscope::advisor {
namespace {

using report::Json;
using report::orNull;

// The workbook has all rows; the page should open at once.
constexpr std::size_t kEvidenceRows = 200;
constexpr std::size_t kOverviewRows = 2000;

Json findingJson(const Advice& advice) {
  std::vector<std::string> checks = advice.witnesses;
  checks.insert(checks.begin(), advice.check);
  return {{"check", advice.check},
          {"dimension", nameOf(advice.dimension).en},
          {"priority", nameOf(advice.priority).en},
          {"title", advice.title},
          {"problem", advice.problem},
          {"distinction", advice.distinction},
          {"remedies", advice.remedies},
          {"ranks", advice.ranks},
          {"shown_rank", orNull(advice.shownRank)},
          {"stages", advice.stages},
          {"steps", advice.steps},
          {"count", advice.count},
          {"stake_us_per_step", advice.stakeUs},
          {"stake_share", advice.stakeShare},
          {"priced_by", advice.isReplayed ? "replay" : "estimate"},
          {"minor", advice.isMinor},
          {"checks", checks},
          {"observations", advice.observations}};
}

Json overviewJson(const Overview& overview) {
  return {{"check", overview.check}, {"summary", overview.summary}};
}

Json checkJson(const CheckStatus& check) {
  Json skips = Json::array();
  for (const Skip& skip : check.skips) {
    skips.push_back({{"ranks", skip.ranks}, {"reason", skip.reason}, {"remedy", skip.remedy}});
  }
  return {{"check", check.name},
          {"dimension", nameOf(check.dimension).en},
          {"title", check.title},
          {"state", nameOf(check.state).en},
          {"fired_ranks", check.firedRanks},
          {"clean_ranks", check.cleanRanks},
          {"skips", skips}};
}

Json comparisonJson(const Comparison& comparison) {
  const auto side = [](const Side& each) {
    return Json{{"rank", each.rank}, {"step", orNull(each.step)}};
  };
  const Pairing& pairing = comparison.pairing;
  return {
      {"subject", nameOf(pairing.subject)},    {"title", comparison.title},
      {"summary", comparison.summary},         {"target", side(pairing.target)},
      {"benchmark", side(pairing.benchmark)},  {"stage", orNull(pairing.stage)},
      {"lost_us_per_step", comparison.lostUs}, {"benchmark_us_per_step", comparison.benchmarkUs}};
}

Json evidenceJson(const Evidence& evidence, std::size_t maxRows) {
  Json json{{"title", report::titleOf(evidence.sheet)},
            {"table", report::tableJson(evidence.rows, maxRows)}};
  if (evidence.chineseRows) json["chinese_rows"] = report::rowsJson(*evidence.chineseRows, maxRows);
  return json;
}

template <typename T>
Json arrayOf(const std::vector<T>& items, const auto& toJson) {
  Json array = Json::array();
  for (const T& item : items) array.push_back(toJson(item));
  return array;
}

/// Gives each of `objects` its own of `values` under `key`.
Json withEach(Json objects, const char* key, const auto& values) {
  for (std::size_t i = 0; i < values.size(); ++i) objects[i][key] = values[i];
  return objects;
}

Json pageReport(const Report& report) {
  const auto finding = [](const Advice& advice) {
    Json json = findingJson(advice);
    json["title"] = report::titleOf(advice.title);
    json["priority_name"] = nameOf(advice.priority);
    json["dimension_name"] = nameOf(advice.dimension);
    json["evidence"] = arrayOf(
        advice.evidence, [](const Evidence& each) { return evidenceJson(each, kEvidenceRows); });
    return json;
  };
  const auto check = [](const CheckStatus& status) {
    Json json = checkJson(status);
    json["title"] = report::titleOf(status.title);
    json["state_name"] = nameOf(status.state);
    json["dimension_name"] = nameOf(status.dimension);
    json["skips"] = arrayOf(status.skips, [&](const Skip& skip) { return describe(skip, status); });
    return json;
  };
  const auto overview = [](const Overview& each) {
    Json json = overviewJson(each);
    json["evidence"] = evidenceJson(each.evidence, kOverviewRows);
    return json;
  };
  return {{"findings", arrayOf(report.findings, finding)},
          {"overviews", arrayOf(report.overviews, overview)},
          {"checks", arrayOf(report.checks, check)},
          {"checked", report.checksRun() > 0}};
}

void keepLanguage(Json& json, Language language) {
  if (json.is_object() && json.contains("en")) {
    json = Json(json[language == Language::Chinese ? "cn" : "en"]);
  } else if (json.is_structured()) {
    for (Json& member : json) keepLanguage(member, language);
  }
}

Json sheetJson(const Table& table) {
  return {{"headers", arrayOf(table.schema().columns, [](const Column& c) { return c.name; })},
          {"data", report::rowsJson(table)}};
}

/// For each key that holds in any language and for any rank, its tables.
Json resultsJson(const Sheets& sheets) {
  Json results = Json::object();
  for (const NamedTable& sheet : sheets.all) {
    Json table = sheetJson(sheet.englishRows != nullptr ? *sheet.englishRows : sheet.rows);
    table["sheet"] = sheet.name;
    results[sheet.key].push_back(std::move(table));
  }
  return results;
}

Json pageDetails(const Details& details) {
  const Table* overall = details.overall();
  return {{"title", details.title},
          {"overall", overall != nullptr ? report::rowsJson(*overall) : Json::array()},
          {"remarks", details.remarks}};
}

}  // namespace

std::string htmlOf(const Document& document, std::vector<report::Related> related) {
  const Comparisons& comparisons = document.comparisons;
  const auto comparison = [](const Comparison& each) {
    Json json = comparisonJson(each);
    json["table"] = report::tableJson(each.rows, kOverviewRows);
    json["ratios"] = Json::array();
    for (const KernelDifference& row : leading(each.differences, kOverviewRows)) {
      const double other = static_cast<double>(row.peer.total) / each.benchmarkSteps;
      json["ratios"].push_back(other > 0 ? Json(1 + row.lostPerStep / other) : Json());
    }
    return json;
  };
  const Json data{
      {"input", document.input},
      {"benchmark", document.benchmark},
      {"ranks", document.ranks},
      {"steps", document.steps},
      {"report", document.report != nullptr ? pageReport(*document.report) : Json()},
      {"comparisons", arrayOf(comparisons.made, comparison)},
      {"changes", document.changes != nullptr ? report::changesJson(*document.changes) : Json()},
      {"not_compared", comparisons.notMade},
      {"details", comparisons.details ? pageDetails(*comparisons.details) : Json()},
      {"rank_by_rank", comparisons.rankByRank
                           ? report::tableJson(*comparisons.rankByRank, kOverviewRows)
                           : Json()}};
  return report::renderPage(
      {.title = document.report != nullptr ? tr("Performance advice", "性能优化建议")
                                           : tr("Performance comparison", "性能比对"),
       .language = document.language,
       .module = "advisor.js",
       .styles = {"advisor.css"},
       .input = document.input,
       .related = std::move(related)},
      data);
}

std::vector<std::pair<std::string, std::string>> agentMessageOf(const Document& document) {
  const Sheets sheets = sheetsOf(document);
  Json message = Json::object();
  if (const Report* report = document.report) {
    message["findings"] =
        withEach(arrayOf(report->findings, findingJson), "sheets", sheets.ofFindings);
    message["overviews"] =
        withEach(arrayOf(report->overviews, overviewJson), "sheet", sheets.ofOverviews);
    message["check_states"] = arrayOf(report->checks, checkJson);
    message["checked"] = report->checksRun() > 0;
    message["tune_ops_name"] = report->kernelsToTune;
  }
  message["comparisons"] =
      withEach(arrayOf(document.comparisons.made, comparisonJson), "sheet", sheets.ofComparisons);
  const std::optional<Details>& details = document.comparisons.details;
  if (details) message["remarks"] = details->remarks;
  keepLanguage(message, document.language);
  if (document.changes != nullptr)
    diagnosis::addChanges(*document.changes, document.language, message);
  message["results"] = resultsJson(sheets);
  if (details) {
    for (const DetailSheet& sheet : details->sheets) {
      if (!sheet.listsCalls)
        message["results"][sheet.rows.schema().name].push_back(sheetJson(sheet.rows));
    }
  }

  std::vector<std::pair<std::string, std::string>> members;
  for (const auto& item : message.items()) {
    members.emplace_back(item.key(), report::jsonText(item.value()));
  }
  for (const NamedTable& sheet : sheets.all) {
    members.emplace_back(sheet.name, report::jsonText(sheetJson(sheet.rows)));
  }
  return members;
}

}  // namespace rankscope::advisor
