// From a rank's timeline to what its profiler would have recorded.
//
// The profile differs from one that a reader fills in ways that only the writers see: events are in
// the order issued, `tasks` holds the memory copies alone, and a `Dequeue@` call's `forward` is its
// `Enqueue@`.
#pragma once

#include <vector>

#include "rankscope/profile.hpp"
#include "simulate/expand/system_samples.hpp"
#include "simulate/timeline.hpp"

namespace rankscope::simulation {

/// The threads of a process, as offsets from its id.
inline constexpr ThreadId kPythonThread = 0;
inline constexpr ThreadId kLaunchThread = 1'203;
inline constexpr ThreadId kAutogradThread = 2'417;

struct Recording {
  RankProfile profile{};
  std::vector<Link> linksByOp{};  ///< msprof's own matrix, which MindSpore's database keeps
  std::vector<SystemSample> samples{};
};

/// All but the metadata.
Recording recordingOf(const Job& job, const Faults& faults, const Timeline& timeline);

/// Step times and, from Level1 on, the communication summaries and the matrix.
void addSummaries(const Job& job, const Timeline& timeline, Recording& recording);

/// Host and device events, step windows and clock samples.
void addEvents(const Job& job, const Timeline& timeline, RankProfile& profile);

/// Pipe counters for the kernels that `profile` holds. NaN is not recorded.
void addCounters(const Job& job, RankProfile& profile);

/// Turns a whole profile of PyTorch into one of MindSpore.
void restateForMindSpore(const Job& job, const Timeline& timeline, RankProfile& profile);

}  // namespace rankscope::simulation
