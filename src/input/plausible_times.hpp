// Times that no profiler can have measured. They are damage, however much they look like data.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <optional>
#include <vector>

#include "rankscope/intervals.hpp"

namespace rankscope::input {

inline constexpr Ns kDay = Ns{24} * 3600 * 1'000'000'000;

/// No event or step lasts longer. An underflow or a start of 0 gives decades.
inline constexpr Ns kLongestDuration = kDay;

/// When a file's rows were recorded, as a few of them agree.
class RecordingTime {
 public:
  /// `startOf(row)` is absent for a row without a start.
  RecordingTime(const auto& rows, const auto& startOf) {
    constexpr std::size_t kSamples = 15;
    std::vector<Ns> starts;
    for (std::size_t i = 0; i < rows.size(); i += rows.size() / kSamples + 1) {
      if (const std::optional<Ns> start = startOf(rows[i])) starts.push_back(*start);
    }
    std::ranges::sort(starts);
    if (!starts.empty()) median_ = starts[starts.size() / 2];
  }

  /// `time` must be within 2^62 ns of zero.
  bool isNear(Ns time) const { return !median_ || std::abs(time - *median_) <= 30 * kDay; }

 private:
  std::optional<Ns> median_;
};

}  // namespace rankscope::input
