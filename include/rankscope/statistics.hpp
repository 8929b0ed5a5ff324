// Exact descriptive statistics.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

namespace rankscope {

/// The profilers' ratio: a / b to 4 decimals, and 0 where b is 0.
double ratio(double a, double b);

/// `value` to `decimals` places, ties to even.
double roundTo(double value, int decimals);

/// Quantile `q` of ascending, non-empty `sorted`, interpolated (Hyndman-Fan type 7).
double quantile(std::span<const double> sorted, double q);

/// 0 for no values.
double median(std::vector<double> values);

struct Statistics {
  std::size_t count = 0;
  double sum = 0;
  double mean = 0;
  double min = 0;
  double q1 = 0;
  double median = 0;
  double q3 = 0;
  double max = 0;
  double squaredDeviations = 0;  ///< the sum of (x - mean)^2

  /// Divisor n - 1; absent for one value.
  std::optional<double> sampleDeviation() const;
  /// Divisor n.
  double populationDeviation() const;

  void serialize(auto& archive) {
    archive(count, sum, mean, min, q1, median, q3, max, squaredDeviations);
  }
};

/// All zero for no values.
Statistics summarize(std::vector<double> values);

}  // namespace rankscope
