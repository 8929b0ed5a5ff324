// Setting two sequences side by side.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "rankscope/events.hpp"

namespace rankscope::advisor {

/// A row of each side. One that has no counterpart is beside `kNoRow`.
struct Match {
  Row base = kNoRow;
  Row comparison = kNoRow;

  bool operator==(const Match&) const = default;
};

/// Every place of both, in order. The longest common run is matched first, then what lies on either
/// side of it (Ratcliff and Obershelp); of equal runs, the earliest. Where that would take more
/// than near-linear time, long stretches are halved first.
std::vector<Match> align(std::span<const std::uint32_t> base,
                         std::span<const std::uint32_t> comparison);

/// The same for two lists of rows, which `baseKey` and `comparisonKey` turn into numbers.
std::vector<Match> alignRows(std::span<const Row> base, const auto& baseKey,
                             std::span<const Row> comparison, const auto& comparisonKey) {
  std::vector<std::uint32_t> baseKeys;
  std::vector<std::uint32_t> comparisonKeys;
  for (const Row row : base) baseKeys.push_back(baseKey(row));
  for (const Row row : comparison) comparisonKeys.push_back(comparisonKey(row));
  std::vector<Match> matches = align(baseKeys, comparisonKeys);
  for (Match& match : matches) {
    if (match.base != kNoRow) match.base = base[match.base];
    if (match.comparison != kNoRow) match.comparison = comparison[match.comparison];
  }
  return matches;
}

}  // namespace rankscope::advisor
