// Device time per module and op, in the one form that both platforms are compared in.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "rankscope/profile.hpp"

namespace rankscope::recipes {

struct OpTime {
  std::string parent{};
  std::string module{};
  std::string op{};
  std::string kernels{};   ///< joined by `, `
  std::int64_t count = 0;  ///< calls of the op on an NPU, kernels on a GPU
  double duration = 0;     ///< ns

  double totalUs() const { return duration / 1000; }
  double meanUs() const { return totalUs() / static_cast<double>(count); }
  void serialize(auto& archive) { archive(parent, module, op, kernels, count, duration); }
};

/// Sorted by parent, module and op.
using OpTimes = std::vector<OpTime>;

/// The rows of module_statistic.
OpTimes npuOpTimes(const RankProfile& rank);

/// A kernel belongs to the NVTX ranges open on its thread when its launch begins. Modules are the
/// ranges whose names contain one of `moduleWords`, ops those with `::`.
OpTimes gpuOpTimes(const RankProfile& rank, std::span<const std::string> moduleWords);

}  // namespace rankscope::recipes
