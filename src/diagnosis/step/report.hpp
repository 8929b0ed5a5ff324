// What the owner of a step tells the root: a few numbers for each rank, link and group.
// Times are nanoseconds.
#pragma once

#include <vector>

#include "diagnosis/step/links.hpp"
#include "diagnosis/step/passes.hpp"
#include "diagnosis/step/traffic.hpp"

namespace rankscope::diagnosis {

class Norms;

/// Pointer-free.
struct RankMeasure {
  int rank = 0;
  Interval span{};  ///< on its own clock
  double period = 0;
  double computing = 0;
  double idle = 0;  ///< without `hiddenWait`
  double overlapped = 0;
  double megabytes = 0;
  double waitingSuffered = 0;
  double waitingCaused = 0;
  double waitingForStages = 0;
  double hiddenWait = 0;
  double passTime = 0;  ///< see `passTimeOf`
  Ns clockOffset = 0;
  Index opCount = 0;
  int lastArrivals = 0;  ///< the meetings of several ranks that it was the last to reach
  int tensorsSent = 0;   ///< to other stages
  int linkedRanks = 0;

  // How its own time differs from its cohort's between one op and the next; 0 if not comparable.
  double evenness = 0;    ///< the share of that time which is longer by half its overall excess
  double stallShare = 0;  ///< the share of the excess that lies in the two worst gaps
};

/// A group's collectives, or the transfers between two of its ranks.
struct ChannelMeasure {
  Index group = kNone;
  std::vector<int> ranks{};
  std::vector<int> ranksWithoutLinks{};  ///< whose links in it the profiler did not record
  bool isPair = false;
  double transfer = 0;  ///< of its meetings that have a like, as are the next two
  double expected = 0;
  double slowShare = 0;  ///< of the expected time, that of the transfers that were slow

  void serialize(auto& archive) {
    archive(group, ranks, ranksWithoutLinks, isPair, transfer, expected, slowShare);
  }
};

/// Sums over a group's ranks, once their partners have arrived. Pointer-free.
struct GroupTransfer {
  double total = 0;
  double exposed = 0;  ///< that held the rank up
  double megabytes = 0;
  double beyondBytes = 0;  ///< of `exposed`, what even a slow link would not take for an op's size
  std::array<Buckets, 2> buckets{};  ///< by `Flow`

  GroupTransfer& operator+=(const GroupTransfer& more);
};

struct StepReport {
  double period = 0;                 ///< the mean over the ranks
  std::vector<RankMeasure> ranks{};  ///< ascending
  std::vector<LinkMeasure> links{};
  std::vector<ChannelMeasure> channels{};
  std::vector<GroupTransfer> transfers{};  ///< by group
  std::vector<GroupStep> traffic{};        ///< for the report
  double unattributedWaiting = 0;
  Ns startSkew = 0;  ///< that was taken out: see `alignStarts`
  std::size_t ops = 0;
  std::size_t unmatchedOps = 0;
  std::size_t droppedOps = 0;

  /// Null if that rank has no such step.
  const RankMeasure* of(int rank) const;

  void serialize(auto& archive) {
    archive(period, Block(ranks), Block(links), channels, Block(transfers), traffic,
            unattributedWaiting, startSkew, ops, unmatchedOps, droppedOps);
  }
};

/// A shard's `links`, `channels` and `traffic`, which no timeline changes. Before the seam is
/// shared.
StepReport measureTraffic(const Graph& graph, std::vector<GroupStep> traffic, const Peers& peers);
/// All the rest, into `report`.
void measureRanks(const Graph& graph, const Norms& norms, const Peers& peers, StepReport& report);
/// The step's, from its shards', the hub's first.
StepReport wholeOf(std::vector<StepReport> shards, const Peers& peers);

}  // namespace rankscope::diagnosis
