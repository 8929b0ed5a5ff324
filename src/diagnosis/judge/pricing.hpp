// The one price: a finding costs what the replay saves without it.
#pragma once

#include "diagnosis/judge/suspect.hpp"

namespace rankscope::diagnosis {

struct Prices {
  Suspects faults;  ///< with their cost and steps, most costly first
  /// Nanoseconds by step that a balance would save once the faults are mended.
  std::map<StepId, double> ofStages;
  std::map<StepId, double> ofWork;
  /// In the mean step: as recorded, without the faults, then with even stages, and even work too.
  Replayed recorded;
  Replayed mended;
  Replayed evenStages;
  Replayed balanced;
  std::vector<double>
      ofOthers;  ///< what each of `others` saves in the mean step, all else as recorded
};

/// Each suspect is replayed twice, mended alone and left alone, since stragglers hide each other.
/// Those that cost too little are dropped.
Prices price(Suspects suspects, std::vector<Edit> others, Job& job);

}  // namespace rankscope::diagnosis
