#include "simulate/program.hpp"

#include "simulate/workloads/workloads.hpp"

namespace rankscope::simulation {

std::vector<Program> programsOf(const Scenario& scenario) {
  const Transformer model = transformerOf(scenario);
  if (scenario.workload == Workload::Fsdp) return {fsdpProgram(scenario, model)};
  if (scenario.workload == Workload::Decode) return {decodeProgram(scenario, model)};
  std::vector<Program> programs;
  programs.reserve(scenario.pipeline);
  for (int stage = 0; stage < scenario.pipeline; ++stage)
    programs.push_back(megatronProgram(scenario, model, stage));
  return programs;
}

}  // namespace rankscope::simulation
