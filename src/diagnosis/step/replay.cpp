#include "diagnosis/step/replay.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "diagnosis/step/durations.hpp"
#include "diagnosis/step/playhead.hpp"

namespace rankscope::diagnosis {
namespace {

constexpr double kNever = std::numeric_limits<double>::lowest();

/// Over the usual; more than the links of one job differ.
constexpr double kLongTransfer = 8;
/// Of the step: ranks of one stage that start further apart did not start together.
constexpr double kWidestStart = 0.05;

/// Times are nanoseconds after the first track's start, which doubles hold exactly.
class Replayer {
 public:
  /// `repaired` shows the transfers that are known to be slow in themselves.
  Replayer(const Graph& graph, const Norms& norms, const Durations& repaired)
      : graph_(graph),
        origin_(graph.tracks.front().span.start),
        transfers_(graph.ops.size()),
        starts_(graph.ops.size()),
        ready_(graph.meetings.size()) {
    for (const Track& track : graph.tracks) {
      const std::span<const OpNorm> usual = norms.of(track);
      for (Index position = 0; position < track.opCount; ++position) {
        const Op& op = graph.opsOf(track)[position];
        double& transfer = transfers_[track.firstOp + position] =
            static_cast<double>(op.end - graph.readyOf(op));
        // The wait for a rank without a dump, or for a partner that was not matched, looks like
        // transfer time, which no edit would shorten.
        const std::int32_t size = op.waitsOn == kNone ? 1 : graph.meetings[op.waitsOn].size;
        const bool isExplained = op.waitsOn != kNone && repaired.savedOnTransfer(op.waitsOn) != 0;
        if (usual.empty() || isExplained) continue;
        const bool isLongTransfer =
            isPointToPoint(op.kind) && transfer > kLongTransfer * usual[position].transfer;
        if (size < usual[position].size || isLongTransfer)
          transfer = std::min(transfer, usual[position].transfer);
      }
    }
  }

  /// Leaves `saving` at 0.
  Replayed run(const Durations& durations) {
    durations_ = &durations;
    waits_ = {};
    std::ranges::fill(ready_, kNever);
    heads_.clear();
    for (const Track& track : graph_.tracks) heads_.emplace_back(track.timeline, origin_);
    for (const Index index : graph_.order) {
      const Op& op = graph_.ops[index];
      playUpTo(op.track, index - graph_.tracks[op.track].firstOp);
      const double issued = heads_[op.track].device;
      starts_[index] = op.lag + (op.queued == kNone ? issued : std::max(issued, endOf(op.queued)));
      for (const Index meeting : graph_.fedBy(index))
        ready_[meeting] = std::max(ready_[meeting], starts_[index]);
    }
    for (Index track = 0; track < std::ssize(heads_); ++track)
      playUpTo(track, graph_.tracks[track].opCount);
    const auto ranks = static_cast<double>(heads_.size());
    return {0, waits_.waiting / ranks, waits_.waitingForStages / ranks};
  }

  /// When each island ended in the last run.
  std::map<Index, double> ends() const {
    std::map<Index, double> ends;
    for (std::size_t i = 0; i < heads_.size(); ++i) {
      const Track& track = graph_.tracks[i];
      // Ranks without ops are known only to keep pace with each other.
      const bool hasOps = track.opCount > 0;
      double& last = ends.try_emplace(hasOps ? track.island : kNone, kNever).first->second;
      const auto start = static_cast<double>(track.timeline.window.start - origin_);
      last = std::max(last, heads_[i].device - (hasOps ? 0 : start));
    }
    return ends;
  }

  /// Puts the times of the last run in place of those recorded.
  void rewrite(Graph& graph) const {
    const auto absolute = [&](double time) {
      return origin_ + static_cast<Ns>(std::llround(time));
    };
    for (Meeting& meeting : graph.meetings) meeting.ready = std::numeric_limits<Ns>::min();
    for (Index index = 0; index < std::ssize(graph.ops); ++index) {
      Op& op = graph.ops[index];
      op.start = absolute(starts_[index]);
      op.end = absolute(endOf(index));
      for (const Index fed : graph.fedBy(index)) {
        Meeting& meeting = graph.meetings[fed];
        if (op.start > meeting.ready)
          std::tie(meeting.ready, meeting.latest) = std::pair(op.start, index);
      }
    }
    for (std::size_t i = 0; i < heads_.size(); ++i)
      graph.tracks[i].span = {graph.tracks[i].timeline.window.start, absolute(heads_[i].device)};
  }

