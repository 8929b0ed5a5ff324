// What happened on a rank's devices and host, event by event.
//
// `step` is filled only with Part::EventSteps. A host event belongs to the step that holds its
// start; a device event to that of its launch or, if it has none, to that of its own start.
// A `Row` is filled only if the part that it points into was read. docs/model.md has the sources.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "rankscope/communication.hpp"
#include "rankscope/intervals.hpp"
#include "rankscope/rank_info.hpp"
#include "rankscope/symbol.hpp"

namespace rankscope {

/// An index into another member of the same `RankProfile`.
using Row = std::int32_t;
inline constexpr Row kNoRow = -1;

/// An id or count that the dump does not give.
inline constexpr std::int64_t kUnknown = -1;

using ThreadId = std::int64_t;

/// A step as the host saw it.
struct StepWindow {
  StepId step = kNoStep;
  Interval span{};
};

/// What everything that runs on a device has.
struct DeviceEvent {
  Interval span{};
  StepId step = kNoStep;
  DeviceId device = kNoDevice;
  Row launch = kNoRow;         ///< in `cannCalls`
  Row frameworkCall = kNoRow;  ///< in `frameworkCalls`: the op that issued it
  std::int32_t stream = kUnknown;
  std::int64_t connectionId = kUnknown;  ///< with Part::CannCalls: shared with its launch
};

/// As recorded, without enclosing quotes: `;` between tensors, `,` between dimensions.
struct Tensors {
  Symbol shapes{};
  Symbol dataTypes{};
  Symbol formats{};
};

/// A compute task. Strings recorded as `N/A`, as most are at Level0, are absent.
struct Kernel : DeviceEvent {
  Symbol name{};
  Symbol type{};   ///< `MatMulV2`
  Symbol core{};   ///< `AI_CORE`, `AI_VECTOR_CORE`, `MIX_AIC`, `AI_CPU`, ...
  Symbol state{};  ///< `static` or `dynamic`
  Tensors inputs{};
  Tensors outputs{};
  std::int32_t blocks = kUnknown;
  std::int32_t mixBlocks = kUnknown;
  std::int64_t modelId = kUnknown;
  std::int64_t contextId = kUnknown;
  std::int64_t taskId = kUnknown;

  /// Level0 records no types.
  Symbol typeOrName() const { return type ? type : name; }
};

/// One hardware counter of every kernel.
struct KernelCounter {
  Symbol name{};  ///< as the database spells it: `aic_mac_ratio`, `aic_total_time`; times are ns
  std::vector<double> values{};  ///< parallel to `kernels`; NaN where not recorded
};

/// A collective, send or receive. Its `stream` is filled with Part::Tasks, like its `modelId`.
struct CommOp : DeviceEvent {
  Symbol name{};     ///< `hcom_allReduce__612_4_1`
  Symbol type{};     ///< `hcom_allReduce_`
  Symbol groupId{};  ///< the group's id where the dump gives it, else the same as `group`
  /// The group's hash. Where only the three digits of the name are known, and neither the
  /// summaries nor the metadata resolve them, those digits.
  Symbol group{};
  OpKind kind = OpKind::Other;
  bool retried = false;  ///< with Part::CommOpDetails, as are the next four
  std::int32_t groupSize = kUnknown;
  Symbol dataType{};
  Symbol algorithm{};
  std::int64_t count = kUnknown;    ///< elements
  std::int64_t opId = kUnknown;     ///< its key in `COMMUNICATION_OP`
  std::int64_t modelId = kUnknown;  ///< with Part::Tasks, where its tasks agree on one
};

/// A piece of a communication op.
struct CommTask {
  Interval span{};
  Row op = kNoRow;     ///< in `commOps`
  Symbol type{};       ///< `Memcpy`, `Reduce_Inline`, `Notify_Wait`, `RDMASend`, ...
  Symbol transport{};  ///< `SDMA`, `RDMA`, `LOCAL`
  Symbol link{};       ///< `ON_CHIP`, `HCCS`, `ROCE`, ...
  Symbol rdmaType{};   ///< `RDMA_SEND_PAYLOAD`, ...
  std::int32_t plane = kUnknown;
  std::int32_t source = kUnknown;  ///< group-local rank, as is the destination
  std::int32_t destination = kUnknown;
  std::optional<bool> master{};  ///< whether it runs on the op's main plane
  std::int64_t bytes = kUnknown;
};

enum class TaskRole : std::uint8_t { Kernel, Communication, CommunicationSchedule, Other };

/// Any device task: those behind kernels and communication, and copies, events and markers.
struct Task : DeviceEvent {
  TaskRole role = TaskRole::Other;
  Symbol type{};  ///< `MEMCPY_ASYNC`, `AI_CORE`, `EVENT_WAIT`, ...
  Symbol name{};  ///< of a CommunicationSchedule task, as is `opType`
  Symbol opType{};
  std::int64_t modelId = kUnknown;
  std::int64_t contextId = kUnknown;
  std::int64_t taskId = kUnknown;
};

/// What everything that runs on a host thread has.
struct HostEvent {
  Interval span{};
  StepId step = kNoStep;
  ThreadId thread = kUnknown;
  Symbol name{};
};

enum class CannLayer : std::uint8_t { Acl, Model, Node, Hccl, Runtime, Other };

/// A call into CANN or, on a GPU, into CUDA. Its name has no layer prefix: `launch`, not
/// `Node@launch`.
struct CannCall : HostEvent {
  CannLayer layer = CannLayer::Other;
  std::int64_t connectionId = kUnknown;
};

enum class FrameworkCallKind : std::uint8_t { Op, Queue, Python, Mark };

/// A call in PyTorch or MindSpore: `aten::mm`, `Optimizer.step#SGD.step`, `Enqueue`.
struct FrameworkCall : HostEvent {
  FrameworkCallKind kind = FrameworkCallKind::Op;
  Row forward = kNoRow;  ///< of a backward op: the forward op that it differentiates
  Symbol stack{};        ///< with Part::CallStacks: a frame per line, as recorded
  /// With Part::CallShapes, as are the types: `;` between inputs, `,` between dimensions.
  Symbol inputShapes{};
  Symbol inputTypes{};  ///< the framework's own names: `float`, `c10::BFloat16`, `Scalar`
};

enum class MarkKind : std::uint8_t { Instant, PushPop, Range };

/// An MSTX or NVTX event; `name` is its message.
struct Mark : HostEvent {
  MarkKind kind = MarkKind::Instant;
  Symbol domain{};
  std::optional<Interval> deviceSpan{};  ///< over all its device tasks
  Row frameworkCall = kNoRow;
  std::int64_t connectionId = kUnknown;  ///< unknown for a range that is on the host alone
};

/// The AI Core clock, in force from `time` to the next sample of that device and die.
struct FrequencySample {
  static constexpr int kRatedMegahertz = 1800;  ///< of a 910B; see `RankProfile::ratedMegahertz`
  static constexpr int kIdleMegahertz = 800;    ///< of a device with nothing to do

  Ns time = 0;
  DeviceId device = kNoDevice;
  std::int32_t megahertz = 0;
  std::int32_t die = kUnknown;  ///< on chips whose dies have clocks of their own
};

/// The first `DeviceInfo` of the dump's `info.json.<n>`. What it lacks is 0.
struct Hardware {
  int aiCores = 0;
  int vectorCores = 0;
  double megahertz = 0;  ///< the rated AI Core clock
};

}  // namespace rankscope
