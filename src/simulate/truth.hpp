// What faults and imbalances cost, found by running the same seed with and without them.
#pragma once

#include <string>
#include <vector>

#include "simulate/job.hpp"
#include "simulate/simulate.hpp"

namespace rankscope::simulation {

/// The job's faults, each with its `size`: the one given, or the one that comes closest to its
/// cost.
std::vector<Fault> sizedFaults(const Job& job);

/// `stepNs` is the step time of `job` with all of `faults`.
Truth truthOf(const Job& job, const std::vector<Fault>& faults, double stepNs);

/// The content of `truth.json`.
std::string toJson(const Truth& truth, const Scenario& scenario);

}  // namespace rankscope::simulation
