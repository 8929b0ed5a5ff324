// All that msprof-analyze's sheets need of one rank. A worker makes it, and sends it to the root.
#pragma once

#include "advisor/compare/detail/call_tree.hpp"
#include "advisor/compare/detail/choices.hpp"
#include "advisor/compare/detail/overall.hpp"
#include "rankscope/memory_use.hpp"

namespace rankscope::advisor {

/// What was not chosen is empty.
struct RankDetail {
  bool isGpu = false;
  Overall overall{};
  std::optional<MemoryUse> memory{};
  /// In the order of their first events. A kind of op has no detail; a kind of task in it has.
  std::vector<KernelTotal> communication{};
  /// Likewise: by type, and by input shapes or core.
  std::vector<KernelTotal> kernels{};
  std::vector<KernelTotal> kernelsByName{};  ///< for meeting a rank that recorded no types
  bool hasKernelTypes = false;
  CallTree tree{};

  void serialize(auto& archive) {
    archive(isGpu, overall, memory, communication, kernels, kernelsByName, hasKernelTypes, tree);
  }
};

/// Takes `choices.parts()`, and Part::EventSteps for a step.
RankDetail detailOf(const RankProfile& rank, std::optional<StepId> step,
                    const DetailChoices& choices, Convention convention);

}  // namespace rankscope::advisor
