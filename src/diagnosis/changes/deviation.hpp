// Telling a difference between two runs from their noise.
#pragma once

#include <map>
#include <set>
#include <span>

#include "rules/rule.hpp"

namespace rankscope::diagnosis {

/// The sample's standard deviation over its mean; 0 for fewer than two values.
double relativeDeviation(std::span<const double> values);

/// The least excess that counts, as the logarithm of a ratio.
struct Thresholds {
  /// `rule` has them as shares.
  static Thresholds of(const Rule& rule);
  /// For a measure that deviates by this share for no reason.
  Thresholds above(double deviation) const;

  double shared = 0;  ///< where most have it
  double alone = 0;
};

/// Those of `excess` that have changed. Where most have, so have all with half the least excess;
/// else those that also stand out from the others.
std::set<int> changedAmong(const std::map<int, double>& excess, Thresholds least);

}  // namespace rankscope::diagnosis
