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
/// Each takes up to 16 bytes a meeting and 4 an op.
constexpr std::size_t kMostLanes = 12;

/// Each shard has found the latest of its own ops at the shared meetings.
void agreeOnLatest(Graph& graph) {
  struct Arrival {
    Ns time;
    int rank;
  };
  const std::span<Meeting> shared = std::span(graph.meetings).first(graph.sharedMeetings);
  std::vector<Arrival> own;
  own.reserve(shared.size());
  for (const Meeting& meeting : shared) {
    own.push_back({meeting.ready, meeting.latest == kNone
                                      ? -1
                                      : graph.tracks[graph.ops[meeting.latest].track].rank});
  }
  const std::vector<Arrival> latest = graph.shards.foldRows(own, [](Arrival a, Arrival b) {
    return std::pair(a.time, -a.rank) < std::pair(b.time, -b.rank) ? b : a;
  });
  for (std::size_t i = 0; i < shared.size(); ++i) {
    shared[i].ready = latest[i].time;
    if (latest[i].rank != own[i].rank) shared[i].latest = kNone;
  }
}

/// How a run ended, in one shard or in all.
struct Outcome {
  std::map<Index, double> ends{};  ///< by island
  double waiting = 0;              ///< of all ranks, as is the next
  double waitingForStages = 0;

  void reach(Index island, double end) {
    double& last = ends.try_emplace(island, kNever).first->second;
    last = std::max(last, end);
  }
  void operator+=(const Outcome& more) {
    for (const auto& [island, end] : more.ends) reach(island, end);
    waiting += more.waiting;
    waitingForStages += more.waitingForStages;
  }
  void serialize(auto& archive) { archive(ends, waiting, waitingForStages); }
};

/// Runs the step under several `Durations` side by side, as lanes: fetching the graph and waiting
/// for other shards take far longer than a lane's arithmetic. Times are nanoseconds after the first
/// track's start, which doubles hold exactly.
class Replayer {
 public:
  /// `repaired` shows the transfers that are known to be slow in themselves.
  Replayer(const Graph& graph, const Norms& norms, const Durations& repaired, bool keepsAllStarts)
      : graph_(graph), origin_(graph.census.front().span.start), slots_(std::ssize(graph.tracks)) {
    cues_.reserve(graph.ops.size());
    for (const Track& track : graph.tracks) {
      const std::span<const OpNorm> usual = norms.of(track);
      for (Index position = 0; position < track.opCount; ++position) {
        const Op& op = graph.opsOf(track)[position];
        cues_.push_back({transferOf(op, usual.empty() ? nullptr : &usual[position], repaired),
                         keepsAllStarts ? slots_++ : op.track, op.waitsOn});
      }
      if (!keepsAllStarts) keepStartsNeededLater(track);
    }
  }

  /// By lane.
  std::vector<Outcome> run(std::span<const Durations> lanes) {
    lanes_ = lanes;
    outcomes_.assign(lanes.size(), {});
    starts_.assign(at(slots_), 0);
    ready_.assign(at(static_cast<Index>(graph_.meetings.size())), kNever);
    players_.clear();
    for (Index track = 0; track < std::ssize(graph_.tracks); ++track) {
      for (const Durations& lane : lanes) {
        players_.push_back({{graph_.tracks[track].timeline, origin_}, lane.scalesOf(track)});
        // The next collective does a barrier's work.
        players_.back().scales.pause(IdleCause::Barrier) = 0;
      }
    }
    std::size_t place = 0;
    for (const Lap& lap : graph_.laps) {
      for (; place < lap.end; ++place) {
        graph_.prefetch(place + kLookAhead, graph_.ops, graph_.feedStarts, cues_);
        start(graph_.order[place]);
      }
      std::vector<Index> completed;
      for (const Index meeting : lap.completes) {
        for (std::size_t lane = 0; lane < lanes.size(); ++lane)
          completed.push_back(static_cast<Index>(at(meeting) + lane));
      }
      graph_.shards.foldAt(completed, ready_, std::ranges::max);
    }
    for (Index track = 0; track < std::ssize(graph_.tracks); ++track) finish(track);
    return std::move(outcomes_);
  }

  /// Puts the times of the last run's first lane in place of those recorded. Needs all starts.
  void rewrite(Graph& graph) const {
    const auto absolute = [&](double time) {
      return origin_ + static_cast<Ns>(std::llround(time));
    };
    for (Meeting& meeting : graph.meetings)
      std::tie(meeting.ready, meeting.latest) = std::pair(std::numeric_limits<Ns>::min(), kNone);
    for (Index index = 0; index < std::ssize(graph.ops); ++index) {
      Op& op = graph.ops[index];
      op.start = absolute(starts_[at(cues_[index].slot)]);
      op.end = absolute(endOf(cues_[index], 0));
      for (const Index fed : graph.fedBy(index)) {
        Meeting& meeting = graph.meetings[fed];
        if (op.start > meeting.ready)
          std::tie(meeting.ready, meeting.latest) = std::pair(op.start, index);
      }
    }
    agreeOnLatest(graph);
    for (Index index = 0; index < std::ssize(graph.tracks); ++index) {
      Track& track = graph.tracks[index];
      track.span = {track.timeline.window.start, absolute(players_[at(index)].head.device)};
    }
  }

