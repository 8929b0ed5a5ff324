// What faults and imbalances cost, found by running the same seed with and without them.
#pragma once

#include <string>
#include <vector>

#include "simulate/job.hpp"
#include "simulate/simulate.hpp"
#include "simulate/timing.hpp"

namespace rankscope::simulation {

/// The size at which `fault` alone comes closest to its cost.
double sizeForCost(const Job& job, Fault fault);

/// The job's faults, each with its `size`: the one given, or the one for its cost.
std::vector<Fault> sizedFaults(const Job& job);

/// `timing` is that of `job` with all of `faults`.
Truth truthOf(const Job& job, const std::vector<Fault>& faults, const Timing& timing);

/// The content of `truth.json`.
std::string toJson(const Truth& truth, const Scenario& scenario);

}  // namespace rankscope::simulation
