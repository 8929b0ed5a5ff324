// Where each rank sits in the job, and where its step time goes.
#include <algorithm>
#include <array>
#include <set>

#include "report/cluster/views.hpp"

namespace rankscope::report {
namespace {

constexpr std::array kMetrics{"computing", "overlapped", "exposed", "idle", "suffered", "caused"};
/// In the order of `kMetrics`, in microseconds.
using Times = std::array<double, kMetrics.size()>;
using TimesByStep = std::map<StepId, Times>;

/// Rank-steps that the page has room for, at about 45 bytes each.
std::size_t roomFor(std::size_t ranks) {
  return 52'000 + 8 * ranks;
}

/// By rank, as in `Cluster::ranks`. As in the verdict, a step lasts until the next begins, and the
/// time between them is idle.
std::vector<TimesByStep> timesOf(const Sources& sources) {
  const Cluster& cluster = sources.cluster;
  std::vector<TimesByStep> times(cluster.ranks().size());
  const auto ofRank = [&](int rank) -> TimesByStep& {
    return times[cluster.rankInfo(rank) - cluster.ranks().data()];
  };
  for (const auto& [step, report] : sources.diagnosis.steps) {
    for (const diagnosis::RankMeasure& own : report.ranks) {
      Times& row = ofRank(own.rank)[step];
      row = {
          own.computing, own.overlapped,      std::max(0.0, own.period - own.computing - own.idle),
          own.idle,      own.waitingSuffered, own.waitingCaused};
      for (double& time : row) time /= 1e3;
    }
  }
  return times;
}

std::optional<Times> meanOf(const TimesByStep& steps) {
  if (steps.empty()) return std::nullopt;
  Times mean{};
  for (const auto& entry : steps) {
    for (std::size_t i = 0; i < mean.size(); ++i) mean[i] += entry.second[i] / steps.size();
  }
  return mean;
}

/// A column for each metric. Without `step`, of the means over all steps.
Json columnsOf(const std::vector<TimesByStep>& times, std::optional<StepId> step) {
  std::array<Json::array_t, kMetrics.size()> columns;
  for (const TimesByStep& steps : times) {
    std::optional<Times> own;
    if (!step) own = meanOf(steps);
    if (step && steps.contains(*step)) own = steps.at(*step);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      columns[i].push_back(own ? brief((*own)[i]) : Json());
    }
  }
  Json json{{"step", orNull(step)}};
  for (std::size_t i = 0; i < columns.size(); ++i) json[kMetrics[i]] = std::move(columns[i]);
  return json;
}

/// All if there is room; else first those of the findings that struck the fewest, then the last.
std::set<StepId> stepsToKeep(const Sources& sources, std::size_t room) {
  std::vector<const diagnosis::Verdict*> findings = sources.findings();
  std::ranges::stable_sort(findings, {}, [](const auto* each) { return each->steps.size(); });
  std::set<StepId> kept;
  const auto keep = [&](const std::vector<StepId>& steps) {
    for (auto step = steps.rbegin(); step != steps.rend() && kept.size() < room; ++step) {
      kept.insert(*step);
    }
  };
  for (const diagnosis::Verdict* finding : findings) keep(finding->steps);
  keep(sources.steps());
  return kept;
}

}  // namespace

Json ranksView(const Sources& sources) {
  const auto column = [&](const auto& valueOf) {
    Json values = Json::array();
    for (const auto& [rank, placement] : sources.topology.placements) {
      values.push_back(valueOf(rank, placement));
    }
    return values;
  };
  Json json{{"ids", column([](int rank, const Placement&) { return rank; })}};
  json["host"] = column([](int, const Placement& place) { return place.host; });
  json["stage"] = column([](int, const Placement& place) { return place.stage; });
  for (const auto& entry : {std::pair("dp", &ParallelIndex::data),
                            {"pp", &ParallelIndex::pipeline},
                            {"tp", &ParallelIndex::tensor},
                            {"cp", &ParallelIndex::context},
                            {"ep", &ParallelIndex::expert}}) {
    json[entry.first] =
        column([&](int, const Placement& place) { return orNull(place.index.*entry.second); });
  }
  Json& names = json["hostNames"] = Json::array();
  for (const Host& host : sources.topology.hosts) names.push_back(host.name);
  return json;
}

Json timesView(Sources& sources) {
  const std::vector<TimesByStep> times = timesOf(sources);
  Json json = Json::array();
  if (std::ranges::all_of(times, &TimesByStep::empty)) return json;
  json.push_back(columnsOf(times, std::nullopt));
  const std::size_t stepCount = sources.steps().size();
  if (stepCount == 1) return json;

  const std::set<StepId> kept = stepsToKeep(sources, roomFor(times.size()) / times.size());
  for (const StepId step : kept) json.push_back(columnsOf(times, step));
  if (kept.size() < stepCount) {
    sources.leftOut.push_back(
        tr("{} of the {} steps can be picked; the means cover all. Give --step_id for another.",
           "共 {1} 个迭代，其中 {0} 个可单独查看；平均值包含全部迭代。其他迭代请使用 --step_id。",
           kept.size(), stepCount));
  }
  return json;
}

}  // namespace rankscope::report
