// Which ranks' hits of one check are the same finding.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "rankscope/text.hpp"

namespace rankscope::advisor {

/// A rank on which the check ran. Its peers are the others of its stage.
struct Standing {
  int rank = 0;
  int stage = -1;
  bool fired = false;
  std::string kind{};
  double stakeUs = 0;  ///< per step
  /// The diagnosis blames it. Its figures then show that fault, which is a finding already.
  bool isAtFault = false;
};

/// One stake differs from another if it is above `factor` times that, and `marginUs` more.
struct Tolerance {
  double factor = 0;
  double marginUs = 0;
};

struct Cohort {
  std::vector<int> ranks{};  ///< ascending
  int shownRank = 0;         ///< a typical one; of ranks that stand out, the one with most at stake
  Text distinction{};
};

/// Every rank that fired is in exactly one cohort, with ranks of its kind alone. Sound ranks with
/// more at stake than their peers have their own, as have stages that differ. `standings` ascend.
std::vector<Cohort> mergeRanks(std::span<const Standing> standings, Tolerance tolerance);

/// Ranks that all fired, as one cohort. It shows the one with most at stake.
Cohort asOne(std::span<const Standing> standings);

}  // namespace rankscope::advisor
