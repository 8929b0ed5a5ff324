// Showing where in the code something happens.
#pragma once

#include <span>

#include "advisor/check.hpp"

namespace rankscope::advisor {

/// Adds a row of `first`, a stack and its count for each distinct stack, most frequent first, up
/// to `limit` rows. Returns how many distinct stacks there are.
std::size_t addStackCounts(Table& table, Cell first, std::span<const Symbol> stacks,
                           std::size_t limit);
/// Like `listedOf`, for such a table.
Text stacksListed(const Table& table, std::size_t distinct);
/// Adds the remedy of recording stacks, if the dump has none and its profiler could.
void adviseStacks(const RankView& rank, Hit& hit);

}  // namespace rankscope::advisor
