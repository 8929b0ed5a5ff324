// A communication op as HCCL carries it out: its name, and its tasks on several planes.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "rankscope/events.hpp"
#include "rankscope/symbol.hpp"
#include "simulate/timeline.hpp"

namespace rankscope::simulation {

/// How the profiler and the frameworks spell a kind of op.
struct OpSpelling {
  std::string_view type;       ///< `hcom_allReduce_`
  std::string_view family;     ///< in the matrix: `allreduce`
  std::string_view api;        ///< `HcclAllreduce`
  std::string_view op;         ///< `c10d::allreduce_`
  std::string_view primitive;  ///< MindSpore's: `AllReduce`
};
const OpSpelling& spellingOf(OpKind kind);

/// The op that `executed` ran, without its links to other events.
CommOp commOpOf(const Job& job, const Executed& executed, StringPool& strings);

/// Whether the profiler lists a twin kernel beside the op.
inline bool hasTwin(const Scenario& scenario, const Communicate& op) {
  return scenario.twins != Twins::None && op.legs.empty() && !op.fused;
}

enum class TaskKind : std::uint8_t {
  LocalCopy,
  Copy,
  Reduce,
  Wait,
  RdmaPayload,
  RdmaNotify,
  RdmaWait,  ///< for the end of a transfer, of which it is a part
};

inline constexpr int kMainPlane = 0;

struct OpTask {
  TaskKind kind = TaskKind::Wait;
  Interval span{};
  int plane = kMainPlane;
  int peer = 0;  ///< its position in the group
  std::int64_t bytes = 0;
  Ns packetTime = 0;  ///< of a task that moves bytes; for RDMA it includes the tasks that follow
};

/// Each plane's tasks are in order, and those of the main plane span the op.
std::vector<OpTask> tasksOf(const Job& job, const Executed& executed);

}  // namespace rankscope::simulation
