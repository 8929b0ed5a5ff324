// Comparing kernels whose shapes differ only in a length, as with uneven sequences.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "model/kernel_totals.hpp"

namespace rankscope::diagnosis {

/// All dimensions of all tensors, in order.
std::vector<double> dimensionsOf(std::string_view shapes);

/// A peer's kernels of one type.
class ScaledKernels {
 public:
  /// `growth` is the steepest power of a length that their time can follow.
  ScaledKernels(std::span<const KernelDifference* const> kernels, double growth);

  /// The longest that the peer would plausibly take for `shapes`, in ns, going by its kernel that
  /// differs least and by one common factor. Absent if it has none within a factor of two.
  std::optional<double> longestFor(std::string_view shapes) const;

 private:
  std::vector<std::pair<std::vector<double>, double>> known_;  ///< dimensions and mean time
  double growth_;
};

}  // namespace rankscope::diagnosis
