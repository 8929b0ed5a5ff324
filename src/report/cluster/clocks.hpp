// One time axis for all ranks.
#pragma once

#include "diagnosis/verdict.hpp"

namespace rankscope::report {

/// What to subtract from the rank's times in that step; 0 if the diagnosis could not tell.
inline Ns clockOffset(const diagnosis::Diagnosis& diagnosis, StepId step, int rank) {
  const auto offsets = diagnosis.clockOffsets.find(step);
  if (offsets == diagnosis.clockOffsets.end()) return 0;
  const auto offset = offsets->second.find(rank);
  return offset == offsets->second.end() ? 0 : offset->second;
}

}  // namespace rankscope::report
