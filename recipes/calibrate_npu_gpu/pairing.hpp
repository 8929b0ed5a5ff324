// Lining up the modules and ops of an NPU rank with those of a GPU.
#pragma once

#include <string>
#include <vector>

#include "recipes/calibrate_npu_gpu/op_times.hpp"

namespace rankscope::recipes {

/// The ops that both platforms run in one module. Either side may have none.
struct PairedModule {
  std::string path{};                ///< `parent/module`, as the GPU spells it if it has it
  std::vector<const OpTime*> npu{};  ///< the most costly first, as are the GPU's
  std::vector<const OpTime*> gpu{};
  double npuUs = 0;
  double gpuUs = 0;

  bool isMatched() const { return !npu.empty() && !gpu.empty(); }
};

/// The name by which an NPU module is looked for on the GPU: its path without `Ascend`.
std::string npuPath(const OpTime& row);

/// By path. An NPU module joins the GPU's of equal path, else the most similar one at or above
/// `threshold`.
std::vector<PairedModule> pairModules(const OpTimes& npu, const OpTimes& gpu, double threshold);

}  // namespace rankscope::recipes
