// A verdict before it has been priced, and the rules that raise one. Each rule has a file in
// rules/, and its thresholds in rules.yaml under its name.
#pragma once

#include <set>
#include <vector>

#include "diagnosis/features/paces.hpp"
#include "diagnosis/judge/outliers.hpp"
#include "diagnosis/verdict.hpp"

namespace rankscope::diagnosis {

struct Suspect {
  Verdict verdict;
  Edit edit{};            ///< that mends it
  double delay = 0;       ///< ns in the mean step: roughly, the most that it can cost
  double leastCost = 0;   ///< of the steps that it struck
  bool isProven = false;  ///< it stands even if the replay finds little cost
  double heldUp = 0;      ///< the part of `delay` that its device loses, on firm evidence
  Text caveat{};          ///< what its dump left undecided: a note, if it is kept
};
using Suspects = std::vector<Suspect>;

/// Devices whose kernels are slow. Reads more kernels, which changes `paces`.
Suspects slowDevice(Job& job, DevicePaces& paces);
/// Hosts whose calls are slow.
Suspects slowDispatch(Job& job);
/// Hosts that pause in a call or for garbage, other than as a side effect on `slowHosts`.
Suspects hostPause(Job& job, const Suspects& slowHosts);
/// Devices that idle where no host calls were recorded. Those that cannot be told from a healthy
/// host go to `Job::undecidedHosts`.
Suspects unexplainedIdle(Job& job);
/// Links that are slow, and the port, host or network that several have in common. Where all may
/// be, their ranks go to `Job::undecidedLinks`.
Suspects slowLink(Job& job);
/// Groups whose transfers are slow where links were not recorded, and that `known` does not
/// explain.
Suspects slowGroup(Job& job, const Suspects& known);

/// Suspects of single ranks, of which those with one cause become one of their host if they are
/// most of its ranks. `canShow(rank, cause)` tells the ranks that count.
Suspects mergeByHost(Suspects ofRanks, const Job& job,
                     const std::function<bool(int, Cause)>& canShow = {});

/// A rank that is not accused and most like `rank`; preferably one that `wasRead`.
std::optional<int> healthyPeerOf(int rank, const std::set<int>& accused, const Job& job,
                                 const std::function<bool(int)>& wasRead);

/// Without those that take turns.
std::vector<Outlier> culpritsAmong(const std::vector<Series>& all, const Limits& limits);

/// Of several steps.
bool strikesOnlyFirst(const Outlier& outlier);

/// The mean of `values` over the steps that `outlier` struck.
double whenStruck(const Outlier& outlier, std::span<const double> values);

}  // namespace rankscope::diagnosis
