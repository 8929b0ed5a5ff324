#include "simulate/stalls.hpp"

namespace rankscope::simulation {

void addStalls(const Job& job, int rank, int step, StallKind kind, Ns total,
               std::vector<Stall>& stalls) {
  constexpr int kMostInStep = 3;
  const Program& program = job.programOf(rank);
  if (kind == StallKind::Checkpoint) {
    stalls.push_back({kind, program.epilogue, total});
    return;
  }
  Noise noise = job.noise(Source::Stall, rank, step, kind);
  const int count = 1 + noise.below(kMostInStep);
  for (int i = 0; i < count; ++i)
    stalls.push_back({kind, program.kernels[noise.below(program.kernels.size())], total / count});
}

// The calls are those of torch_npu's NPUCachingAllocator.cpp, OpParamMaker.cpp and CopyKernel.cpp.
std::string_view callOf(StallKind kind, const Scenario& scenario) {
  switch (kind) {
    case StallKind::PoolGrowth:
      return scenario.expandableSegments ? "aclrtMallocPhysical" : "aclrtMalloc";
    case StallKind::Allocator:
      return scenario.expandableSegments ? "aclrtFreePhysical" : "aclrtFree";
    case StallKind::Compile:
      return "aclopCompileAndExecute";
    case StallKind::Checkpoint:
      break;
  }
  return "aclrtMemcpy";
}

}  // namespace rankscope::simulation
