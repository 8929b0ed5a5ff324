// Showing where in the code something happens.
#pragma once

#include <span>

#include "rankscope/table.hpp"
#include "rankscope/text.hpp"

namespace rankscope::advisor {

/// Adds a row of `first`, a stack and its count for each distinct stack, most frequent first, up
/// to `limit` rows. Returns how many distinct stacks there are.
std::size_t addStackCounts(Table& table, Cell first, std::span<const Symbol> stacks,
                           std::size_t limit);
/// Like `listedOf`, for such a table.
Text stacksListed(const Table& table, std::size_t distinct);
Text recordStacks();

}  // namespace rankscope::advisor
