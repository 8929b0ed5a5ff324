// Setting the priced losses of two runs against the measured difference of their steps.
#pragma once

#include "diagnosis/changes/losses.hpp"

namespace rankscope::diagnosis {

/// What one run would save at the other's pace. Nanoseconds a step.
struct Account {
  struct Priced {
    Cause cause = Cause::Unknown;
    Change change{};
    double ifAlone = 0;  ///< once the others are undone
  };

  std::vector<Priced> losses{};
  double saving = 0;     ///< with all of them undone
  double workSaved = 0;  ///< likewise, of the mean rank's compute time
};

struct BaselineRun {
  Snapshot snapshot{};
  Account account{};
};

/// Fills `Diagnosis::changes`, and the notes of `Diagnosis::baseline`, which must be there.
/// `contrast` and `losses` are this job's, and `gains` the baseline's.
void settleChanges(const Contrast& contrast, const Account& losses, const Account& gains,
                   Diagnosis& diagnosis);

}  // namespace rankscope::diagnosis
