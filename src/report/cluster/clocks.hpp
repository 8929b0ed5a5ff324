// One time axis for all ranks.
#pragma once

#include <cereal/types/map.hpp>

#include "diagnosis/verdict.hpp"

namespace rankscope::report {

using ClockOffsets = decltype(diagnosis::Diagnosis::clockOffsets);

/// What to subtract from the rank's times in that step; 0 if the diagnosis could not tell.
inline Ns clockOffset(const ClockOffsets& clocks, StepId step, int rank) {
  const auto offsets = clocks.find(step);
  if (offsets == clocks.end()) return 0;
  const auto offset = offsets->second.find(rank);
  return offset == offsets->second.end() ? 0 : offset->second;
}

}  // namespace rankscope::report
