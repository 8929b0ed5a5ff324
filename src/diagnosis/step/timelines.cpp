#include "diagnosis/step/timelines.hpp"

#include <algorithm>
#include <cmath>

#include "diagnosis/step/barriers.hpp"
#include "diagnosis/step/order.hpp"
#include "diagnosis/step/playhead.hpp"

namespace rankscope::diagnosis {
namespace {

void shift(Timeline& timeline, Ns by) {
  timeline.window = {timeline.window.start + by, timeline.window.end + by};
  for (Stall& stall : timeline.stalls) stall.span = {stall.span.start + by, stall.span.end + by};
}

double shortestStall(const Track& track) {
  return kShortestStall * static_cast<double>(track.span.length());
}

/// All of the rank's own time counts as work, until `placeIdle`.
Timeline guessed(const Graph& graph, const Track& track) {
  Activity activity{track.span, track.span.start};
  activity.ops.reserve(track.opCount);
  for (const Op& op : graph.opsOf(track))
    activity.ops.push_back({{op.start, op.end}, {}, queueOf(op.group + 1, op.kind)});
  guessWork(track.computing + track.idle, activity);
  return timelineOf(activity);
}

/// A track with a timeline of its own, for those that have none.
struct Lender {
  Track track;
  Rows<Op> ops;

  bool canLendTo(std::span<const Op> others) const {
    return std::ranges::equal(ops, others, {}, &Op::kind, &Op::kind);
  }
  void serialize(auto& archive) { archive(track, ops); }
};
using Lenders = std::map<int, Lender>;

/// Without launches, a stall just before an op may be a barrier, in which the borrower waits too.
void keepStallsBeforeOps(std::span<const Op> own, std::span<const Op> lenders, Timeline& timeline) {
  std::erase_if(timeline.stalls, [&](const Stall& stall) {
    return timeline.hasLaunches || timeline.stretches[stall.stretch].issues == kNone;
  });
  for (Stall& stall : timeline.stalls) {
    const Index op = timeline.stretches[stall.stretch].issues;
    const Ns later = own[op].start - lenders[op].start;
    stall.span = {stall.span.start + later, stall.span.end + later};
  }
}

Timeline borrowed(const Graph& graph, const Track& track, const Lender& from) {
  const Track& lender = from.track;
  Timeline timeline = lender.timeline;
  keepStallsBeforeOps(graph.opsOf(track), from.ops, timeline);
  timeline.window = {track.span.start + lender.timeline.window.start - lender.span.start,
                     track.span.end + lender.timeline.window.end - lender.span.end};
  const auto scale = static_cast<float>(track.computing / std::max(lender.computing, 1.0));
  for (Stretch& stretch : timeline.stretches) {
    stretch.work *= scale;
    stretch.afterLaunch *= stretch.afterLaunch > 0 ? scale : 1;
  }
  return timeline;
}

/// An op is queued behind the last of its group that had ended, or else of its group and kind.
void findQueues(std::span<Op> ops, Index first) {
  std::map<std::pair<Index, OpKind>, Index> last;
  for (Index position = 0; position < std::ssize(ops); ++position) {
    Op& op = ops[position];
    op.queued = kNone;
    for (const OpKind kind : {op.kind, OpKind::Other}) {
      const Index before =
          std::exchange(last.try_emplace({op.group, kind}, kNone).first->second, position);
      if (before != kNone && before != position && ops[before].end <= op.start)
        op.queued = first + before;
    }
  }
}

/// Plays a track's timeline against the recorded ends of its ops.
class Fitter {
 public:
  Fitter(Graph& graph, Track& track, bool isBorrowed)
      : graph_(graph),
        track_(track),
        ops_(std::span(graph.ops).subspan(track.firstOp, track.opCount)),
        isBorrowed_(isBorrowed),
        head_(track.timeline, track.span.start) {}

