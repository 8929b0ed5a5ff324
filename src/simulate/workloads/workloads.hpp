// The step of each `Workload`.
#pragma once

#include "simulate/program.hpp"
#include "simulate/workloads/transformer.hpp"

namespace rankscope::simulation {

Program megatronProgram(const Scenario& scenario, const Transformer& model, int stage);
Program fsdpProgram(const Scenario& scenario, const Transformer& model);
Program decodeProgram(const Scenario& scenario, const Transformer& model);

}  // namespace rankscope::simulation
