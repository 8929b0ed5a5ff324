// What becomes of the empty cells of ops and links. Taken for 0, they would pass for an op that
// did not wait or a link that is slow.
#pragma once

#include <cstddef>

#include "input/summaries/summary_files.hpp"

namespace rankscope::input {

/// An op's elapsed time is its transit, wait and idle time, so three of the four give the last.
/// Returns whether all times are known; only the elapsed time may stay `kBlank`.
bool settleTimes(OpSummary& op);

// Both compute a `kBlank` from the rest of its row where they can, and return the number of rows
// where they cannot. Of those, one without its duration or size is left out; in the others it is 0.

std::size_t settleBlanks(OpTable& table);
std::size_t settleBlanks(LinkTable& table);

}  // namespace rankscope::input
