// Very many durations in little memory, without losing a nanosecond.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rankscope/intervals.hpp"
#include "rankscope/statistics.hpp"

namespace rankscope {

/// Appends the gaps between the sorted durations as LEB128: a byte or two for most.
void appendPacked(std::string& bytes, std::vector<Ns> durations);
/// Of one call of `appendPacked`. Sorted.
std::vector<Ns> unpackDurations(std::string_view bytes);

/// Takes memory for each distinct duration, however often it occurs.
class DurationCounts {
 public:
  void add(std::span<const Ns> durations);
  /// Bit for bit what `summarize` gives for all that was added.
  Statistics statistics();

 private:
  struct Run {
    Ns value = 0;
    std::uint64_t count = 0;
  };

  void mergePending();
  double valueAt(std::uint64_t place) const;

  std::vector<Run> runs_;  ///< by value
  std::vector<Ns> pending_;
};

}  // namespace rankscope
