// Telling a process that a launcher started from one that only inherited a launcher's variables.
// MPI cannot tell them apart: the second would wait for ever for others that never come.
#pragma once

#include <optional>
#include <string>

#include "rankscope/error.hpp"

namespace rankscope::engine {

/// Of Open MPI 3 to 5, which keep one binary interface.
inline constexpr char kOpenMpiLibrary[] = "libmpi.so.40";

struct Launch {
  int processes = 1;               ///< that were started to run this program together
  bool offersMpi = false;          ///< the launcher has set up a way for them to meet
  bool byHydra = false;            ///< the launcher of MPICH, MVAPICH and Intel MPI
  std::string mpiLibrary{};        ///< the launcher's own Open MPI, unless LD_LIBRARY_PATH has one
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
/// For when this build's MPI is Open MPI, and the launcher is not.
[[noreturn]] void refuseHydra();

}  // namespace rankscope::engine
