// One pipeline over one step: a rank of each stage, through the first suspect if there is one.
#include <algorithm>
#include <array>
#include <limits>

#include "model/disjoint_sets.hpp"
#include "report/cluster/detail.hpp"
#include "report/cluster/views.hpp"

namespace rankscope::report {
namespace {

/// A stretch shorter than the step divided by this is too thin to see.
constexpr Ns kResolution = 3000;
/// Less of a step than this would hardly show, and is not worth reading the rank's kernels for.
constexpr double kVisibleIdleShare = 0.05;

/// Ranks that send to each other, directly or through others.
DisjointSets joinedByTransfers(const Topology& topology) {
  DisjointSets joined;
  for (const Group& group : topology.groups) {
    if (group.isPointToPoint) joined.join(group.members);
  }
  return joined;
}

/// Stage and rank. Of each stage's ranks that were read, one that is joined to `focus` if there is
/// one, and among those the nearest to its place.
std::vector<std::pair<std::size_t, int>> pipelineThrough(int focus, const Sources& sources) {
  const std::vector<std::vector<int>>& stages = sources.topology.stages;
  std::ptrdiff_t place = 0;
  for (const std::vector<int>& ranks : stages) {
    const auto found = std::ranges::find(ranks, focus);
    if (found != ranks.end()) place = found - ranks.begin();
  }
  DisjointSets joined = joinedByTransfers(sources.topology);
  std::vector<std::pair<std::size_t, int>> pipeline;
  for (std::size_t stage = 0; stage < stages.size(); ++stage) {
    const std::vector<int>& ranks = stages[stage];
    const auto best = std::ranges::min_element(ranks, {}, [&](const int& rank) {
      return std::tuple(sources.cluster.rankInfo(rank) == nullptr,
                        joined.find(rank) != joined.find(focus),
                        std::abs(&rank - ranks.data() - place));
    });
    if (best != ranks.end() && sources.cluster.rankInfo(*best) != nullptr) {
      pipeline.emplace_back(stage, *best);
    }
  }
  return pipeline;
}

IntervalSet spansOf(const diagnosis::RankStep& step, bool pointToPoint) {
  std::vector<Interval> spans;
  for (const diagnosis::StepOp& op : step.ops) {
    if (isPointToPoint(op.kind) == pointToPoint) spans.push_back(op.span);
  }
  return IntervalSet(std::move(spans));
}

/// With the idle stretches of those that are often idle.
std::vector<Detail> readStages(const std::vector<int>& ranks, StepId step, const Sources& sources) {
  const auto showsIdle = [&](int rank) {
    const diagnosis::RankMeasure& measure = *sources.diagnosis.steps.at(step).of(rank);
    const bool isBlamed = std::ranges::any_of(sources.diagnosis.verdicts, [&](const auto& fault) {
      return fault.isOfHost() && shownRankOf(fault) == rank;
    });
    return measure.idle >= kVisibleIdleShare * measure.period &&
           sources.affordsEvents(rank, isBlamed);
  };
  std::vector<Detail> details(ranks.size());
  for (const bool idle : {false, true}) {
    std::vector<int> some = ranks;
    std::erase_if(some, [&](int rank) { return showsIdle(rank) != idle; });
    if (some.empty()) continue;
    std::vector<Detail> read =
        readDetails(sources.cluster, sources.detail, some, {.ops = step, .idle = idle});
    for (std::size_t i = 0; i < some.size(); ++i) {
      details[std::ranges::find(ranks, some[i]) - ranks.begin()] = std::move(read[i]);
    }
  }
  return details;
}

Json stageJson(const Detail& detail, const diagnosis::RankMeasure& measure, Ns origin) {
  const auto spanJson = [&](Interval span) {
    return Json::array_t{briefUs(span.start - measure.clockOffset - origin),
                         briefUs(span.length())};
  };
  const auto visible = [&](const IntervalSet& spans) {
    Json json = Json::array();
    for (const Interval span : spans.intervals()) {
      if (span.length() >= measure.span.length() / kResolution) json.push_back(spanJson(span));
    }
    return json;
  };
  const IntervalSet transfers = spansOf(detail.ops, true);
  const IntervalSet collectives = spansOf(detail.ops, false) - transfers;
  return {{"span", spanJson(measure.span)},
          {"idleShare", brief(measure.idle / measure.period)},
          {"hidesIdle", !detail.idle && measure.idle >= kVisibleIdleShare * measure.period},
          {"idle", visible(IntervalSet(detail.idle.value_or(std::vector<Interval>())))},
          {"transfers", visible(transfers)},
          {"collectives", visible(collectives)}};
}

/// A row for each stage. They are what the diagnosis's bubble is the mean of.
Json meansOfStages(const Sources& sources) {
  struct Sums {
    std::array<double, 4> times{};
    double count = 0;
  };
  std::map<int, Sums> byStage;
  for (const auto& entry : sources.diagnosis.steps) {
    for (const diagnosis::RankMeasure& own : entry.second.ranks) {
      auto& [times, count] = byStage[sources.topology.placements.at(own.rank).stage];
      times[0] += own.computing;
      times[1] += own.idle;
      times[2] += std::max(0.0, own.period - own.computing - own.idle - own.waitingForStages);
      times[3] += own.waitingForStages;
      ++count;
    }
  }
  Json rows = Json::array();
  for (const auto& [stage, sums] : byStage) {
    if (stage < 0) continue;
    Json& row = rows.emplace_back(Json::array({stage}));
    for (const double time : sums.times) row.push_back(brief(time / sums.count / 1e3));
  }
  return rows;
}

}  // namespace

Json pipelineView(const Sources& sources) {
  const std::vector<const diagnosis::Verdict*> findings = sources.findings();
  const diagnosis::Verdict* first = findings.empty() ? nullptr : findings.front();
  const int focus = first != nullptr ? shownRankOf(*first) : sources.cluster.ranks()[0].rank;
  const StepId step = sources.stepToShow(first);
  const auto report = sources.diagnosis.steps.find(step);
  if (report == sources.diagnosis.steps.end()) return {};
  auto pipeline = pipelineThrough(focus, sources);
  std::erase_if(pipeline,
                [&](const auto& entry) { return report->second.of(entry.second) == nullptr; });
  if (pipeline.size() < 2) return {};

  std::vector<int> ranks;
  Ns origin = std::numeric_limits<Ns>::max();
  for (const auto& [stage, rank] : pipeline) {
    ranks.push_back(rank);
    const diagnosis::RankMeasure& measure = *report->second.of(rank);
    if (measure.opCount > 0) origin = std::min(origin, measure.span.start - measure.clockOffset);
  }
  const std::vector<Detail> details = readStages(ranks, step, sources);
  Json stages = Json::array();
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    if (details[i].ops.ops.empty()) continue;
    Json& stage = stages.emplace_back(stageJson(details[i], *report->second.of(ranks[i]), origin));
    stage["stage"] = pipeline[i].first;
    stage["rank"] = ranks[i];
  }
  if (stages.empty()) return {};
  return {{"step", step}, {"means", meansOfStages(sources)}, {"stages", std::move(stages)}};
}

}  // namespace rankscope::report
