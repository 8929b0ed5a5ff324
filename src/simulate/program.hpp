// One step, as the instructions that every rank of a pipeline stage follows.
#pragma once

#include <array>
#include <vector>

#include "simulate/instructions.hpp"

namespace rankscope::simulation {

struct Program {
  std::vector<Instruction> instructions{};
  std::array<int, kRoles> opsOfRole{};
  std::vector<int> kernels{};  ///< their positions
  int epilogue = 0;            ///< where the step's work is done, and the loop's bookkeeping begins

  int opsIn(Role role) const { return opsOfRole.at(static_cast<std::size_t>(role)); }
};

/// One for each stage.
std::vector<Program> programsOf(const Scenario& scenario);

}  // namespace rankscope::simulation
