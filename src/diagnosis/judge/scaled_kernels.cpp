#include "diagnosis/judge/scaled_kernels.hpp"

#include <algorithm>
#include <cmath>

#include "model/shapes.hpp"

namespace rankscope::diagnosis {
namespace {

constexpr std::size_t kMostKnown = 256;
/// The flattest power: a kernel's fixed costs do not shrink with it.
constexpr double kLeastGrowth = 0.7;

std::optional<double> commonFactor(std::span<const double> own, std::span<const double> other) {
  if (own.size() != other.size()) return std::nullopt;
  double factor = 1;
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (own[i] == other[i]) continue;
    if (other[i] <= 0 || (factor != 1 && std::abs(own[i] / other[i] - factor) > 0.01))
      return std::nullopt;
    factor = own[i] / other[i];
  }
  return 0.5 <= factor && factor <= 2 ? std::optional(factor) : std::nullopt;
}

}  // namespace

std::vector<double> dimensionsOf(std::string_view shapes) {
  std::vector<double> dimensions;
  for (const Shape& shape : parseShapes(shapes))
    dimensions.insert(dimensions.end(), shape.begin(), shape.end());
  return dimensions;
}

ScaledKernels::ScaledKernels(std::span<const KernelDifference* const> kernels, double growth)
    : growth_(growth) {
  for (const KernelDifference* kernel : kernels) {
    if (kernel->peer.total > 0 && known_.size() < kMostKnown)
      known_.emplace_back(dimensionsOf(kernel->detail), kernel->peer.mean());
  }
}

std::optional<double> ScaledKernels::longestFor(std::string_view shapes) const {
  const std::vector<double> own = dimensionsOf(shapes);
  std::optional<std::pair<double, double>> nearest;
  for (const auto& [dimensions, time] : known_) {
    const std::optional<double> factor = commonFactor(own, dimensions);
    if (!factor) continue;
    const std::pair candidate(std::abs(std::log(*factor)),
                              time * std::pow(*factor, *factor > 1 ? growth_ : kLeastGrowth));
    if (!nearest || candidate.first < nearest->first) nearest = candidate;
  }
  return nearest ? std::optional(nearest->second) : std::nullopt;
}

}  // namespace rankscope::diagnosis
