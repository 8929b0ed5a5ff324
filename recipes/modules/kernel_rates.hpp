// The rates at which kernels did their FLOPs: those that MSTX ranges of the domain `mfu_flops`
// announce or, without such ranges, those that the kernels' shapes give.
#pragma once

#include <string_view>
#include <vector>

#include "rankscope/analysis.hpp"
#include "recipes/modules/device_work.hpp"

namespace rankscope::recipes {

/// A range named `<FLOPs>-<op>`, with the kernels whose ops start in it and in no inner one; or
/// one kernel, under its type.
struct FlopsRange {
  std::int64_t flops = 0;
  std::string_view op{};
  double duration = 0;  ///< of its kernels, in ns
  double peak = 0;      ///< the chip's FLOPS for its first kernel's input type

  double rate() const { return static_cast<double>(flops) / (duration * 1e-9); }
  double utilisation() const { return rate() / peak; }
};

struct RatedKernel {
  Row kernel = kNoRow;
  std::size_t range = 0;
};

struct KernelRates {
  std::vector<FlopsRange> ranges{};    ///< those that no kernel names have no rate
  std::vector<RatedKernel> kernels{};  ///< by their op's start, then their own
};

/// Warns of the ranges that it cannot read or rate.
KernelRates rateKernels(const RankProfile& rank, const Hardware& chip, const WorkByOp& work,
                        Emitter& out);

}  // namespace rankscope::recipes
