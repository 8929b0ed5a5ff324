// References that stay healthy when up to half the values are not. Each gives 0 for no values.
#pragma once

#include <span>
#include <utility>
#include <vector>

namespace rankscope {

// Faults only ever slow things down, so these lean low and never interpolate.

/// Reorders `values`, as does `lowerQuartile`.
double lowerMedian(std::span<double> values);
double lowerQuartile(std::span<double> values);
/// Of values and their weights.
double weightedMedian(std::vector<std::pair<double, double>> weighted);

/// The median absolute deviation, scaled to equal the standard deviation of a normal sample.
double robustDeviation(std::vector<double> values);

}  // namespace rankscope
