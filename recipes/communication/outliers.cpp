#include "recipes/communication/outliers.hpp"

#include <algorithm>
#include <array>

namespace rankscope::recipes {
namespace {

constexpr std::size_t kMostForDixon = 100;

/// One-sided, at significance 0.005, for 3 to 100 values.
constexpr std::array<double, kMostForDixon - kFewestTested + 1> kDixonCritical{
    0.994, 0.920, 0.823, 0.744, 0.680, 0.723, 0.676, 0.638,                // 3
    0.707, 0.675, 0.649, 0.672, 0.649, 0.629, 0.611, 0.595, 0.580, 0.568,  // 11
    0.556, 0.545, 0.536, 0.526, 0.519, 0.510, 0.503, 0.496, 0.489, 0.484,  // 21
    0.478, 0.473, 0.468, 0.463, 0.458, 0.454, 0.450, 0.446, 0.442, 0.439,  // 31
    0.435, 0.432, 0.429, 0.425, 0.423, 0.420, 0.417, 0.414, 0.412, 0.409,  // 41
    0.407, 0.405, 0.402, 0.400, 0.398, 0.396, 0.394, 0.392, 0.391, 0.388,  // 51
    0.387, 0.385, 0.383, 0.382, 0.380, 0.379, 0.377, 0.376, 0.374, 0.372,  // 61
    0.371, 0.370, 0.368, 0.368, 0.366, 0.365, 0.364, 0.363, 0.361, 0.360,  // 71
    0.359, 0.358, 0.356, 0.356, 0.355, 0.353, 0.352, 0.352, 0.351, 0.350,  // 81
    0.349, 0.348, 0.347, 0.346, 0.345, 0.344, 0.344, 0.343, 0.341, 0.341,  // 91
};

/// The gap above the least value over the range. Larger samples skip values at both ends, so that
/// a second outlier does not mask the first: r10, r11, r21 and r22.
bool leastFailsDixon(std::vector<Ns> values) {
  std::ranges::sort(values);
  const std::size_t n = values.size();
  const std::size_t skippedLow = n <= 10 ? 0 : 1;
  const std::size_t skippedHigh = n <= 7 ? 0 : n <= 13 ? 1 : 2;
  const auto gap = static_cast<double>(values[1 + skippedLow] - values[0]);
  const auto range = static_cast<double>(values[n - 1 - skippedHigh] - values[0]);
  return range > 0 && gap / range > kDixonCritical.at(n - kFewestTested);
}

}  // namespace

std::vector<std::size_t> lateArrivals(std::span<const Ns> durations) {
  if (durations.size() < kFewestTested) return {};
  const auto least =
      static_cast<std::size_t>(std::ranges::min_element(durations) - durations.begin());
  if (durations.size() <= kMostForDixon) {
    if (leastFailsDixon({durations.begin(), durations.end()})) return {least};
    return {};
  }
  const Statistics statistics = summarize({durations.begin(), durations.end()});
  const ThreeSigma usual(statistics);
  std::vector<std::size_t> late;
  for (std::size_t i = 0; i < durations.size(); ++i) {
    if (static_cast<double>(durations[i]) < usual.low) late.push_back(i);
  }
  // One that waited unusually long was waiting for the last to arrive.
  if (late.empty() && statistics.max > usual.high) late.push_back(least);
  return late;
}

}  // namespace rankscope::recipes
