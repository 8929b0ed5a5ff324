// What the checks of host calls have in common.
#pragma once

#include <span>
#include <vector>

#include "advisor/check.hpp"

namespace rankscope::advisor {

using HostEvents = std::vector<const HostEvent*>;

/// A hit that counts `events`, with the part of them that no kernel hides at stake.
Hit hitOfStalls(const RankView& rank, const HostEvents& events);

/// Adds the longest of `events` to the evidence, and says after the problem how long the first is.
void listLongest(const RankView& rank, HostEvents events, Text sheet, Hit& hit);

HostEvents cannCallsNamed(const RankView& rank, std::string_view name);

/// The call that turns an operator into a kernel at run time.
inline constexpr const char* kCompileCall = "aclopCompileAndExecute";
Text avoidCompiling();

/// Fetches of a batch, less those inside another.
HostEvents dataloaderCalls(const RankView& rank);

std::vector<Text> tameCollector();

/// Adds a row of `first`, a stack and its count for each distinct stack, most frequent first, up
/// to `limit` rows. Returns how many distinct stacks there are.
std::size_t addStackCounts(Table& table, Cell first, std::span<const Symbol> stacks,
                           std::size_t limit);
/// Like `listedOf`, for such a table.
Text stacksListed(const Table& table, std::size_t distinct);
Text recordStacks();

}  // namespace rankscope::advisor
