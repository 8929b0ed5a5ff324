// What the root knows while it judges, and what it comes to suspect. Times are nanoseconds.
#pragma once

#include <map>
#include <vector>

#include "diagnosis/closer_look.hpp"
#include "diagnosis/step/mend.hpp"
#include "diagnosis/step/report.hpp"
#include "diagnosis/verdict.hpp"

namespace rankscope::diagnosis {

struct Inquiry {
  Inquiry(Cluster& run, const Topology& layout, const Peers& compared,
          std::map<StepId, StepReport> reports);

  Cluster& cluster;
  const Topology& topology;
  const Peers& peers;
  std::map<StepId, StepReport> steps;
  double meanPeriod = 0;

  Looks<KernelLook> kernels;
  Looks<ClockLook> clocks;
  Looks<HostLook> hosts;
  std::vector<Text> notes;

  std::vector<StepId> stepIds() const;
  /// The ranks of `rank`'s host that have step times, itself among them.
  std::vector<int> hostMates(int rank) const;
  bool liesOnOneHost(std::span<const int> ranks) const;
  /// The mean over the steps that `rank` has.
  double meanOf(int rank, double RankMeasure::*member) const;
};

/// A verdict before it has been priced.
struct Suspicion {
  Verdict verdict;
  Mend mend;
  double leastShare = 0;  ///< of the steps that it struck: below this cost it is dropped
  Text caveat{};          ///< what its dump left undecided: a note, if it is kept

  /// What its mend takes off, all steps together: an upper bound on its cost, roughly.
  double excess() const;
  /// Those in which its mend speeds a rank up, ascending.
  std::vector<StepId> steps() const;
};

/// At most `limit` of `ranks`, evenly spaced.
std::vector<int> evenSample(std::span<const int> ranks, std::size_t limit);

/// The largest first.
void sortByExcess(std::vector<Suspicion>& suspicions);

/// Suspicions of single ranks, of which those with one cause become one of their host if they are
/// most of its ranks. `canShow(rank, cause)` tells the ranks that count.
std::vector<Suspicion> mergeByHost(std::vector<Suspicion> ofRanks, const Inquiry& inquiry,
                                   const std::function<bool(int, Cause)>& canShow);

}  // namespace rankscope::diagnosis
