// The one model that every reader fills and every analysis reads.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "rankscope/events.hpp"
#include "rankscope/memory.hpp"
#include "rankscope/rank_info.hpp"
#include "rankscope/summaries.hpp"
#include "rankscope/symbol.hpp"
#include "rankscope/system_counters.hpp"

namespace rankscope {

/// One rank's dump. A member is empty unless its `Part` was asked for and recorded.
struct RankProfile {
  RankInfo info;
  Metadata metadata;
  StringPool strings;

  std::vector<StepTime> stepTimes;     ///< by step, then device
  std::vector<OpSummary> opSummaries;  ///< in the file's order, as are the links
  std::vector<OpTransfer> opTransfers;
  std::vector<Link> links;

  // Events, each by start and the longer first.
  std::vector<StepWindow> stepWindows;
  std::vector<Kernel> kernels;
  std::vector<KernelCounter> kernelCounters;  ///< by name
  std::vector<CommOp> commOps;
  std::vector<CommTask> commTasks;
  std::vector<Task> tasks;
  std::vector<CannCall> cannCalls;
  std::vector<FrameworkCall> frameworkCalls;
  std::vector<Mark> marks;
  std::vector<FrequencySample> frequencies;
  std::vector<HostEvent> gcPauses;
  std::optional<Hardware> hardware;

  std::vector<CounterSeries> systemCounters;  ///< by counter, device and instance
  std::vector<Allocation> allocations;        ///< by time; first those older than the capture
  std::vector<MemorySample> memorySamples;    ///< by time

  std::span<const OpTransfer> transfersOf(const OpSummary& op) const {
    return std::span(opTransfers).subspan(op.firstTransfer, op.transferCount);
  }
  /// Null if that counter was not recorded.
  const KernelCounter* counter(std::string_view name) const;
  /// When some kernel or communication op runs.
  IntervalSet busyTime() const;
  /// One of `stepTimes` for each step. A process that touched several devices trains on the one
  /// that worked most.
  std::vector<StepTime> mainStepTimes() const;
  /// The clock that the AI Cores are meant to run at: that of `hardware`, else the highest of
  /// `frequencies` above the idle clock.
  std::optional<int> ratedMegahertz() const;
  /// The parts that hold at least one row.
  Parts filledParts() const;
};

}  // namespace rankscope