 private:
  /// What an op's end follows from.
  struct Cue {
    double transfer;
    Index
        slot;  ///< of its start: its track's, unless it is needed after the track's next op starts
    Index waitsOn;
  };

  struct Player {
    Playhead head;
    Scales scales;
  };

  /// Where the lanes of a track, a slot or a meeting begin.
  std::size_t at(Index row) const { return row * lanes_.size(); }

  double transferOf(const Op& op, const OpNorm* usual, const Durations& repaired) const {
    const auto transfer = static_cast<double>(op.end - graph_.readyOf(op));
    const bool isExplained = op.waitsOn != kNone && repaired.savedOnTransfer(op.waitsOn) != 0;
    if (usual == nullptr || isExplained) return transfer;
    // The wait for a rank without a dump, or for a partner that was not matched, looks like
    // transfer time, which no edit would shorten.
    const std::int32_t size = op.waitsOn == kNone ? 1 : graph_.meetings[op.waitsOn].size;
    const bool isLong = isPointToPoint(op.kind) && transfer > kLongTransfer * usual->transfer;
    return size < usual->size || isLong ? std::min(transfer, usual->transfer) : transfer;
  }

  void keepStartsNeededLater(const Track& track) {
    Index latest = kNone;
    const auto need = [&](Index op) {
      if (op != latest && cues_[op].slot < std::ssize(graph_.tracks)) cues_[op].slot = slots_++;
    };
    for (const Stretch& stretch : track.timeline.stretches) {
      if (stretch.awaits != kNone) need(track.firstOp + stretch.awaits);
      if (stretch.issues == kNone) continue;
      const Index issued = track.firstOp + stretch.issues;
      if (graph_.ops[issued].queued != kNone) need(graph_.ops[issued].queued);
      latest = issued;
    }
  }

  double endOf(const Cue& cue, std::size_t lane) const {
    const double started = starts_[at(cue.slot) + lane];
    if (cue.waitsOn == kNone) return started + cue.transfer;
    return std::max(started, ready_[at(cue.waitsOn) + lane]) +
           std::max(cue.transfer - lanes_[lane].savedOnTransfer(cue.waitsOn),
                    std::min(cue.transfer, 0.0));
  }

  void await(const Cue& cue, std::span<Player> players) {
    const bool spansStages =
        cue.waitsOn != kNone && graph_.channels[graph_.meetings[cue.waitsOn].channel].spansStages;
    for (std::size_t lane = 0; lane < players.size(); ++lane) {
      double& device = players[lane].head.device;
      if (cue.waitsOn != kNone) {
        const double held = std::max(device, starts_[at(cue.slot) + lane]);
        const double wait = std::max(ready_[at(cue.waitsOn) + lane], held) - held;
        outcomes_[lane].waiting += wait;
        if (spansStages) outcomes_[lane].waitingForStages += wait;
      }
      device = std::max(device, endOf(cue, lane));
    }
  }

  /// Up to the issue of the op at `position`.
  void playUpTo(Index track, Index position) {
    const std::span<Player> players(&players_[at(track)], lanes_.size());
    while (!players.front().head.isDone()) {
      const Stretch& stretch = players.front().head.stretch();
      __builtin_prefetch(&stretch + 2);
      if (stretch.awaits != kNone)
        await(cues_[graph_.tracks[track].firstOp + stretch.awaits], players);
      for (std::size_t lane = 0; lane < players.size(); ++lane)
        players[lane].head.play(players[lane].scales, lanes_[lane].workScale(track, position));
      if (stretch.issues == position) return;
    }
  }

  void start(Index index) {
    const Op& op = graph_.ops[index];
    playUpTo(op.track, index - graph_.tracks[op.track].firstOp);
    const std::span<double> starts(&starts_[at(cues_[index].slot)], lanes_.size());
    for (std::size_t lane = 0; lane < starts.size(); ++lane) {
      const double issued = players_[at(op.track) + lane].head.device;
      starts[lane] =
          op.lag + (op.queued == kNone ? issued : std::max(issued, endOf(cues_[op.queued], lane)));
    }
    for (const Index meeting : graph_.fedBy(index)) {
      double* ready = &ready_[at(meeting)];
      std::transform(starts.begin(), starts.end(), ready, ready, std::ranges::max);
    }
  }

  void finish(Index index) {
    const Track& track = graph_.tracks[index];
    playUpTo(index, track.opCount);
    // Ranks without ops are known only to keep pace with each other.
    const bool hasOps = track.opCount > 0;
    const auto began = static_cast<double>(track.timeline.window.start - origin_);
    for (std::size_t lane = 0; lane < lanes_.size(); ++lane) {
      outcomes_[lane].reach(hasOps ? track.island : kNone,
                            players_[at(index) + lane].head.device - (hasOps ? 0 : began));
    }
  }

