// A causal model of a training or serving job, written as the dumps of an Ascend profiler.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "simulate/scenario.hpp"

namespace rankscope::simulation {

/// A fault or an imbalance that was put in, in the words of `verdict.json`.
struct TrueFinding {
  std::string kind{};
  std::vector<int> ranks{};
  std::vector<std::string> hosts{};
  std::string cause{};  ///< empty for an imbalance
  std::vector<StepId> steps{};
  double lostUsPerStep = 0;  ///< what the same seed saves without it, averaged over all steps
  double size = 0;           ///< of a fault: its factor or milliseconds
  std::vector<std::pair<int, int>> links{};  ///< of the kind `network`
  std::string call{};      ///< the host call that covers a stall, other than `gc` and `dataloader`
  std::string injected{};  ///< of a fault: its target and cause as `--fault` names them
};

struct Truth {
  double stepUs = 0;  ///< the mean step time, without a first step that start-up lengthens
  double idleShare = 0;
  std::vector<TrueFinding> verdicts{};  ///< most costly first, as are the next two
  std::vector<TrueFinding> imbalances{};
  std::vector<TrueFinding> shared{};  ///< faults of all ranks or links, which have no culprit
};

/// The `dispatchUs` at which the job's devices, without its faults, come closest to idling for that
/// share of the step.
double dispatchForIdleShare(Scenario scenario, double share);

/// Writes a dump for each rank, then `truth.json`, into `folder`, which must be absent or empty.
/// A scenario gives the same bytes on any number of threads.
Truth simulate(const Scenario& scenario, const std::string& folder);

}  // namespace rankscope::simulation
