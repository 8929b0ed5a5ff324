#include <algorithm>

#include "advisor/outputs/sheets.hpp"
#include "diagnosis/changes/telling.hpp"
#include "model/rank_list.hpp"
#include "rankscope/ranking.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::advisor {
namespace {

using Lines = std::vector<Text>;

Text indented(std::size_t depth, const Text& text) {
  return Text::verbatim(std::string(depth, ' ')) + text;
}

void addHeading(Lines& lines, Text heading) {
  lines.emplace_back();
  lines.push_back(std::move(heading));
}

void addFinding(Lines& lines, std::size_t number, const Advice& advice) {
  constexpr double kLeastShownUs = 0.5;  // less would read 0.000 ms
  Text heading =
      tr("{:>3}. [{}] {}", "{:>3}. [{}] {}", number, nameOf(advice.priority), advice.title);
  if (!advice.ranks.empty()) heading += tr(", {}", "，{}", describeRanks(advice.ranks));
  if (advice.shownRank && advice.ranks.size() > 1 && !advice.isReplayed) {
    heading += tr(" (figures of rank {})", "（数值取自 rank {}）", *advice.shownRank);
  }
  if (advice.stakeUs >= kLeastShownUs) {
    heading += tr(": {:.3f} ms a step ({:.1f}%)", "：每个迭代 {:.3f} ms（{:.1f}%）",
                  advice.stakeUs / 1000, 100 * advice.stakeShare);
    if (advice.isReplayed) heading += tr(", by replay", "，由回放得出");
  }
  lines.push_back(std::move(heading));
  lines.push_back(indented(5, advice.problem));
  if (!advice.distinction.empty()) lines.push_back(indented(5, advice.distinction));
  for (const Text& seen : advice.observations) lines.push_back(indented(5, seen));
  for (const Text& remedy : advice.remedies)
    lines.push_back(indented(5, Text::verbatim("- ") + remedy));
}

Text findingsHeading(const Report& report) {
  if (!report.findings.empty())
    return tr("Findings, most time at stake first", "发现的问题（按可节省的时间排序）");
  if (report.checksRun() == 0) {
    return tr("Nothing could be checked. The reasons are below.",
              "没有任何检查项能够运行，原因见下文。");
  }
  return tr("The checks that ran found nothing.", "已运行的检查项未发现问题。");
}

void addFindings(Lines& lines, const Report& report) {
  if (!report.overviews.empty()) addHeading(lines, tr("Overview", "总览"));
  for (const Overview& overview : report.overviews) lines.push_back(indented(2, overview.summary));

  addHeading(lines, findingsHeading(report));
  std::size_t number = 0;
  std::vector<Text> listed;
  std::vector<Text> folded;
  Text titles;
  for (const Advice& advice : report.findings) {
    if (!advice.isMinor) {
      addFinding(lines, ++number, advice);
      listed.push_back(advice.title);
    } else if (std::ranges::count(folded, advice.title) == 0) {
      folded.push_back(advice.title);
      titles += titles.empty() ? advice.title : tr(", {}", "、{}", advice.title);
      if (std::ranges::count(listed, advice.title) > 0)
        titles += tr(" (other ranks)", "（其他 rank）");
    }
  }
  if (folded.empty()) return;
  lines.push_back(tr("  With little at stake, and described in the report: {}",
                     "  影响很小的问题（详见报告）：{}", titles));
}

void addChecks(Lines& lines, const Report& report) {
  const auto count = [&](CheckState state) {
    return std::ranges::count(report.checks, state, &CheckStatus::state);
  };
  const auto partial = count(CheckState::Partial);
  addHeading(lines, tr("Checks: {} fired, {} clean, {}{} skipped",
                       "检查项：{} 项发现问题，{} 项未发现问题，{}{} 项已跳过",
                       count(CheckState::Fired), count(CheckState::Clean),
                       partial == 0
                           ? Text()
                           : tr("{} run on some ranks only, ", "{} 项仅检查了部分 rank，", partial),
                       count(CheckState::Skipped)));
  // One missing part skips many checks, so they are listed under their reason.
  std::vector<std::pair<Text, Text>> titlesByReason;
  for (const CheckStatus& check : report.checks) {
    for (const Skip& skip : check.skips) {
      const Text reason = describe(skip, check);
      const auto known = std::ranges::find(titlesByReason, reason, &std::pair<Text, Text>::first);
      if (known == titlesByReason.end()) {
        titlesByReason.emplace_back(reason, check.title);
      } else {
        known->second += tr(", {}", "、{}", check.title);
      }
    }
  }
  for (const auto& [reason, titles] : titlesByReason) {
    lines.push_back(tr("  skipped: {}", "  已跳过：{}", titles));
    lines.push_back(indented(4, reason));
  }
}

/// Names come last, so that the columns line up however wide their letters are.
void addComparison(Lines& lines, const Comparison& comparison, std::size_t maxRows) {
  constexpr std::size_t kLongestDetail = 60;
  addHeading(lines, comparison.title);
  lines.push_back(indented(2, comparison.summary));
  lines.push_back(tr("  lost us/step      mean us  benchmark us     calls  benchmark  name",
                     "  损失 us/迭代      平均 us   基准平均 us      次数   基准次数  名称"));
  const std::span rows(comparison.differences);
  for (const KernelDifference& row : leading(rows, maxRows)) {
    lines.push_back(Text::verbatim(
        fmt::format("  {:>+12.1f} {:>12.1f} {:>13.1f} {:>9} {:>10}  {}{}{:.{}}{}",
                    row.lostPerStep / 1000, row.suspect.mean() / 1000, row.peer.mean() / 1000,
                    row.suspect.count, row.peer.count, row.name, row.detail.empty() ? "" : "  ",
                    row.detail, kLongestDetail, row.detail.size() > kLongestDetail ? "..." : "")));
  }
  if (rows.size() <= maxRows) return;
  lines.push_back(
      tr("  ... and {} more in the workbook", "  ……其余 {} 行见工作簿", rows.size() - maxRows));
}

/// The first two levels of OverallMetrics.
void addDetails(Lines& lines, const Details& details) {
  const Table* overall = details.overall();
  if (overall == nullptr && details.remarks.empty()) return;
  addHeading(lines, details.title);
  if (overall != nullptr) {
    lines.push_back(tr("       lost ms           ms  benchmark ms  all steps together",
                       "       损失 ms           ms       基准 ms  所有迭代合计"));
  }
  for (std::size_t row = 0; overall != nullptr && row < overall->rowCount(); ++row) {
    const std::string_view name = overall->at(row, "Index").text();
    if (name.starts_with("\t\t")) continue;
    const double own = overall->at(row, "Comparison Duration(ms)").real();
    const double other = overall->at(row, "Base Duration(ms)").real();
    lines.push_back(
        Text::verbatim(fmt::format("  {:>+12.3f} {:>12.3f} {:>13.3f}  {}{}", own - other, own,
                                   other, name.starts_with('\t') ? "  " : "", trimmed(name))));
  }
  for (const Text& remark : details.remarks) lines.push_back(indented(2, remark));
}

}  // namespace

std::vector<Text> terminalLines(const Document& document) {
  constexpr std::size_t kRowsAmongFindings = 3;
  constexpr std::size_t kRowsAlone = 15;
  Lines lines;
  const Report* report = document.report;
  if (document.changes != nullptr) lines = diagnosis::changeLines(*document.changes);
  if (report != nullptr && !lines.empty()) lines.emplace_back();
  if (report != nullptr) addFindings(lines, *report);
  if (const auto& details = document.comparisons.details) addDetails(lines, *details);
  for (const Comparison& comparison : document.comparisons.made) {
    addComparison(lines, comparison, report != nullptr ? kRowsAmongFindings : kRowsAlone);
  }
  const Lines& notMade = document.comparisons.notMade;
  if (!notMade.empty()) lines.emplace_back();
  lines.insert(lines.end(), notMade.begin(), notMade.end());
  if (report != nullptr) addChecks(lines, *report);
  return lines;
}

}  // namespace rankscope::advisor
