#include "diagnosis/captures/listing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "diagnosis/captures/repeat_offenders.hpp"

namespace rankscope::diagnosis {
namespace {

using Json = nlohmann::ordered_json;

std::vector<std::string_view> namesOf(const std::vector<Cause>& causes) {
  std::vector<std::string_view> names(causes.size());
  std::ranges::transform(causes, names.begin(), [](Cause cause) { return nameOf(cause); });
  return names;
}

template <typename Value>
Value timeOf(const CaptureLabel& capture) {
  return capture.time.empty() ? Value() : Value(capture.time);
}

template <typename Value>
Value deviceOf(const RepeatOffender& offender) {
  return offender.device == kNoDevice ? Value() : Value(offender.device);
}

Json jsonOfOffender(const RepeatOffender& offender) {
  Json offences = Json::array();
  for (const auto& [capture, causes] : offender.offences) {
    offences.push_back({{"capture", capture->name},
                        {"time", timeOf<Json>(*capture)},
                        {"causes", namesOf(causes)}});
  }
  return {{"host", offender.host},
          {"device", deviceOf<Json>(offender)},
          {"captures", offender.offences.size()},
          {"of", offender.tookPartIn},
          {"causes", namesOf(offender.causes())},
          {"offences", std::move(offences)}};
}

}  // namespace

void addCaptures(const std::vector<CaptureVerdict>& captures,
                 const std::function<Json(const Verdict&)>& jsonOf, Json& verdictFile) {
  if (captures.empty()) return;
  verdictFile["outcome"] = nameOf(outcomeOf(captures));
  for (const CaptureVerdict& capture : captures) {
    Json verdicts = Json::array();
    for (const Verdict& verdict : capture.verdicts) verdicts.push_back(jsonOf(verdict));
    verdictFile["captures"].push_back({{"name", capture.label.name},
                                       {"time", timeOf<Json>(capture.label)},
                                       {"ranks", capture.label.ranks},
                                       {"steps", capture.label.steps},
                                       {"chosen", capture.isChosen},
                                       {"outcome", nameOf(capture.outcome)},
                                       {"verdicts", std::move(verdicts)}});
  }
  Json& offenders = verdictFile["repeat_offenders"] = Json::array();
  for (const RepeatOffender& offender : repeatOffendersOf(captures))
    offenders.push_back(jsonOfOffender(offender));
}

const Schema& capturesSchema() {
  static const Schema schema = declareTable({
      .name = "Captures",
      .meaning = "A capture of an input that holds several, oldest first",
      .columns = {{"name", ColumnType::Text, "", "As `--capture` takes it"},
                  {"time", ColumnType::Text, "", "As in its folders' names, else in UTC"},
                  {"ranks", ColumnType::Integer, "", "How many have a dump"},
                  {"steps", ColumnType::Text, "", "Joined by commas"},
                  {"chosen", ColumnType::Integer, "", "1 for the one that the other tables are of"},
                  {"outcome", ColumnType::Text, "", "`fault`, `no_fault` or `inconclusive`"},
                  {"summary", ColumnType::Text, "", "Its costliest fault, or why there is none"}},
      .textFile = "captures.csv",
  });
  return schema;
}

const Schema& offendersSchema() {
  static const Schema schema = declareTable({
      .name = "RepeatOffenders",
      .meaning = "A capture in which a device or host was at fault, as it was in another",
      .columns = {{"host", ColumnType::Text, "", "Its recorded name, without the domain"},
                  {"device", ColumnType::Integer, "", "NULL for the whole host"},
                  {"captures", ColumnType::Integer, "", "In how many it was at fault"},
                  {"took_part_in", ColumnType::Integer, "", "In how many it has a dump"},
                  {"capture", ColumnType::Text, "", "This one's name"},
                  {"time", ColumnType::Text, "", "This one's time"},
                  {"causes", ColumnType::Text, "", "In this one, joined by commas"}},
      .textFile = "repeat_offenders.csv",
  });
  return schema;
}

void listCaptures(const std::vector<CaptureVerdict>& captures, Language language,
                  Cluster& cluster) {
  if (captures.empty()) return;
  cluster.say({});
  cluster.say(tr("Faults in {0} of {1} captures:", "{1} 次采集中有 {0} 次发现故障：",
                 std::ranges::count(captures, Outcome::Fault, &CaptureVerdict::outcome),
                 captures.size()));
  Table list(capturesSchema());
  for (const CaptureVerdict& capture : captures) {
    const CaptureLabel& label = capture.label;
    list.add(label.name, timeOf<Cell>(label), label.ranks,
             fmt::to_string(fmt::join(label.steps, ",")), capture.isChosen ? 1 : 0,
             nameOf(capture.outcome), capture.headline.in(language));
    cluster.say(tr("  {}. {}{}: {}{}", "  {}. {}{}：{}{}", list.rowCount(), describe(label),
                   capture.isChosen ? tr(" (shown above)", "（详见上文）") : Text(),
                   capture.outcome == Outcome::Fault ? tr("FAULT: ", "故障：") : Text(),
                   capture.headline));
  }
  cluster.emit(std::move(list));

  Table offences(offendersSchema());
  for (const RepeatOffender& offender : repeatOffendersOf(captures)) {
    cluster.say(tr("Repeat offender: {}", "屡次故障：{}", sentenceOf(offender)));
    for (const auto& [capture, causes] : offender.offences) {
      offences.add(offender.host, deviceOf<Cell>(offender), offender.offences.size(),
                   offender.tookPartIn, capture->name, timeOf<Cell>(*capture),
                   fmt::to_string(fmt::join(namesOf(causes), ",")));
    }
  }
  if (!offences.empty()) cluster.emit(std::move(offences));
}

}  // namespace rankscope::diagnosis
