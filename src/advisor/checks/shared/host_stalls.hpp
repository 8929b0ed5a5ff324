// What the checks of host calls have in common.
#pragma once

#include <vector>

#include "advisor/check.hpp"

namespace rankscope::advisor {

using HostEvents = std::vector<const HostEvent*>;

/// A hit that counts `events`, with the time for which the device idles in them at stake.
Hit hitOfStalls(const RankView& rank, const HostEvents& events);

/// Adds the longest of `events` to the evidence, and says after the problem how long the first is.
void listLongest(const RankView& rank, HostEvents events, Text sheet, Hit& hit);

/// How long the device idles during `spans`, less the pauses that have a check of their own, which
/// fewer launches would not shorten. Takes `kHostParts`.
double idleForDispatch(const RankView& rank, std::vector<Interval> spans);

HostEvents cannCallsNamed(const RankView& rank, std::string_view name);

/// The call that turns an operator into a kernel at run time.
inline constexpr const char* kCompileCall = "aclopCompileAndExecute";
Text avoidCompiling(const RankView& rank);

/// Fetches of a batch, less those inside another.
HostEvents dataloaderCalls(const RankView& rank);

std::vector<Text> tameCollector();

}  // namespace rankscope::advisor
