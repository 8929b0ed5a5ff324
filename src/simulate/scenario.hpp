// What to simulate: the job, what is wrong with it, and how it is profiled.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rankscope/rank_info.hpp"
#include "simulate/fault_spec.hpp"

namespace rankscope::simulation {

enum class Workload : std::uint8_t { Megatron, Fsdp, Decode };
inline constexpr std::array<std::string_view, 3> kWorkloadNames{"megatron", "fsdp", "decode"};

/// Once a step, on the hosts. `Gloo` leaves a PyTorch op in the dump, and `Silent` nothing.
enum class Barrier : std::uint8_t { None, Silent, Gloo };
inline constexpr std::array<std::string_view, 3> kBarrierNames{"none", "silent", "gloo"};

/// A kernel that some chips and modes list beside each collective, for as long as it lasts.
enum class Twins : std::uint8_t { None, Aicpu, Aiv, Graph };
inline constexpr std::array<std::string_view, 4> kTwinNames{"none", "aicpu", "aiv", "graph"};

/// What the dumps' folders are named after. Containers all report one host name.
enum class Naming : std::uint8_t { Hosts, Workers, Containers };
inline constexpr std::array<std::string_view, 3> kNamingNames{"hosts", "workers", "containers"};

/// `Main` is the time and the pipe ratios of the cores that a kernel ran on.
enum class Counters : std::uint8_t { None, Main, All };

/// The defaults are a healthy job of four ranks, written in milliseconds.
struct Scenario {
  std::uint64_t seed = 1;
  std::string family{};  ///< of a drawn job
  Workload workload = Workload::Megatron;

  // How the work is divided.
  int tensor = 1;
  int pipeline = 2;
  int data = 2;
  int expert = 1;  ///< above 1, a mixture of experts over that many data-parallel replicas
  bool pipelineBeforeData = false;  ///< ranks are numbered tp-pp-dp instead of tp-dp-pp
  bool dataBeforeTensor = false;    ///< or dp-tp-pp, which spreads a TP group over the hosts
  int chunks = 1;                   ///< model chunks on a stage; above 1 they are interleaved
  int microbatches = 4;
  bool batchedExchange = true;  ///< batchSendRecv rather than send and receive
  bool sequenceParallel = false;
  bool overlapGradients = false;  ///< gradients are reduced while the last backward pass runs
  Barrier barrier = Barrier::None;
  bool fused = false;  ///< forward passes use kernels that compute and communicate

  // The model.
  int layers = 1;  ///< in each chunk
  int hidden = 4096;
  int sequence = 4096;  ///< in decoding, the longest context
  int documents = 0;    ///< above 0, so many are packed into a sequence on average
  int requests = 32;    ///< that a replica decodes in one step
  int vocabulary = 32000;
  int smallKernels = 0;    ///< unfused element-wise kernels in each layer, forward and backward
  double dispatchUs = 32;  ///< what the Python thread spends on issuing one kernel
  bool expandableSegments = true;  ///< the allocator's setting, which decides the calls it makes

  // Imbalances and faults.
  std::optional<int> heavyStage{};  ///< holds one layer more
  double sequenceSpread = 0;        ///< a microbatch is up to this share shorter or longer
  bool balancedPacking = false;     ///< attention has the same work in every packed sequence
  double expertSkew = 0;            ///< the busiest experts get this share more than the mean
  std::vector<Fault> faults{};

  // What differs between healthy devices and hosts.
  double kernelNoise = 0.015;  ///< relative standard deviation
  double hostSpread = 0.1;     ///< the slowest host's CPU over the fastest's, less 1
  double clockOffsetMs = 50;   ///< between the two hosts whose clocks differ most
  // Relative standard deviations.
  double processSpread = 0.015;  ///< between the ranks of a host, in the time of their calls
  double hostJitter = 0;         ///< of that time, from step to step
  double linkSpread = 0.015;
  double routingNoise = 0.02;  ///< of the tokens that a rank's experts get

  // What else a healthy job suffers.
  double tail = 0;          ///< the chance that a kernel, host call or transfer takes far longer
  double shortGcMs = 3;     ///< the longest of the garbage collections that every rank has
  double contention = 0;    ///< a vector kernel takes this share longer under a transfer
  double ringCoupling = 0;  ///< the share of a link's delay that the next link of its ring inherits
  double warmUpMs = 0;      ///< in the first step, each rank allocates for up to this long

  // The hardware.
  int megahertz = 1800;     ///< the AI Core's rated clock
  bool unifiedBus = false;  ///< UB joins the devices of a host, not HCCS
  Twins twins = Twins::None;

  // The capture.
  int steps = 2;
  StepId firstStep = 13;
  bool stepMarks = true;
  int stagger = 0;                ///< hosts begin to capture up to this many steps apart
  std::optional<int> lateRank{};  ///< opens its profiler `lateMs` after the others
  double lateMs = 5000;
  Producer producer = Producer::PyTorch;  ///< or MindSpore or MsMonitor
  bool graphMode = false;                 ///< MindSpore at jit_level O2
  DumpFormat format = DumpFormat::Db;
  Level level = Level::Level1;
  bool summariesOnly = false;
  bool trace = true;     ///< `trace_view.json`, in the text layout
  bool metadata = true;  ///< `parallel_group_info` and `distributed_args`
  Counters counters = Counters::All;
  bool mstx = false;  ///< in the db layout
  bool callStacks = false;
  bool deviceInfo = false;      ///< `device_<n>/info.json.<n>`
  bool systemCounters = false;  ///< of the port, the memory and the CPUs, in the db layout
  bool servingRoles = false;  ///< an expert group is called `ep`, and has an `mc2` group beside it
  Naming naming = Naming::Hosts;
  std::vector<int> absentRanks{};

  int ranks() const { return tensor * pipeline * data; }
};

/// Throws `UsageError`, which names the setting as `what`.
void requireWithin(std::string_view what, double value, double least, double most);
/// Throws `UsageError` unless the scenario describes a job that can run.
void validate(const Scenario& scenario);

/// `demo`, and the benchmark's `S`, `M`, `M-text`, `L` and `XL`. Each has one slow rank.
std::vector<std::string> presetNames();
/// Throws `UsageError` for an unknown name.
Scenario preset(std::string_view name);

/// The kinds of job that the accuracy benchmark draws.
std::vector<std::string> familyNames();
/// A small job drawn from `seed`, which also chooses the family unless that is given. Multiples of
/// 3 have no culprit; the others have one or two faults that cost 3% to 30% of the step each, and
/// a capture that can show them. Throws `UsageError` for an unknown family.
Scenario randomScenario(std::uint64_t seed, std::string_view family = {});

}  // namespace rankscope::simulation
