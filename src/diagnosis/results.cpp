#include "diagnosis/results.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "diagnosis/budget/output.hpp"
#include "diagnosis/budget/stragglers.hpp"
#include "diagnosis/captures/listing.hpp"
#include "diagnosis/changes/telling.hpp"
#include "rankscope/statistics.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::diagnosis {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormat = 1;

const Schema& verdictSchema() {
  static const Schema schema = declareTable({
      .name = "Verdict",
      .meaning = "A fault or an imbalance; faults first, and each most costly first",
      .columns = {{"type", ColumnType::Text, "", "`fault` or `imbalance`"},
                  {"kind", ColumnType::Text, "",
                   "As in verdict.json: `rank`, `host`, `link`, `network`, `group`;"
                   " `stage`, `workload`, `expert`"},
                  {"ranks", ColumnType::Text, "", "Joined by commas, as are hosts and steps"},
                  {"hosts", ColumnType::Text, "", "Of those ranks"},
                  {"cause", ColumnType::Text, "", "Of a fault, as in verdict.json"},
                  {"lost_us_per_step", ColumnType::Real, "us", "What fixing it would save"},
                  {"share_of_step", ColumnType::Real, "", "The same over the mean step time"},
                  {"steps", ColumnType::Text, "", "Those in which it cost time"},
                  {"confidence", ColumnType::Text, "", "Of a fault: `low`, `medium` or `high`"},
                  {"summary", ColumnType::Text, "", "Who and why"},
                  {"evidence", ColumnType::Text, "", "Its sentences"},
                  {"remedy", ColumnType::Text, "", "What to do next"},
                  {"action", ColumnType::Text, "", "Of a fault, as in verdict.json"},
                  {"call", ColumnType::Text, "", "The host call that covers the idle time"}},
      .textFile = "verdict.csv",
  });
  return schema;
}

const Schema& waitingSchema() {
  static const Schema schema = declareTable({
      .name = "RankWaiting",
      .meaning = "A rank's waiting in a step. Waiting caused sums to waiting suffered",
      .columns = {{"step", ColumnType::Integer, "", "The step; NULL without step marks"},
                  {"rank", ColumnType::Integer, "",
                   "The rank; NULL for what the schedule, the stages' sizes or the network caused"},
                  {"waiting_suffered", ColumnType::Real, "us",
                   "From its ops' starts until their last partners arrived"},
                  {"waiting_caused", ColumnType::Real, "us",
                   "Others' waiting, passed on or not, that began with its own delay"},
                  {"clock_offset", ColumnType::Real, "us", "Its host's clock less the common one"}},
      .textFile = "rank_waiting.csv",
  });
  return schema;
}

std::vector<std::string> in(Language language, const std::vector<Text>& texts) {
  std::vector<std::string> lines;
  lines.reserve(texts.size());
  for (const Text& text : texts) lines.push_back(text.in(language));
  return lines;
}

Json jsonOf(const Verdict& verdict, Language language) {
  Json json{{"kind", nameOf(verdict.kind)}, {"ranks", verdict.ranks}, {"hosts", verdict.hosts}};
  const bool isFault = verdict.isFault();
  if (isFault) {
    json["cause"] = nameOf(verdict.cause);
    if (!verdict.call.empty()) json["call"] = verdict.call;
    json["action"] = nameOf(verdict.action());
    json["devices"] = Json::array();
    for (const Device& device : verdict.devices) {
      json["devices"].push_back({{"rank", device.rank},
                                 {"host", device.host.empty() ? Json() : Json(device.host)},
                                 {"device", device.device < 0 ? Json() : Json(device.device)}});
    }
  }
  if (verdict.kind == Kind::Network) json["links"] = verdict.links;
  json["lost_us_per_step"] = roundTo(verdict.lostUsPerStep, 1);
  if (isFault) json["lost_us_if_alone"] = roundTo(verdict.lostUsIfAlone, 1);
  if (!verdict.pricedWith.empty()) json["priced_with"] = verdict.pricedWith;
  json["steps"] = verdict.steps;
  if (isFault) json["confidence"] = nameOf(verdict.confidence);
  json["summary"] = verdict.headline.in(language);
  json["evidence"] = in(language, verdict.evidence);
  json["remedy"] = verdict.remedy.in(language);
  return json;
}

