// The profiler's summaries, computed from its events by its own rules.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "input/summaries/summary_files.hpp"
#include "rankscope/profile.hpp"

namespace rankscope::input {

/// A step as the device saw it. An event belongs to it if it starts in `span`, the end excluded.
struct DeviceWindow {
  StepId step = kNoStep;
  Interval span{};
  std::optional<Ns> hostStart{};
};

/// The parts that `deviceWindows` looks at.
inline constexpr Parts kWindowParts =
    Part::StepWindows | Part::CannCalls | Part::Tasks | Part::CommOps | Part::EventSteps;

/// By step. Without step marks, one unbounded window: the one step that the summaries name, if they
/// do.
std::vector<DeviceWindow> deviceWindows(const RankProfile& events);

/// The step of an op that starts in no window. The profiler leaves such ops out.
inline constexpr StepId kOutsideSteps = kNoStep - 1;

/// Gives the step of the first of `windows` that holds a time, else `kOutsideSteps`.
std::function<StepId(Ns)> stepFinder(std::span<const DeviceWindow> windows);

/// From the communication ops, and the kernels that are no twins of those.
std::vector<StepTime> recomputeStepTimes(const RankProfile& events,
                                         std::span<const DeviceWindow> windows);

struct RecomputedTraffic {
  OpTable ops;
  std::vector<Link> links;
};

/// With names interned in `strings`, and a link for each op. An op without tasks has only its
/// elapsed time.
RecomputedTraffic recomputeTraffic(const RankProfile& events, std::span<const DeviceWindow> windows,
                                   StringPool& strings);

/// Whether the tasks of communication ops are more than the placeholders of Level0.
bool recordsTraffic(const RankProfile& events);

/// Gives the rows of those tables that are raw their steps.
void assignSteps(const RankProfile& events, std::span<const DeviceWindow> windows,
                 const StringPool& strings, OpTable& ops, LinkTable& links);

/// From a link for each op to the statistics of each op family: `top1`, `middle`, `bottom1` to
/// `bottom3`, and `total`.
std::vector<Link> linkStatistics(std::span<const Link> linksOfOps, StringPool& strings);

}  // namespace rankscope::input
