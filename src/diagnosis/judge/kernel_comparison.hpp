// Two ranks' kernels side by side: is the same work slower, or is there more of it?
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "diagnosis/closer_look.hpp"

namespace rankscope::diagnosis {

struct KernelComparison {
  bool hasShapes = false;      ///< without them, equal kernels may have done unequal work
  double slowdown = 1;         ///< of kernels with equal type and shapes, by their summed time
  double typicalSlowdown = 1;  ///< the median of the same, weighted by time
  /// The lower quartile of the same, unweighted: it holds up where shapes are not recorded.
  double commonSlowdown = 1;
  double comparedShare = 0;   ///< of the suspect's kernel time that those cover
  double otherWorkShare = 0;  ///< of it that differs in shapes or counts

  /// ns lost in types that are far slower, judged also by kernels that differ only in a length.
  double lostInSlowTypes = 0;

  // Kernels whose time depends on data that their shapes do not show. They are not in the above.
  double attentionExcess = 0;  ///< ns, as is `expertExcess`
  double expertExcess = 0;

  int steps = 0;
  double suspectTotal = 0;  ///< ns, as is `peerTotal`
  double peerTotal = 0;
  std::vector<KernelDifference> differences{};  ///< most time lost first

  bool doesTheSameWork() const { return otherWorkShare < 0.03; }
};

/// Over those of `steps` that both have, with times per step. Absent if there are none.
/// `sameData` says that they got the same sequences, so that attention can be compared too.
std::optional<KernelComparison> compareKernels(const KernelLook& suspect, const KernelLook& peer,
                                               std::span<const StepId> steps, bool sameData);

/// "MatMulV2 [4096,1024;1024,1024] takes 1.31 times as long ...": the few that lose most.
std::vector<Text> describeSlowKernels(const KernelComparison& comparison);

/// The kernels, or the dimension, behind a difference in work.
std::vector<Text> describeExtraWork(const KernelComparison& comparison);

}  // namespace rankscope::diagnosis
