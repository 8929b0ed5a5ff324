// One training step, as the instructions that every rank of a pipeline stage follows.
#pragma once

#include <array>
#include <vector>

#include "simulate/instructions.hpp"
#include "simulate/transformer.hpp"

namespace rankscope::simulation {

struct Program {
  std::vector<Instruction> instructions{};
  std::array<int, kRoles> opsOfRole{};

  int opsIn(Role role) const { return opsOfRole.at(static_cast<std::size_t>(role)); }
};

Program programOf(const Scenario& scenario, const Transformer& model, int stage);

}  // namespace rankscope::simulation