  void run() {
    if (track_.timeline.overlaps) findQueues(ops_, track_.firstOp);
    for (Op& op : ops_) op.heldFrom = op.end;
    double gap = 0;
    while (!head_.isDone()) {
      const Stretch& stretch = head_.stretch();
      if (stretch.awaits != kNone) await(ops_[stretch.awaits]);
      const double before = head_.device;
      isHostBound_ = head_.play({}, 1) || isHostBound_;
      if (stretch.issues != kNone) issue(ops_[stretch.issues]);
      gap += head_.device - before;
      if (stretch.issues != kNone)
        ops_[stretch.issues].gap = static_cast<float>(std::exchange(gap, 0));
    }
    track_.timeline.stalls.insert(track_.timeline.stalls.end(), stalls_.begin(), stalls_.end());
  }

 private:
  double relative(Ns time) const { return static_cast<double>(time - track_.span.start); }

  void await(Op& op) {
    // Stretches are rounded to floats.
    constexpr double kRounding = 1e-6;
    const bool atOnce = head_.device <= relative(op.start) * (1 + kRounding);
    op.heldFrom =
        atOnce ? op.start : std::min<Ns>(op.end, track_.span.start + std::llround(head_.device));
    head_.device = std::max(head_.device, relative(op.end));
  }

  void issue(Op& op) {
    if (!track_.timeline.overlaps) op.queued = kNone;
    const double free = op.queued == kNone ? 0 : relative(graph_.ops[op.queued].end);
    if (isBorrowed_) correct(op, relative(op.start) - head_.device);
    op.lag = static_cast<float>(relative(op.start) - std::max(head_.device, free));
    // A borrowed timeline that overlaps is not corrected, and its lag would be mostly waiting.
    if (isBorrowed_ && track_.timeline.overlaps) op.lag = 0;
    isHostBound_ = false;
  }

  /// The borrower issued this op `late` after the lender's timeline does.
  void correct(const Op& op, double late) {
    if (track_.timeline.overlaps) return;
    Stretch& stretch = track_.timeline.stretches[head_.place - 1];
    const auto amount = static_cast<float>(late);
    const double lead = relative(op.start) - head_.host - stretch.afterLaunch;
    const bool isStall = late > shortestStall(track_);
    if (stretch.afterLaunch >= 0 && (lead < 0 || (isHostBound_ && !isStall))) {
      stretch.hostTime += static_cast<float>(lead);
      stretch.pause = std::clamp(stretch.pause, 0.0F, std::max(stretch.hostTime, 0.0F));
      head_.host += lead;
      stretch.delay += std::min(amount, 0.0F);
    } else if (isStall) {
      stretch.delay += amount;
      stretch.afterLaunch += stretch.afterLaunch >= 0 && isHostBound_ ? amount : 0;
      stalls_.push_back({{op.start - std::llround(late), op.start}, head_.place - 1});
    } else {
      stretch.work += amount;
    }
    head_.moveEnd(late);
  }

