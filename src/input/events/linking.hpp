// Joining events to their launches and steps, the same way for every source.
#pragma once

#include <algorithm>
#include <optional>

#include "rankscope/profile.hpp"

namespace rankscope::input::events {

void forEachDeviceMember(RankProfile& profile, const auto& visit) {
  visit(profile.kernels);
  visit(profile.commOps);
  visit(profile.tasks);
}

void forEachHostMember(RankProfile& profile, const auto& visit) {
  visit(profile.cannCalls);
  visit(profile.frameworkCalls);
  visit(profile.marks);
  visit(profile.gcPauses);
}

inline void widen(std::optional<Interval>& extent, Interval span) {
  extent = extent ? Interval{std::min(extent->start, span.start), std::max(extent->end, span.end)}
                  : span;
}

/// Fills `launch` from the connection ids. Of calls that share an id, that of the node layer wins.
void linkLaunches(RankProfile& profile);

/// Fills `stream` and `modelId` of the communication ops, where the tasks of an op agree on them.
void describeOpsByTasks(RankProfile& profile);

/// The step that holds `time`: of two that touch, the later.
StepId stepAt(const std::vector<StepWindow>& windows, Ns time);

/// Fills `step` from `stepWindows`. Without a launch, it keeps a step that it has.
void assignStep(DeviceEvent& event, const RankProfile& profile);
/// The same for every device and host event.
void assignSteps(RankProfile& profile);

}  // namespace rankscope::input::events
