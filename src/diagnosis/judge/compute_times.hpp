// Each rank's compute time beside its peers', from the step times alone.
#pragma once

#include <map>
#include <vector>

#include "diagnosis/judge/inquiry.hpp"

namespace rankscope::diagnosis {

/// Healthy devices differ by up to 2% each way.
inline constexpr double kSlowCompute = 1.045;

/// A rank that computed longer than its peers in some steps.
struct LongCompute {
  int rank = 0;
  std::vector<StepId> steps{};
  bool withinTeam = false;  ///< even longer than ranks with the same data
  double own = 0;           ///< ns a step, over `steps`, as is `usual`
  double usual = 0;

  double excess() const { return (own - usual) * static_cast<double>(steps.size()); }
};

class ComputeTimes {
 public:
  explicit ComputeTimes(const Inquiry& inquiry);

  /// The largest excess first.
  const std::vector<LongCompute>& candidates() const { return candidates_; }
  /// Null if it is none.
  const LongCompute* candidate(int rank) const;

  /// What a healthy rank in its place computes in that step.
  double usual(int rank, StepId step, bool withinTeam) const;
  /// Whether it lies far outside the spread of other ranks, and of steps.
  bool standsOut(const LongCompute& suspect) const;
  /// The rank of its team, or else of its cohort, that is most plainly healthy; one on another
  /// host if there is any. Absent if it is alone.
  std::optional<int> healthyPeer(int rank, bool withinTeam) const;

 private:
  std::optional<LongCompute> examine(int rank) const;
  std::vector<int> comparableTo(const LongCompute& suspect) const;

  const Inquiry& inquiry_;
  std::map<std::pair<StepId, int>, double> usualByCohort_;
  std::map<std::pair<StepId, int>, double> usualByTeam_;
  std::vector<LongCompute> candidates_;
  std::map<int, std::size_t> candidateByRank_;
};

}  // namespace rankscope::diagnosis
