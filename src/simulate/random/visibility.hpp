// Which faults a capture can show in principle, whatever reads it.
#pragma once

#include "simulate/job.hpp"

namespace rankscope::simulation {

/// Whether the capture records the fault's cause, its targets, and something healthy to compare
/// them with; and whether no smaller fault would look the same.
bool canShow(const Job& job, const Fault& fault);

/// Whether the fault's `size` is beyond what the job's healthy parts do, and short of absurd.
bool standsOut(const Job& job, const Fault& fault);

}  // namespace rankscope::simulation
