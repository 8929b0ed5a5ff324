// A causal model of a Megatron-style training job, written as Ascend PyTorch Profiler dumps.
#pragma once

#include <string>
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
};

struct Truth {
  double stepUs = 0;                    ///< the mean step time
  std::vector<TrueFinding> verdicts{};  ///< most costly first, as are the imbalances
  std::vector<TrueFinding> imbalances{};
};

/// Writes a dump for each rank, then `truth.json`, into `folder`, which must be absent or empty.
/// A scenario gives the same bytes on any number of threads.
Truth simulate(const Scenario& scenario, const std::string& folder);

}  // namespace rankscope::simulation
