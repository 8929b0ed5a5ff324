// Sorting dumps into captures: the stretches of a job that its ranks recorded together.
#pragma once

#include <vector>

#include "input/discovery/affinity.hpp"

namespace rankscope::input {

/// At most one dump of each rank, ascending.
using Members = std::vector<Candidate*>;

/// `dumps` have ranks and traits. Dumps that contradict each other, or lie far apart in time, are
/// never in one capture; any other dump joins the likeliest capture that still lacks its rank.
std::vector<Members> sortIntoCaptures(const Members& dumps);

/// Those of `dumps`, one for each rank, that would show a second capture among them: a few spread
/// over the ranks, and two of each set that began together.
Members witnessesOf(const Members& dumps);

/// Removes the captures whose every dump is in a fuller one too, and returns them.
std::vector<Members> takeCopies(std::vector<Members>& captures);

}  // namespace rankscope::input
