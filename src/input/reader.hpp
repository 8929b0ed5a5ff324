// Reading one rank into the model.
#pragma once

#include <vector>

#include "input/dump.hpp"
#include "rankscope/profile.hpp"

namespace rankscope::input {

struct ReadOptions {
  Parts parts{};
  bool force = false;  ///< lifts the limits on file size
};

/// Reads the parts asked for, as far as the dump has them. A file that cannot be read adds one
/// `Severity::Unreadable` notice, and what the other files hold is still read. Throws
/// `LimitError`, and nothing else. Never changes the dump. Thread-safe.
RankProfile readRank(const Dump& dump, const ReadOptions& options, std::vector<Notice>& notices);

/// Drops what belongs to other steps, mending every `Row`. The profile must have been read with
/// Part::EventSteps. The frequency sample in force when the step begins is kept.
void keepStep(RankProfile& profile, StepId step);

}  // namespace rankscope::input
