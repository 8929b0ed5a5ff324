// What to simulate: the job, what is wrong with it, and how it is profiled.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rankscope/rank_info.hpp"

namespace rankscope::simulation {

enum class FaultKind : std::uint8_t { Rank, Host, Link };

/// The last two strike a link, the others a rank or a host.
enum class Cause : std::uint8_t {
  Compute,
  Frequency,
  Dispatch,
  Gc,
  Dataloader,
  Bandwidth,
  Retransmission,
};

/// As `verdict.json` spells them.
std::string_view nameOf(FaultKind kind);
std::string_view nameOf(Cause cause);

/// Whether the size of such a fault is a duration rather than a factor.
constexpr bool isStall(Cause cause) {
  return cause == Cause::Gc || cause == Cause::Dataloader || cause == Cause::Retransmission;
}

struct Fault {
  FaultKind kind = FaultKind::Rank;
  int target = 0;    ///< the rank, the host's number, or one end of the link
  int otherEnd = 0;  ///< of a link
  Cause cause = Cause::Compute;
  /// How many times slower, or the milliseconds of a stall. If absent, `costPercent` decides.
  std::optional<double> size{};
  double costPercent = 15;       ///< the share of the step that this fault alone should cost
  std::optional<StepId> step{};  ///< the only step that it strikes
  std::string kernels{};         ///< with Cause::Compute: only types that contain this
};

/// `rank=5,cause=compute,factor=1.3`, `link=3-11,cause=retransmission,ms=40,step=14`,
/// `host=1,cause=dispatch,cost=10`. Throws `UsageError`.
Fault parseFault(std::string_view text);

/// `Main` is the time and the pipe ratios of the cores that a kernel ran on.
enum class Counters : std::uint8_t { None, Main, All };

/// The defaults are a healthy job of four ranks, written in milliseconds.
struct Scenario {
  std::uint64_t seed = 1;

  // How the work is divided.
  int tensor = 1;
  int pipeline = 2;
  int data = 2;
  int expert = 1;  ///< above 1, a mixture of experts over that many data-parallel replicas
  bool pipelineBeforeData = false;  ///< ranks are numbered tp-pp-dp instead of tp-dp-pp
  int chunks = 1;                   ///< model chunks on a stage; above 1 they are interleaved
  int microbatches = 4;
  bool batchedExchange = true;  ///< batchSendRecv rather than send and receive
  bool sequenceParallel = false;
  bool overlapGradients = false;  ///< gradients are reduced while the last backward pass runs

  // The model.
  int layers = 1;  ///< in each chunk
  int hidden = 4096;
  int sequence = 4096;
  int vocabulary = 32000;
  int smallKernels = 0;    ///< unfused element-wise kernels in each layer, forward and backward
  double dispatchUs = 32;  ///< what the Python thread spends on issuing one kernel

  // Imbalances and faults.
  std::optional<int> heavyStage{};  ///< holds one layer more
  double sequenceSpread = 0;        ///< a microbatch is up to this share shorter or longer
  double expertSkew = 0;            ///< the busiest experts get this share more than the mean
  std::vector<Fault> faults{};

  // What differs between healthy devices and hosts.
  double kernelNoise = 0.015;  ///< relative standard deviation
  double hostSpread = 0.1;     ///< the slowest host's CPU over the fastest's, less 1
  double clockOffsetMs = 50;   ///< between the two hosts whose clocks differ most

  // The capture.
  int steps = 2;
  StepId firstStep = 13;
  DumpFormat format = DumpFormat::Db;
  Level level = Level::Level1;
  bool summariesOnly = false;
  bool trace = true;     ///< `trace_view.json`, in the text layout
  bool metadata = true;  ///< `parallel_group_info` and `distributed_args`
  Counters counters = Counters::All;
  bool mstx = false;  ///< in the db layout
  bool callStacks = false;
  bool deviceInfo = false;  ///< `device_<n>/info.json.<n>`
  std::vector<int> absentRanks{};

  int ranks() const { return tensor * pipeline * data; }
};

/// Throws `UsageError` unless the scenario describes a job that can run.
void validate(const Scenario& scenario);

/// `demo`, and the benchmark's `S`, `M`, `M-text`, `L` and `XL`. Each has one slow rank.
std::vector<std::string> presetNames();
/// Throws `UsageError` for an unknown name.
Scenario preset(std::string_view name);

/// A small job drawn from `seed`. Multiples of 3 are healthy; the others have one or two faults
/// that cost 3% to 30% of the step each, and a capture that records their causes.
Scenario randomScenario(std::uint64_t seed);

}  // namespace rankscope::simulation
