// Two ranks' kernels side by side, in sentences.
#pragma once

#include <vector>

#include "diagnosis/features/kernel_features.hpp"

namespace rankscope::diagnosis {

/// `MatMulV2 [4096,1024;1024,2048]`, cut to a readable length.
std::string kernelLabel(std::string_view type, std::string_view shapes);

/// The kernels that both run and in which `own` loses most.
std::vector<Text> describeSlowKernels(const KernelFeatures& own, const KernelFeatures& peer,
                                      std::span<const StepId> steps);

/// Nanoseconds by which one run of a kernel of `own` outlasts the longest like it of `peer`, at
/// most.
double longestHiccup(const KernelFeatures& own, const KernelFeatures& peer,
                     std::span<const StepId> steps);

/// What `own` runs more of.
std::vector<Text> describeExtraWork(const KernelFeatures& own, const KernelFeatures& peer,
                                    std::span<const StepId> steps);

}  // namespace rankscope::diagnosis
