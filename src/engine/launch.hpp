// Telling a process that a launcher started from one that only inherited a launcher's variables.
// MPI cannot tell them apart: the second would wait for ever for others that never come.
#pragma once

#include <optional>

#include "rankscope/error.hpp"

namespace rankscope::engine {

struct Launch {
  int processes = 1;               ///< that were started to run this program together
  bool offersMpi = false;          ///< the launcher has set up a way for them to meet
  std::optional<Notice> remark{};  ///< why this process runs alone inside a parallel job
};

/// From the environment, and from the processes between the launcher and this one.
/// RANKSCOPE_MPI=1 takes this process for a launched one, and RANKSCOPE_MPI=0 for a plain one.
Launch howLaunched();

/// Call before MPI starts. If mpirun put all processes on this node, Open MPI is told to join them
/// by shared memory, which spares it 0.2 s of searching for networks. A choice in the environment
/// or on mpirun's command line stays; one in a parameter file does not.
void preferSharedMemory();

/// For when MPI joined fewer processes than were started.
[[noreturn]] void refuseUnjoined(const Launch& launch);

}  // namespace rankscope::engine
