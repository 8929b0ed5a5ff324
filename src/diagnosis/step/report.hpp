// What the owner of a step tells the root: a few numbers for each rank, and what stood out.
// Times are nanoseconds.
#pragma once

#include <vector>

#include "diagnosis/step/links.hpp"
#include "diagnosis/step/norms.hpp"

namespace rankscope::diagnosis {

/// Pointer-free.
struct RankMeasure {
  int rank = 0;
  Interval span{};  ///< on its own clock
  double period = 0;
  double computing = 0;
  double idle = 0;
  double megabytes = 0;
  double waitingSuffered = 0;
  double waitingCaused = 0;
  double waitingForStages = 0;
  double hiddenWait = 0;
  Ns clockOffset = 0;
  Index opCount = 0;
  int tensorsSent = 0;  ///< to other stages
  int hccsPeers = 0;    ///< the ranks that it has links to, as is `rdmaPeers`
  int rdmaPeers = 0;

  // How its own work differs from its cohort's between one op and the next; 0 if not comparable.
  double evenness = 0;    ///< the share of that work which is slower by half its overall excess
  double stallShare = 0;  ///< the share of the excess that lies in the two worst stretches
  double startShare = 0;  ///< and in the first stretches of the step
};

/// A group or a pair whose transfers took longer than their like.
struct SlowChannel {
  Index group = kNone;
  std::vector<int> ranks{};
  bool isPair = false;
  bool hasLinks = false;  ///< the profiler recorded them
  double transfer = 0;
  double expected = 0;
  double slowShare = 0;  ///< of the expected time, that of the transfers that were slow

  void serialize(auto& archive) {
    archive(group, ranks, isPair, hasLinks, transfer, expected, slowShare);
  }
};

struct StepReport {
  double period = 0;                 ///< the median over the ranks
  std::vector<RankMeasure> ranks{};  ///< ascending
  std::vector<SlowUse> slowLinks{};
  std::vector<SlowChannel> slowChannels{};
  std::vector<GroupStep> traffic{};  ///< for the report
  double unattributedWaiting = 0;
  std::size_t ops = 0;
  std::size_t unmatchedOps = 0;

  /// Null if that rank has no such step.
  const RankMeasure* of(int rank) const;

  void serialize(auto& archive) {
    archive(period, Block(ranks), Block(slowLinks), slowChannels, traffic, unattributedWaiting, ops,
            unmatchedOps);
  }
};

StepReport measureStep(const Graph& graph, const Norms& norms, const Peers& peers);

}  // namespace rankscope::diagnosis
