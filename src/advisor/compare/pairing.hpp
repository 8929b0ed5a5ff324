// Choosing which ranks to set side by side. Kernels go by computing time, host calls by the time
// for which the device was free.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "advisor/compare/comparison.hpp"

namespace rankscope::advisor {

/// In microseconds.
struct StepLoad {
  StepId step = kNoStep;
  double computing = 0;
  double communication = 0;  ///< outside computation
  double free = 0;

  double of(Subject subject) const { return subject == Subject::Kernels ? computing : free; }
  double total() const { return computing + communication + free; }
  void serialize(auto& archive) { archive(step, computing, communication, free); }
};

struct RankLoad {
  int rank = 0;
  bool isGpu = false;
  Parts present{};
  std::vector<StepLoad> steps{};  ///< of its busiest device
  bool hasDatabase = false;

  static RankLoad of(const RankProfile& profile);
  bool has(Subject subject) const;
  /// All zero without steps.
  StepLoad mean() const;
  void serialize(auto& archive) { archive(rank, isGpu, present, steps, hasDatabase); }
};

/// For each stage, its slowest and fastest rank in the step where they differ most, if by at least
/// `minSpread` of the mean. `stageOf` gives -1 or nothing for a rank in no stage. Widest gap first.
std::vector<Pairing> pairWithinStages(std::span<const RankLoad> ranks,
                                      const std::map<int, int>& stageOf, Subject subject,
                                      double minSpread);

struct Twins {
  const RankLoad* target;
  const RankLoad* benchmark;

  /// Microseconds a step.
  double lost(Subject subject) const {
    return target->mean().of(subject) - benchmark->mean().of(subject);
  }
};

/// Ranks of equal id. A benchmark of one rank stands for all, and two clusters of one size without
/// an id in common pair up in order. Empty if none of these holds.
std::vector<Twins> matchRanks(std::span<const RankLoad> target,
                              std::span<const RankLoad> benchmark);

/// Of those that both have the subject, the twins in which the target loses most; null if none.
const Twins* worstOf(std::span<const Twins> twins, Subject subject);

}  // namespace rankscope::advisor
