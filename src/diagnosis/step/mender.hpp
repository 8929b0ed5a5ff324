// Turning mends into cuts of one step's durations.
#pragma once

#include <set>

#include "diagnosis/step/mend.hpp"
#include "diagnosis/step/norms.hpp"

namespace rankscope::diagnosis {

class Mender {
 public:
  /// Ranks that any of `all` speeds up never serve as a healthy peer.
  Mender(const Graph& graph, const Norms& norms, StepId step, std::span<const Mend> all);

  /// A balance evens out what `cuts` leaves, so it is applied last.
  void apply(const Mend& mend, Cuts& cuts) const;

 private:
  std::vector<double> stretchesOf(const Track& track, const Cuts* cuts = nullptr) const;
  std::vector<double> healthyStretches(const Track& track) const;
  std::vector<double> stalledStretches(const Track& track, std::span<const Interval> stalls) const;
  void cut(const Track& track, std::span<const double> amounts, Cuts& cuts) const;
  /// Off its first `stretches`.
  void cutInProportion(const Track& track, double nanoseconds, std::size_t stretches,
                       Cuts& cuts) const;
  std::size_t pipelineStretches(const Track& track) const;
  std::vector<Index> meetingsOf(const Repair& repair) const;

  void speedUp(const Speedup& speedup, Cuts& cuts) const;
  void repair(const Repair& repair, Cuts& cuts) const;
  void balanceStages(Cuts& cuts) const;
  void balanceWork(std::span<const Track* const> cohort, Cuts& cuts) const;

  const Graph& graph_;
  const Norms& norms_;
  StepId step_;
  std::set<int> suspects_;
  std::vector<std::vector<const Track*>> cohorts_;
};

}  // namespace rankscope::diagnosis
