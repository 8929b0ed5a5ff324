// One pipeline over one step: a rank of each stage, through the first suspect if there is one.
#include <algorithm>
#include <limits>

#include "model/disjoint_sets.hpp"
#include "report/cluster/clocks.hpp"
#include "report/cluster/detail.hpp"
#include "report/cluster/views.hpp"

namespace rankscope::report {
namespace {

/// A stretch shorter than the step divided by this is too thin to see.
constexpr Ns kResolution = 3000;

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

Json stageJson(const diagnosis::RankStep& step, Ns origin) {
  const auto spanJson = [&](Interval span) {
    return Json::array_t{briefUs(span.start - origin), briefUs(span.length())};
  };
  const auto visible = [&](const IntervalSet& spans) {
    Json json = Json::array();
    for (const Interval span : spans.intervals()) {
      if (span.length() >= step.span.length() / kResolution) json.push_back(spanJson(span));
    }
    return json;
  };
  const IntervalSet transfers = spansOf(step, true);
  const IntervalSet collectives = spansOf(step, false) - transfers;
  return {{"span", spanJson(step.span)},
          {"transfers", visible(transfers)},
          {"collectives", visible(collectives)},
          {"transferUs", briefUs(transfers.length())},
          {"collectiveUs", briefUs(collectives.length())}};
}

}  // namespace

Json pipelineView(const Sources& sources) {
  const std::vector<const diagnosis::Verdict*> findings = sources.findings();
  const diagnosis::Verdict* first = findings.empty() ? nullptr : findings.front();
  const int focus = first != nullptr && !first->ranks.empty() ? first->ranks.front()
                                                              : sources.cluster.ranks()[0].rank;
  const auto pipeline = pipelineThrough(focus, sources);
  if (pipeline.size() < 2) return {};
  std::vector<int> ranks;
  ranks.reserve(pipeline.size());
  for (const auto& entry : pipeline) ranks.push_back(entry.second);

  const StepId step = sources.stepToShow(first);
  const std::vector<Detail> details = readDetails(sources.cluster, ranks, {.ops = step});
  const auto offsetOf = [&](std::size_t i) {
    return clockOffset(sources.diagnosis.clockOffsets, step, ranks[i]);
  };
  Ns origin = std::numeric_limits<Ns>::max();
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    if (details[i].ops.ops.empty()) continue;
    origin = std::min(origin, details[i].ops.span.start - offsetOf(i));
  }
  Json stages = Json::array();
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    if (details[i].ops.ops.empty()) continue;
    Json& stage = stages.emplace_back(stageJson(details[i].ops, origin + offsetOf(i)));
    stage["stage"] = pipeline[i].first;
    stage["rank"] = ranks[i];
  }
  return stages.empty() ? Json() : Json{{"step", step}, {"stages", std::move(stages)}};
}

}  // namespace rankscope::report
