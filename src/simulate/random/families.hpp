// The kinds of job in the accuracy benchmark.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "simulate/noise.hpp"
#include "simulate/scenario.hpp"

namespace rankscope::simulation {

struct FaultType {
  FaultKind kind = FaultKind::Rank;
  Cause cause = Cause::Compute;
};

struct Family {
  std::string_view name;
  /// Fills in a job without a culprit, and its capture.
  void (*draw)(Scenario& job, Noise& noise);
  /// Drawn from with equal chances, so that an entry may be repeated.
  std::vector<FaultType> faults;
};

std::span<const Family> families();

}  // namespace rankscope::simulation
