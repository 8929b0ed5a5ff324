// Tests for durations that stand out.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "rankscope/intervals.hpp"
#include "rankscope/statistics.hpp"

namespace rankscope::recipes {

/// The fewest durations in which `lateArrivals` can find anything.
inline constexpr std::size_t kFewestTested = 3;

/// The mean less and plus three population deviations.
struct ThreeSigma {
  /// One outlier among ten lies exactly on the bound, where rounding must not decide.
  static constexpr double kDeviations = 3 + 1e-9;

  explicit ThreeSigma(const Statistics& statistics)
      : low(statistics.mean - kDeviations * statistics.populationDeviation()),
        high(statistics.mean + kDeviations * statistics.populationDeviation()) {}

  double low;
  double high;
};

/// The indexes, ascending, of those durations of one collective that are too short for chance: the
/// last rank to arrive waits least. Dixon's test decides for up to 100 ranks, three sigma above.
std::vector<std::size_t> lateArrivals(std::span<const Ns> durations);

}  // namespace rankscope::recipes
