#include "advisor/outputs/sheets.hpp"

#include <fmt/format.h>

#include <set>

#include "model/rank_list.hpp"
#include "output/excel_text.hpp"
#include "rankscope/statistics.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::advisor {
namespace {

const Schema kProblems = declareTable(
    {"problems",
     "A finding; the first eight columns are msprof-analyze's",
     {{"category"},
      {"description"},
      {"suggestion"},
      {"problem count", ColumnType::Integer},
      {"total_time(us)", ColumnType::Real, "us", "The time of all that the check examined"},
      {"time ratio", ColumnType::Real, "", "The part of it that was flagged"},
      {"income(us)", ColumnType::Real, "us", "The time at stake, per step"},
      {"income ratio", ColumnType::Real, "", "The same, as a part of the step"},
      {"priority"},
      {"ranks"},
      {"steps"},
      {"sheets"}}});

const Schema kChecks = declareTable({"checks",
                                     "A check",
                                     {{"check"},
                                      {"category"},
                                      {"dimension"},
                                      {"state"},
                                      {"fired on ranks"},
                                      {"clean on ranks"},
                                      {"skipped because"}}});

std::string allRanges(const std::vector<int>& ranks) {
  return rankRanges(ranks, ranks.size());
}

void addProblem(Table& problems, const Advice& advice, const std::vector<std::string>& sheets,
                Language language) {
  std::string description = advice.problem.in(language);
  if (!advice.distinction.empty()) description += "\n" + advice.distinction.in(language);
  for (const Text& seen : advice.observations) description += "\n" + seen.in(language);
  std::vector<std::string> remedies;
  for (const Text& remedy : advice.remedies) {
    remedies.push_back(fmt::format("{}. {}", remedies.size() + 1, remedy.in(language)));
  }
  const bool isTimed = advice.totalUs > 0;
  problems.add(
      advice.title.in(language), description, fmt::to_string(fmt::join(remedies, "\n")),
      advice.count, isTimed ? Cell(advice.totalUs) : Cell(),
      isTimed ? Cell(ratio(advice.flaggedUs, advice.totalUs)) : Cell(), roundTo(advice.stakeUs, 3),
      roundTo(advice.stakeShare, 4), nameOf(advice.priority).in(language), allRanges(advice.ranks),
      fmt::to_string(fmt::join(advice.steps, ", ")), fmt::to_string(fmt::join(sheets, "\n")));
}

void addRemark(Table& problems, const std::string& category, const std::string& description,
               const std::string& sheet) {
  std::vector<Cell> cells(kProblems->columns.size());
  cells[0] = category;
  cells[1] = description;
  cells.back() = sheet;
  problems.addRow(cells);
}

Table checkTable(const Report& report, Language language) {
  Table table(kChecks);
  for (const CheckStatus& check : report.checks) {
    std::vector<std::string> skips;
    for (const Skip& skip : check.skips) skips.push_back(describe(skip, check).in(language));
    table.add(check.name, check.title.in(language), nameOf(check.dimension).in(language),
              nameOf(check.state).in(language), allRanges(check.firedRanks),
              allRanges(check.cleanRanks), fmt::to_string(fmt::join(skips, "\n")));
  }
  return table;
}

class SheetList {
 public:
  explicit SheetList(Language language) : language_(language) {}

  void addReport(const Report& report) {
    // `problems` comes first, but is known only when the others have their names.
    problemsAt_ = sheets_.all.size();
    add("problems", tr("problems", "问题综述").in(language_), {});
    for (const Advice& advice : report.findings) {
      std::vector<std::string>& names = sheets_.ofFindings.emplace_back();
      for (const Evidence& each : advice.evidence)
        names.push_back(add(advice.check, each, advice.shownRank));
      addProblem(problems_, advice, names, language_);
    }
    for (const Overview& overview : report.overviews) {
      sheets_.ofOverviews.push_back(add(overview.check, overview.evidence, {}));
      addRemark(problems_, overview.evidence.sheet.in(language_), overview.summary.in(language_),
                sheets_.ofOverviews.back());
    }
    add("checks", tr("checks", "检查项").in(language_), checkTable(report, language_));
  }

  void addComparisons(const Comparisons& comparisons) {
    for (const Comparison& each : comparisons.made) {
      const std::string& category = each.rows.schema().name;
      sheets_.ofComparisons.push_back(add(nameOf(each.pairing.subject), category, each.rows));
      addRemark(problems_, category,
                (each.title + Text::verbatim("\n") + each.summary).in(language_),
                sheets_.ofComparisons.back());
    }
    if (const auto& ranks = comparisons.rankByRank) add("ranks", ranks->schema().name, *ranks);
  }

  Sheets finish() && {
    if (problemsAt_) sheets_.all[*problemsAt_].rows = std::move(problems_);
    return std::move(sheets_);
  }

 private:
  std::string add(const std::string& key, const std::string& name, Table rows) {
    return sheets_.all.emplace_back(NamedTable{names_.claim(name), std::move(rows), key}).name;
  }

  /// Further findings of one check are told apart by their rank.
  std::string add(const std::string& check, const Evidence& evidence, std::optional<int> rank) {
    const bool repeats = !evidenceSheets_.insert(evidence.sheet.en).second;
    const Text name =
        repeats && rank ? tr("Rank {} {}", "{}号卡{}", *rank, evidence.sheet) : evidence.sheet;
    add(check, name.in(language_), evidence.in(language_));
    sheets_.all.back().englishRows = &evidence.rows;
    return sheets_.all.back().name;
  }

  Language language_;
  output::SheetNames names_;
  std::set<std::string> evidenceSheets_;
  Sheets sheets_;
  Table problems_{kProblems};
  std::optional<std::size_t> problemsAt_;
};

}  // namespace

Sheets sheetsOf(const Document& document) {
  SheetList list(document.language);
  if (document.report != nullptr) list.addReport(*document.report);
  list.addComparisons(document.comparisons);
  return std::move(list).finish();
}

Text describe(const Skip& skip, const CheckStatus& check) {
  Text text = skip.reason;
  if (!skip.remedy.empty()) text += tr("; {}", "；{}", skip.remedy);
  const bool isEverywhere = check.state == CheckState::Skipped && check.skips.size() == 1;
  if (isEverywhere || skip.ranks.empty()) return text;
  return tr("{}: {}", "{}：{}", describeRanks(skip.ranks), text);
}

}  // namespace rankscope::advisor
