// The devices that stand out by some measure of their pace.
#pragma once

#include "diagnosis/judge/suspect.hpp"

namespace rankscope::diagnosis {

enum class Measure : std::uint8_t { Cube, Memory, Clock, Attention, AcrossStages, Computing };

struct SlowPace {
  Measure measure = Measure::Cube;
  Outlier outlier;
  bool mayBeWork = false;  ///< no shapes, clock or team show that it is not just more work
};

/// By rank; the most telling measure that shows it.
std::map<int, SlowPace> findSlowPaces(const Job& job, const DevicePaces& paces);

/// By step, in MHz; NaN where it was not read.
std::vector<double> clockOf(int rank, const Job& job, double CoreClock::*member);

}  // namespace rankscope::diagnosis
