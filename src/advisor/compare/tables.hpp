// From the totals of two ranks to the tables and sentences of their comparison.
#pragma once

#include <span>

#include "advisor/compare/pairing.hpp"
#include "advisor/compare/totals.hpp"

namespace rankscope::advisor {

struct Sides {
  Pairing pairing;
  bool isOneDump;
  Grouping grouping;
  const RankTotals& target;
  const RankTotals& benchmark;
};

/// `topic: rank 3 against the benchmark's rank 3`.
Text titleOf(Text topic, const Pairing& pairing, bool isOneDump);

Comparison compareSides(const Sides& sides);

/// Mean step times, a row for each of `twins`, most time lost first.
Table rankByRank(std::span<const Twins> twins);

}  // namespace rankscope::advisor
