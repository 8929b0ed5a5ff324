// cluster_time_summary of two runs, side by side.
#include <algorithm>
#include <map>
#include <set>

#include "rankscope/baseline.hpp"
#include "rankscope/registry.hpp"
#include "recipes/time_summary/time_parts.hpp"

namespace rankscope::recipes::time_summary {
namespace {

Columns comparedColumns() {
  Columns columns = keyColumns();
  for (const Column& time : timeColumns()) {
    columns.push_back(time);
    columns.push_back({time.name + "Base", time.type, time.unit, "The same in the baseline"});
    columns.push_back({time.name + "Diff", time.type, time.unit, "This run less the baseline"});
  }
  for (Column& column : columns) column.textHeader.clear();
  return columns;
}

const Schema kComparison = declareTable({
    .name = "ClusterTimeCompareSummary",
    .meaning = "A step of a rank, beside the same step of the baseline or the one in its place",
    .columns = comparedColumns(),
    .textFile = "ClusterTimeCompareSummary/cluster_time_compare_summary.csv",
    .plotted = "stepTimeDiff",
});

using Summary = std::map<std::pair<std::int64_t, StepId>, Times>;

/// Throws `CannotRun`, naming `folder`, if there is none.
Summary summaryOf(const Finding& finding, const std::string& folder) {
  const Table* table = finding.table(kTable);
  if (table == nullptr) throw CannotRun(finding.obstacle.cause, finding.obstacle.remedy, folder);
  Summary summary;
  for (std::size_t row = 0; row < table->rowCount(); ++row) {
    Times& times = summary[{table->at(row, 0).integer(), table->at(row, 1).integer()}];
    for (std::size_t part = 0; part < kPartCount; ++part)
      times[part] = table->at(row, 2 + part).real();
  }
  return summary;
}

using Steps = std::set<StepId>;

Steps stepsOf(const Summary& summary) {
  Steps steps;
  for (const auto& [key, times] : summary) steps.insert(key.second);
  return steps;
}

/// From this run's steps to the baseline's: by number if the runs share any, else by order.
std::map<StepId, StepId> pairSteps(const Steps& own, const Steps& baseline) {
  const bool byNumber =
      std::ranges::any_of(own, [&](StepId step) { return baseline.contains(step); });
  std::map<StepId, StepId> pairs;
  auto other = baseline.begin();
  for (const StepId step : own) {
    if (byNumber) {
      if (baseline.contains(step)) pairs[step] = step;
    } else if (other != baseline.end()) {
      pairs[step] = *other++;
    }
  }
  return pairs;
}

class ClusterTimeCompareSummary final : public Analysis {
 public:
  explicit ClusterTimeCompareSummary(const Settings& settings) : settings_(settings) {
    if (!settings.options.text(kBaselineOption).empty()) return;
    throw UsageError(tr("--bp cannot be empty", "--bp 不能为空"),
                     tr("give --bp the folder that holds the baseline's dumps",
                        "请用 --bp 指定存放基线数据的目录"));
  }

  void reduce(Cluster& cluster) override {
    const Summary current = summaryOf(cluster.finding(kRecipe), settings_.input);
    Summary baseline = summarizeBaseline(cluster);
    alignSteps(current, baseline, cluster);

    Table table(kComparison);
    Times totalDifference{};
    for (const auto& [key, times] : current) {
      const auto base = baseline.find(key);
      if (base == baseline.end()) continue;
      std::vector<Cell> cells{key.first, key.second};
      for (std::size_t part = 0; part < kPartCount; ++part) {
        const double difference = times[part] - base->second[part];
        cells.insert(cells.end(), {times[part], base->second[part], difference});
        totalDifference[part] += difference;
      }
      table.addRow(cells);
    }
    const std::size_t shared = table.rowCount();
    cluster.emit(std::move(table));
    warnOfUnshared(current.size() - shared, baseline.size() - shared, cluster);

    cluster.say(tr("cluster_time_compare_summary: the runs share {} steps of ranks",
                   "cluster_time_compare_summary：两份数据共有 {} 组 rank 和迭代", shared));
    if (shared == 0) return;
    for (double& total : totalDifference) total /= static_cast<double>(shared);
    cluster.say(tr("  against the baseline, {}", "  与基线相比，{}",
                   describe(totalDifference, /*withSigns=*/true)));
  }

