// What the root learns of a rank's kernels. Times are nanoseconds.
#pragma once

#include <array>
#include <cereal/types/array.hpp>
#include <map>
#include <string>
#include <vector>

#include "diagnosis/features/chains.hpp"
#include "diagnosis/rank_events.hpp"
#include "model/kernel_totals.hpp"
#include "rankscope/core_clock.hpp"

namespace rankscope::diagnosis {

/// Kernels of one name, type and input shapes.
struct KernelKind {
  std::string name{};
  std::string type{};  ///< its name, where no type was recorded
  std::string core{};
  std::string shapes{};
  KernelClass kernelClass = KernelClass::Other;
  double operations = 0;  ///< of a matmul, as is `peakOperations`, of one core in one cycle
  double peakOperations = 0;
  double bytes = 0;
  double modelOperations = 0;  ///< see `modelOperationsOf`

  void serialize(auto& archive) {
    archive(name, type, core, shapes, kernelClass, operations, peakOperations, bytes,
            modelOperations);
  }
};

/// Pointer-free.
struct KindTiming {
  Index kind = 0;
  Timing timing{};
  double median = 0;
  double exposed = 0;  ///< of its total, what no kernel on another stream hides
};

struct KernelStep {
  std::vector<KindTiming> timings{};
  std::array<double, kKernelClassCount> timeByClass{};
  double stalled = 0;  ///< idle, in gaps of at least `kShortestStall`

  void serialize(auto& archive) { archive(Block(timings), timeByClass, stalled); }
};

/// The own work of kernels that also communicate, in the mean step.
struct FusedMatmuls {
  double time = 0;
  double operations = 0;
  double cyclesAtPeak = 0;  ///< that one core would need

  void serialize(auto& archive) { archive(time, operations, cyclesAtPeak); }
};

/// Empty if the dump has no kernels.
struct KernelFeatures {
  std::vector<KernelKind> kinds{};
  std::map<StepId, KernelStep> steps{};
  std::map<StepId, CoreClock> clocks{};  ///< where they were recorded, even without kernels
  int aiCores = 0;                       ///< 0 if unknown, as is the rated clock
  int ratedMegahertz = 0;
  std::vector<Chain> chains{};
  FusedMatmuls fusedMatmuls{};

  bool hasShapes() const;
  /// Of `chosen`, which is ascending, or of all steps if it is empty.
  KernelTotals totals(KernelKey key, std::span<const StepId> chosen) const;
  void serialize(auto& archive) {
    archive(kinds, steps, clocks, aiCores, ratedMegahertz, chains, fusedMatmuls);
  }
};

KernelFeatures kernelFeaturesOf(const RankEvents& events);

}  // namespace rankscope::diagnosis
