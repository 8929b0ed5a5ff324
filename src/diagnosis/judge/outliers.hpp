// The one test of whether a rank or a link stands out: against the fast end of its peers, by the
// job's own spread over ranks and steps.
#pragma once

#include <cstddef>
#include <vector>

#include "rules/rule.hpp"

namespace rankscope::diagnosis {

/// A feature of one rank or link, of which more is worse: a logarithm of a pace, or a share of the
/// step.
struct Series {
  int id = 0;
  int peers = 0;                 ///< those with the same value are compared
  int cluster = 0;               ///< those that vary together, as a host's ranks do, count once
  std::vector<double> values{};  ///< by step; NaN where unknown
};

/// The numbers are explained in rules.yaml.
struct Limits {
  double least = 0;
  double leastOnce = 0;
  double most = 0;
  double deviations = 0;
  double perTest = 0;
  double standsApart = 0;
  double few = 0;
  double chance = 0;
  double clearGap = 0;
  std::size_t enoughClusters = 0;
  bool isRelative = false;   ///< the values are excesses already
  bool followsData = false;  ///< so that few peers show their spread best from step to step
  bool drifts = false;       ///< slowly, so that many steps average none of its noise out

  /// For values that are logarithms.
  Limits ofPaces() const;
};

/// `rules` are the diagnosis's, and `own` one rule's limits among them.
Limits limitsOf(const Rule& own, const Rule& rules);

struct Outlier {
  int id = 0;
  std::vector<double> excess{};  ///< by step, over `usual`; 0 in a step that was not struck
  std::vector<double> usual{};
  bool isLasting = false;  ///< else it stands out in single steps
  bool takesTurns =
      false;               ///< with others that do so in other steps: the job's noise, and no fault
  std::size_t others = 0;  ///< the clusters that it was compared with
};

/// In the order of `all` within each set of peers.
std::vector<Outlier> findOutliers(const std::vector<Series>& all, const Limits& limits);

}  // namespace rankscope::diagnosis