  const Graph& graph_;
  Track& track_;
  std::span<Op> ops_;
  bool isBorrowed_;
  Playhead head_;
  bool isHostBound_ = false;  ///< since the last op
  std::vector<Stall> stalls_;
};

/// In a guessed timeline, idle time lies where the rank took far longer than its quickest peer, as
/// far as it idled more than that peer; or in the one gap that can hold it; else everywhere alike.
void placeIdle(const Graph& graph, std::span<const OpNorm> usual, double leastIdle, Track& track) {
  std::vector<Stretch>& stretches = track.timeline.stretches;
  std::vector<std::pair<double, Index>> candidates;
  double work = 0;
  for (Index place = 0; place < std::ssize(stretches); ++place) {
    const Stretch& stretch = stretches[place];
    work += stretch.work;
    if (stretch.issues == kNone) continue;
    const bool holdsAll = stretch.work > track.computing && stretch.work > track.idle / 2;
    const double excess = std::max(
        holdsAll ? std::min<double>(track.idle, stretch.work) : 0,
        usual.empty()
            ? 0
            : std::min(stretch.work - usual[stretch.issues].leastGap, track.idle - leastIdle));
    if (excess > shortestStall(track)) candidates.emplace_back(excess, place);
  }
  std::ranges::stable_sort(candidates, std::greater());
  double idle = track.idle;
  for (const auto& [excess, place] : candidates) {
    const double amount = std::min(excess, idle);
    if (amount < excess / 2 || (idle < track.idle && idle - amount < leastIdle / 2)) break;
    Stretch& stretch = stretches[place];
    const Ns end = graph.opsOf(track)[stretch.issues].start;
    track.timeline.stalls.push_back({{end - std::llround(amount), end}, place});
    stretch.work -= static_cast<float>(amount);
    stretch.delay += static_cast<float>(amount);
    idle -= amount;
    work -= amount;
  }
  const auto share =
      static_cast<float>(work > 0 ? std::clamp(1 - track.computing / work, 0.0, 1.0) : 0);
  for (Stretch& stretch : stretches) {
    const float part = stretch.work * share;
    stretch.work -= part;
    stretch.delay += part;
  }
  std::ranges::stable_sort(track.timeline.stalls, {}, &Stall::stretch);
}

/// The lenders of this shard's tracks, wherever they are, if their timelines tell more than ops do.
Lenders fetchLenders(const Graph& graph, const std::map<int, int>& lenders, const auto& hasOwn) {
  if (lenders.empty()) return {};
  Lenders offered;
  std::vector<int> wanted;
  for (const auto& [rank, lender] : lenders) {
    if (graph.trackOf(rank) != nullptr) wanted.push_back(lender);
    const Track* track = graph.trackOf(lender);
    if (track == nullptr || offered.contains(lender) || !hasOwn(*track) ||
        !(track->timeline.hasLaunches || track->timeline.overlaps)) {
      continue;
    }
    const std::span<const Op> ops = graph.opsOf(*track);
    offered[lender] = {*track, {{ops.begin(), ops.end()}}};
  }
  return graph.shards.scatter(std::pair(std::move(offered), std::move(wanted)), [](auto& all) {
    Lenders known;
    for (auto& ofShard : all) known.merge(ofShard.first);
    std::vector<Lenders> answers(all.size());
    for (std::size_t shard = 0; shard < all.size(); ++shard) {
      for (const int rank : all[shard].second) {
        if (known.contains(rank)) answers[shard].try_emplace(rank, known.at(rank));
      }
    }
    return answers;
  });
}

}  // namespace

Norms fitTimelines(Graph& graph, const Timelines& recorded, const std::map<int, int>& lenders) {
  const auto hasOwn = [&](const Track& track) {
    const auto own = recorded.find(track.rank);
    return own != recorded.end() && own->second.opCount == track.opCount;
  };
  for (Track& track : graph.tracks) {
    if (!hasOwn(track)) continue;
    track.timeline = recorded.at(track.rank);
    shift(track.timeline, track.startDelay - track.clockOffset);
    Fitter(graph, track, false).run();
  }
  const Lenders fetched = fetchLenders(graph, lenders, hasOwn);
  std::vector<Track*> guesses;
  for (Track& track : graph.tracks) {
    if (hasOwn(track)) continue;
    const auto named = lenders.find(track.rank);
    const auto lender = named == lenders.end() ? fetched.end() : fetched.find(named->second);
    const bool borrows = lender != fetched.end() && lender->second.canLendTo(graph.opsOf(track));
    track.timeline = borrows ? borrowed(graph, track, lender->second) : guessed(graph, track);
    Fitter(graph, track, borrows).run();
    if (!borrows) guesses.push_back(&track);
  }
  std::map<int, double> leastIdle;
  for (const TrackOutline& track : graph.census) {
    double& least = leastIdle.try_emplace(track.cohort, track.idle).first->second;
    least = std::min(least, track.idle);
  }
  Norms norms(graph);
  for (Track* track : guesses)
    placeIdle(graph, norms.of(*track), leastIdle[track->role.cohort], *track);
  findHiddenBarriers(graph);
  orderOps(graph);
  return norms;
}

}  // namespace rankscope::diagnosis
