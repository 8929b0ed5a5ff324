// What kind of work a kernel does, and how much.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "rankscope/events.hpp"

namespace rankscope {

enum class KernelClass : std::uint8_t {
  Matmul,
  Convolution,
  Attention,  ///< its time follows the data, which its shapes need not show, as does an expert's
  Expert,     ///< a grouped matmul
  Vector,
  AiCpu,
  Other,
  FusedMatmul,    ///< a matmul and a collective in one (MC2): it holds the wait for other ranks
  FusedExchange,  ///< the dispatch or combine of a mixture of experts: likewise
  Twin,           ///< a communication op, listed once more as a kernel
};
inline constexpr std::size_t kKernelClassCount = static_cast<std::size_t>(KernelClass::Twin) + 1;

constexpr bool isFused(KernelClass kind) {
  return kind == KernelClass::FusedMatmul || kind == KernelClass::FusedExchange;
}
/// Whether all of its time is the device's own work.
constexpr bool isCompute(KernelClass kind) {
  return kind <= KernelClass::Other;
}

/// `allreduceAicpuKernel`, `AivKernel`, or under graph replay `hcom_allReduce_`.
bool isCommunicationTwin(std::string_view kernelName);

/// By its type or, where that was not recorded, its name; else by its core.
KernelClass classOf(const Kernel& kernel);
/// Parallel to `kernels`, which are of one rank. Far quicker than `classOf` for each.
std::vector<KernelClass> classesOf(const std::vector<Kernel>& kernels);

/// When one of `kernels` computes.
IntervalSet computeTimeOf(const std::vector<Kernel>& kernels);

/// The floating-point operations of a matmul, fused or not. Absent for other kernels, and without
/// shapes.
std::optional<double> operationsOf(const Kernel& kernel);
/// The size of its inputs and outputs; 0 without shapes.
double bytesOf(const Kernel& kernel);

/// The operations that one AI Core does in a cycle on the kernel's first input type; 0 if unknown.
double peakOperationsPerCycle(const Kernel& kernel);

}  // namespace rankscope
