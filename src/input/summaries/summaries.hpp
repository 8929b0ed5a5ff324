// A rank's step times, op summaries and links, from the best source that its dump has.
#pragma once

#include "input/open_dump.hpp"
#include "rankscope/profile.hpp"

namespace rankscope::input {

inline constexpr Parts kSummaryParts = Part::StepTimes | Part::OpSummaries | Part::Links;

/// Takes each of `parts` from the analysis database, else from the text files, else computes it
/// from the events. `profile` must have its identity and its recorded step times.
void readSummaries(OpenDump& source, Parts parts, RankProfile& profile);

/// False where the step times show that the rank never communicated.
bool mayCommunicate(const RankProfile& profile);
/// Also false at Level0, which records no traffic.
bool mayHaveTraffic(const RankProfile& profile);

}  // namespace rankscope::input