  const Graph& graph_;
  Ns origin_;
  Index slots_;
  std::vector<Cue> cues_;  ///< by op
  std::span<const Durations> lanes_;
  std::vector<double> starts_;   ///< by slot
  std::vector<double> ready_;    ///< by meeting
  std::vector<Player> players_;  ///< by track
  std::vector<Outcome> outcomes_;
};

/// By island, when it began, if the islands are copies of one stage that a barrier on the hosts
/// keeps in step. Else empty.
std::map<Index, double> startsInLockstep(const Graph& graph) {
  const TrackOutline& first = graph.census.front();
  std::map<Index, double> starts;
  for (const TrackOutline& track : graph.census) {
    if (track.opCount == 0 || track.cohort != first.cohort) return {};
    const auto start = static_cast<double>(track.span.start - first.span.start);
    double& earliest = starts.try_emplace(track.island, start).first->second;
    earliest = std::min(earliest, start);
  }
  if (starts.size() < 2) return {};
  const bool hasBarrier = graph.shards.any(
      std::ranges::any_of(graph.tracks, [](const Track& track) { return track.hiddenWait > 0; }));
  return hasBarrier ? starts : std::map<Index, double>();
}

/// Islands in lockstep take as long as the slowest; others each save their own time.
double savingOf(const Outcome& changed, const Outcome& recorded,
                const std::map<Index, double>& lockstepStarts) {
  const auto slowestOf = [&](const Outcome& outcome) {
    double slowest = 0;
    for (const auto& [island, start] : lockstepStarts)
      slowest = std::max(slowest, outcome.ends.at(island) - start);
    return slowest;
  };
  if (!lockstepStarts.empty()) return slowestOf(recorded) - slowestOf(changed);
  double most = 0;
  for (const auto& [island, end] : changed.ends) {
    const double saving = recorded.ends.at(island) - end;
    if (std::abs(saving) > std::abs(most)) most = saving;
  }
  return most;
}

}  // namespace

std::vector<Replayed> replay(const Graph& graph, const Norms& norms, StepId step,
                             const WhatIf& whatIf) {
  Replayer replayer = [&] {
    Durations repaired(graph, norms);
    for (const Edit& edit : whatIf.edits) {
      const auto own = edit.steps.find(step);
      if (own != edit.steps.end()) repaired.apply({{{step, {{}, own->second.repairs}}}}, step);
    }
    return Replayer(graph, norms, repaired, /*keepsAllStarts=*/false);
  }();
  // The first run is of the step as recorded.
  std::map<std::vector<std::size_t>, std::size_t> runs{{{}, 0}};
  std::vector<std::span<const std::size_t>> distinct(1);
  for (const std::vector<std::size_t>& scenario : whatIf.scenarios) {
    if (runs.try_emplace(scenario, distinct.size()).second) distinct.emplace_back(scenario);
  }
  std::vector<Outcome> outcomes;
  while (outcomes.size() < distinct.size()) {
    std::vector<Durations> lanes(std::min(kMostLanes, distinct.size() - outcomes.size()),
                                 Durations(graph, norms));
    for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
      for (const std::size_t edit : distinct[outcomes.size() + lane])
        lanes[lane].apply(whatIf.edits[edit], step);
    }
    std::ranges::move(replayer.run(lanes), std::back_inserter(outcomes));
  }
  outcomes = graph.shards.fold(std::move(outcomes), [](auto& total, const auto& more) {
    for (std::size_t run = 0; run < total.size(); ++run) total[run] += more[run];
  });

  const std::map<Index, double> lockstepStarts = startsInLockstep(graph);
  std::vector<Replayed> results;
  const auto ranks = static_cast<double>(graph.census.size());
  for (const std::vector<std::size_t>& scenario : whatIf.scenarios) {
    const Outcome& outcome = outcomes[runs.at(scenario)];
    results.push_back({savingOf(outcome, outcomes.front(), lockstepStarts), outcome.waiting / ranks,
                       outcome.waitingForStages / ranks});
  }
  return results;
}

bool alignStarts(Graph& graph, const Norms& norms) {
  std::map<int, std::vector<const TrackOutline*>> cohorts;
  for (const TrackOutline& track : graph.census) cohorts[track.cohort].push_back(&track);
  std::optional<Ns> latest;
  for (const auto& entry : cohorts) {
    const auto [first, last] =
        std::ranges::minmax(entry.second, {}, [](auto* t) { return t->span.start; });
    const auto apart = static_cast<double>(last->span.start - first->span.start);
    if (first->island == last->island && last->opCount > 0 &&
        apart > kWidestStart * static_cast<double>(last->span.length())) {
      latest = std::max(latest.value_or(last->span.start), last->span.start);
    }
  }
  if (!latest) return false;

  const Durations recorded(graph, norms);
  Replayer replayer(graph, norms, recorded, /*keepsAllStarts=*/true);
  for (Track& track : graph.tracks) {
    track.startDelay = track.opCount > 0 ? std::max<Ns>(0, *latest - track.span.start) : 0;
    track.timeline.window.start += track.startDelay;
  }
  replayer.run({&recorded, 1});
  replayer.rewrite(graph);
  return true;
}

}  // namespace rankscope::diagnosis