 private:
  double endOf(Index index) const {
    const Index meeting = graph_.ops[index].waitsOn;
    const double transfer = transfers_[index];
    if (meeting == kNone) return starts_[index] + transfer;
    return std::max(starts_[index], ready_[meeting]) +
           std::max(transfer - durations_->savedOnTransfer(meeting), std::min(transfer, 0.0));
  }

  void await(Index index, Playhead& head) {
    if (const Index meeting = graph_.ops[index].waitsOn; meeting != kNone) {
      const double wait = std::max(0.0, ready_[meeting] - std::max(head.device, starts_[index]));
      waits_.waiting += wait;
      if (graph_.channels[graph_.meetings[meeting].channel].spansStages)
        waits_.waitingForStages += wait;
    }
    head.device = std::max(head.device, endOf(index));
  }

  /// Up to the issue of the op at `position`.
  void playUpTo(Index track, Index position) {
    Playhead& head = heads_[track];
    Scales scales = durations_->scalesOf(track);
    // The next collective does a barrier's work.
    scales.pause(IdleCause::Barrier) = 0;
    const double workScale = durations_->workScale(track, position);
    while (!head.isDone()) {
      const Stretch& stretch = head.stretch();
      if (stretch.awaits != kNone) await(graph_.tracks[track].firstOp + stretch.awaits, head);
      head.play(scales, workScale);
      if (stretch.issues == position) return;
    }
  }

  const Graph& graph_;
  Ns origin_;
  const Durations* durations_ = nullptr;
  std::vector<double> transfers_;
  std::vector<double> starts_;
  std::vector<double> ready_;
  std::vector<Playhead> heads_;
  Replayed waits_;
};

}  // namespace

std::vector<Replayed> replay(const Graph& graph, const Norms& norms, StepId step,
                             const WhatIf& whatIf) {
  Replayer replayer = [&] {
    Durations repaired(graph, norms);
    for (const Edit& edit : whatIf.edits) {
      const auto own = edit.steps.find(step);
      if (own != edit.steps.end()) repaired.apply({{{step, {{}, own->second.repairs}}}}, step);
    }
    return Replayer(graph, norms, repaired);
  }();
  std::map<std::vector<std::size_t>, Replayed> known{{{}, replayer.run(Durations(graph, norms))}};
  const std::map<Index, double> recorded = replayer.ends();
  std::vector<Replayed> results;
  for (const std::vector<std::size_t>& scenario : whatIf.scenarios) {
    const auto [entry, isNew] = known.try_emplace(scenario);
    if (isNew) {
      Durations durations(graph, norms);
      for (const std::size_t edit : scenario) durations.apply(whatIf.edits[edit], step);
      Replayed& result = entry->second = replayer.run(durations);
      for (const auto& [island, end] : replayer.ends()) {
        const double saving = recorded.at(island) - end;
        if (std::abs(saving) > std::abs(result.saving)) result.saving = saving;
      }
    }
    results.push_back(entry->second);
  }
  return results;
}

bool alignStarts(Graph& graph, const Norms& norms) {
  std::optional<Ns> latest;
  for (const std::vector<const Track*>& cohort : tracksByCohort(graph)) {
    if (cohort.empty()) continue;
    const auto [first, last] =
        std::ranges::minmax(cohort, {}, [](auto* t) { return t->span.start; });
    const auto apart = static_cast<double>(last->span.start - first->span.start);
    if (first->island == last->island && last->opCount > 0 &&
        apart > kWidestStart * static_cast<double>(last->span.length())) {
      latest = std::max(latest.value_or(last->span.start), last->span.start);
    }
  }
  if (!latest) return false;

  const Durations recorded(graph, norms);
  Replayer replayer(graph, norms, recorded);
  for (Track& track : graph.tracks) {
    track.startDelay = track.opCount > 0 ? std::max<Ns>(0, *latest - track.span.start) : 0;
    track.timeline.window.start += track.startDelay;
  }
  replayer.run(recorded);
  replayer.rewrite(graph);
  return true;
}

}  // namespace rankscope::diagnosis