 private:
  /// Gives the baseline's steps the numbers of this run's. Those without a partner are dropped
  /// under --step_id, and else get numbers that no step has.
  void alignSteps(const Summary& current, Summary& baseline, Cluster& cluster) const {
    Steps own = stepsOf(current);
    if (settings_.step) {
      for (const RankInfo& rank : cluster.ranks()) own.insert(rank.steps.begin(), rank.steps.end());
    }
    std::map<StepId, StepId> partners;
    for (const auto& [step, other] : pairSteps(own, stepsOf(baseline))) {
      if (!settings_.step || step == settings_.step) partners[other] = step;
    }
    if (settings_.step && partners.empty()) {
      throw Error(tr("in the baseline, the dumps have no step {}, nor one in its place",
                     "基线数据中没有迭代 {}，也没有与之对应的迭代", *settings_.step),
                  tr("give another --step_id, or none", "请改用其他 --step_id，或不指定"));
    }
    Summary aligned;
    StepId unused = kNoStep;
    for (const auto& [key, times] : baseline) {
      const auto partner = partners.find(key.second);
      if (partner != partners.end()) {
        aligned[{key.first, partner->second}] = times;
      } else if (!settings_.step) {
        aligned[{key.first, --unused}] = times;
      }
    }
    baseline = std::move(aligned);
    if (partners.empty() || partners.begin()->first == partners.begin()->second) return;
    cluster.notify({.severity = Severity::Note,
                    .cause = tr("the runs' steps have other numbers and are paired by order, from "
                                "step {} with the baseline's {}",
                                "两次运行的迭代编号不同，已按顺序配对：迭代 {} 对应基线的迭代 {}",
                                partners.begin()->second, partners.begin()->first)});
  }

  Summary summarizeBaseline(Cluster& cluster) const {
    Settings baseline = settings_;
    baseline.step.reset();
    baseline.moreInputs.clear();
    baseline.capture.clear();
    baseline.input = settings_.options.text(kBaselineOption);
    baseline.optionNames.input = "--bp";
    Finding finding;
    try {
      finding = cluster.analyseOther(baseline, kRecipe);
    } catch (const UsageError&) {
      throw;
    } catch (const ResourceError&) {
      throw;
    } catch (const Error& failure) {
      finding.obstacle = toNotice(failure, Severity::Warning);
    }
    finding.obstacle.cause = tr("in the baseline, {}", "基线：{}", finding.obstacle.cause);
    return summaryOf(finding, baseline.input);
  }

  static void warnOfUnshared(std::size_t own, std::size_t ofBaseline, Cluster& cluster) {
    if (own + ofBaseline == 0) return;
    cluster.notify(
        {.cause = tr("cluster_time_compare_summary leaves out {} rows of this run and {} "
                     "of the baseline, whose rank and step the other lacks",
                     "cluster_time_compare_summary 忽略了本次的 {} 行和基线的 {} "
                     "行：对方没有相同的 rank 和迭代",
                     own, ofBaseline),
         .remedy = tr("profile the same ranks and as many steps in both runs",
                      "请在两次运行中采集相同的 rank 和相同数量的迭代")});
  }

  Settings settings_;
};

const Registration<ClusterTimeCompareSummary> registration({
    .name = "cluster_time_compare_summary",
    .category = "Breakdown",
    .summary = "cluster_time_summary against that of a baseline run",
    .options = {{.name = kBaselineOption,
                 .help = "The folder of the baseline's dumps",
                 .required = true,
                 .shortNames = kBaselineSpellings}},
    .tables = {kComparison},
    .after = {kRecipe},
    .readsTables = {kTable},
});

}  // namespace
}  // namespace rankscope::recipes::time_summary
