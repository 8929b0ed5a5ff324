// Running programs as a user would.
#pragma once

#include <string>
#include <vector>

namespace rankscope::testing {

using Arguments = std::vector<std::string>;

struct Finished {
  int status = 0;  ///< the exit status, or 128 plus the signal that ended it
  std::string out;
  std::string err;
};

/// Finds `command[0]` on PATH; no shell is involved.
Finished runCommand(const Arguments& command);

/// The built program, started plainly.
Finished rankscope(const Arguments& arguments);

/// `mpirun` with the options that keep it on this machine's loopback and cores.
Arguments mpirunCommand();
/// The built program under `mpirun -n processes`.
Finished mpirun(int processes, const Arguments& arguments);

Arguments operator+(Arguments left, const Arguments& right);

}  // namespace rankscope::testing
