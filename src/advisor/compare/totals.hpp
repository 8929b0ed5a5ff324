// What a comparison needs of one rank.
#pragma once

#include <optional>
#include <string_view>

#include "advisor/compare/comparison.hpp"
#include "model/kernel_totals.hpp"

namespace rankscope::advisor {

enum class Grouping : std::uint8_t {
  Type,
  NameAndShapes,
  /// By name alone, which a Level0 dump and a fuller one have in common.
  BareName,
  /// By the outermost framework operator that issued them, which an NPU and a GPU have in common.
  Operator,
};

/// From a value of `--group_by`.
Grouping groupingNamed(std::string_view name);

struct RankTotals {
  KernelTotals kernels{};
  KernelTotals calls{};      ///< framework operators of any depth, by name
  KernelTotals selfTimes{};  ///< the same rows, less the time of the operators inside them
  bool hasStepMarks = false;
  /// The same rows again: their self time less what they were blocked in synchronisations.
  KernelTotals hostTimes{};
  KernelTotals kernelsByName{};
  bool hasKernelTypes = false;  ///< and shapes: not so at Level0

  bool has(Subject subject) const {
    return !(subject == Subject::Kernels ? kernels : calls).rows.empty();
  }
  void serialize(auto& archive) {
    archive(kernels, calls, selfTimes, hasStepMarks, hostTimes, kernelsByName, hasKernelTypes);
  }
};

/// What `totalsOf` takes, besides Part::EventSteps for a step.
inline constexpr Parts kTotalsParts = Part::Kernels | Part::FrameworkCalls | Part::CannCalls;

RankTotals totalsOf(const RankProfile& rank, Grouping grouping, std::optional<StepId> step);

}  // namespace rankscope::advisor