Json jsonOf(const Coverage& coverage, Language language) {
  Json json{{"job_ranks", coverage.jobRanks},
            {"judged_ranks", coverage.judgedRanks},
            {"unjudged", Json::array()}};
  for (const Unjudged& gap : coverage.unjudged) {
    json["unjudged"].push_back({{"ranks", gap.ranks},
                                {"subject", nameOf(gap.subject)},
                                {"reason", gap.reason.in(language)}});
  }
  return json;
}

}  // namespace

std::vector<Schema> resultSchemas() {
  return {verdictSchema(), waitingSchema(),       stragglersSchema(),
          budgetSchema(),  opportunitiesSchema(), changesSchema(),
          budgetsSchema(), capturesSchema(),      offendersSchema()};
}

std::string toJson(const Diagnosis& diagnosis, const std::vector<CaptureVerdict>& captures,
                   Language language, int indent) {
  Json json{{"format", kFormat},
            {"outcome", nameOf(diagnosis.outcome())},
            {"coverage", jsonOf(diagnosis.coverage, language)},
            {"verdicts", Json::array()},
            {"imbalances", Json::array()}};
  for (const Verdict& verdict : diagnosis.verdicts)
    json["verdicts"].push_back(jsonOf(verdict, language));
  for (const Verdict& verdict : diagnosis.imbalances)
    json["imbalances"].push_back(jsonOf(verdict, language));
  json["notes"] = in(language, diagnosis.notes);
  json["step_us"] = roundTo(diagnosis.stepUs, 1);
  if (const std::optional<Bubble>& bubble = diagnosis.bubble) {
    json["bubble"] = {
        {"measured", roundTo(bubble->measured, 4)},
        {"theoretical", bubble->theoretical ? Json(roundTo(*bubble->theoretical, 4)) : Json()}};
  }
  addBudget(diagnosis, language, json);
  addChanges(diagnosis, language, json);
  addCaptures(
      captures, [&](const Verdict& verdict) { return jsonOf(verdict, language); }, json);
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Table verdictTable(const Diagnosis& diagnosis, Language language) {
  Table table(verdictSchema());
  for (const std::vector<Verdict>* list : {&diagnosis.verdicts, &diagnosis.imbalances}) {
    for (const Verdict& verdict : *list) {
      const bool isFault = verdict.isFault();
      table.add(isFault ? "fault" : "imbalance", nameOf(verdict.kind),
                joinRanks(verdict.ranks, ","), fmt::to_string(fmt::join(verdict.hosts, ",")),
                isFault ? Cell(nameOf(verdict.cause)) : Cell(), roundTo(verdict.lostUsPerStep, 1),
                ratio(verdict.lostUsPerStep, diagnosis.stepUs),
                fmt::to_string(fmt::join(verdict.steps, ",")),
                isFault ? Cell(nameOf(verdict.confidence)) : Cell(), verdict.headline.in(language),
                fmt::to_string(fmt::join(in(language, verdict.evidence), " ")),
                verdict.remedy.in(language), isFault ? Cell(nameOf(verdict.action())) : Cell(),
                verdict.call.empty() ? Cell() : Cell(verdict.call));
    }
  }
  return table;
}

Table waitingTable(const std::map<StepId, StepReport>& steps) {
  const auto microseconds = [](double nanoseconds) { return roundTo(nanoseconds, 0) / 1e3; };
  Table table(waitingSchema());
  for (const auto& [id, report] : steps) {
    const Cell step = id == kNoStep ? Cell() : Cell(id);
    for (const RankMeasure& measure : report.ranks) {
      table.add(step, measure.rank, microseconds(measure.waitingSuffered),
                microseconds(measure.waitingCaused), usFromNs(measure.clockOffset));
    }
    table.add(step, Cell(), 0.0, microseconds(report.unattributedWaiting), Cell());
  }
  return table;
}

}  // namespace rankscope::diagnosis
