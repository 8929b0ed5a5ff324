// What becomes of the empty cells of ops and links. Taken for 0, they would pass for an op that
// did not wait or a link that is slow.
#pragma once

#include <cstddef>
#include <span>

#include "input/summaries/summary_files.hpp"

namespace rankscope::input {

/// An op's elapsed time is its transit, wait and idle time, so three of the four give the last.
/// Returns whether all times are known; only the elapsed time may stay `kBlank`.
bool settleTimes(OpSummary& op);

// A row is incomplete if it has an empty cell that the rest of the row does not determine.

bool hasIncompleteRows(const OpTable& table);
bool hasIncompleteRows(const LinkTable& table);

/// Replaces each incomplete row that `recomputed`, with names from the same pool, holds too.
void replaceIncompleteRows(OpTable& table, const OpTable& recomputed);
void replaceIncompleteRows(LinkTable& table, std::span<const Link> recomputed);

/// Leaves no `kBlank`, and returns the number of incomplete rows. Of those, one without its
/// duration or size is left out; in the others the cell is 0.
std::size_t settleBlanks(OpTable& table);
std::size_t settleBlanks(LinkTable& table);

}  // namespace rankscope::input
