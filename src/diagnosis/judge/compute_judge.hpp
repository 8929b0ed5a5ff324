// Whether one rank computes long because its device is slow, or because it has more work.
#pragma once

#include <optional>
#include <vector>

#include "diagnosis/judge/compute_times.hpp"

namespace rankscope::diagnosis {

class ComputeJudge {
 public:
  /// With neither a suspicion nor health, the kernels left it undecided.
  struct Ruling {
    std::optional<Suspicion> suspicion{};
    bool isHealthy = false;
  };

  ComputeJudge(Inquiry& inquiry, const ComputeTimes& times)
      : inquiry_(inquiry), times_(times), allSteps_(inquiry.stepIds()) {}

  /// Reads the kernels of both, unless they were fetched.
  Ruling byKernels(int rank, int peer);
  /// What tells more work from a slow device where kernels cannot be compared.
  bool looksLikeMoreWork(const LongCompute& suspect) const;
  /// On the evidence of its step times.
  Suspicion accuse(const LongCompute& suspect, std::optional<int> peer) const;

 private:
  Ruling bySameWork(const LongCompute& suspect, int peer, bool sameData);
  Suspicion suspicionOf(const LongCompute& suspect, std::optional<int> peer) const;

  Inquiry& inquiry_;
  const ComputeTimes& times_;
  std::vector<StepId> allSteps_;
};

}  // namespace rankscope::diagnosis
