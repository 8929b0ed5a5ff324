#include "simulate/expand/op_tasks.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace rankscope::simulation {
namespace {

/// HCCL's buffer: more than this travels in several packets.
constexpr std::int64_t kLargestPacket = 125'829'120;
constexpr Ns kShortTask = 600;

class TaskLayout {
 public:
  TaskLayout(const Job& job, const Executed& executed)
      : executed_(executed),
        op_(std::get<Communicate>(job.instructionAt(executed.place).action)),
        group_(job.layout().groupOf(executed.place.rank, op_.role)),
        // Whether a large op moves any data on its main plane depends on the algorithm chosen.
        largeOpsUseMainPlane_(job.noise(Source::Plane, op_.role, op_.kind).chance(0.5)) {}

  std::vector<OpTask> layOut() {
    constexpr std::int64_t kSmallOpBytes = 1024;
    const Interval span = executed_.device;
    const Transfer& first = executed_.transfers.front();
    tasks_.reserve(3 * executed_.transfers.size() + 8);
    localCopy({span.start, span.start + kShortTask}, std::min<std::int64_t>(first.bytes, 200'000));
    int plane = largeOpsUseMainPlane_ || first.bytes < kSmallOpBytes || !first.driven ? 0 : 1;
    for (const Transfer& transfer : executed_.transfers) layOut(transfer, plane++);
    localCopy({span.end - kShortTask, span.end}, 4);
    return std::move(tasks_);
  }

 private:
  void localCopy(Interval span, std::int64_t bytes) {
    tasks_.push_back({TaskKind::LocalCopy, span, kMainPlane,
                      group_.positionOf(executed_.place.rank), bytes, span.length()});
  }

  void layOut(const Transfer& transfer, int plane) {
    const OpTask onLink{.plane = plane, .peer = group_.positionOf(transfer.peer)};
    const Ns opened = executed_.device.start + 2 * kShortTask;
    add(onLink, TaskKind::Wait,
        {opened, transfer.start + (transfer.driven ? 0 : transfer.duration)});
    if (!transfer.driven) return;
    const double nsPerByte =
        1.0 * (transfer.duration - transfer.stall) / (1.0 * transfer.bytes * transfer.rounds);
    std::int64_t moved = 0;
    const auto now = [&] {
      return transfer.start + (moved > 0 ? transfer.stall : 0) + static_cast<Ns>(nsPerByte * moved);
    };
    for (int round = 0; round < transfer.rounds; ++round) {
      for (std::int64_t left = transfer.bytes; left > 0; left -= kLargestPacket) {
        const Ns start = now();
        const std::int64_t bytes = std::min(left, kLargestPacket);
        moved += bytes;
        const Interval span{start, now()};
        if (transfer.remote) {
          rdmaPacket(onLink, span, bytes);
        } else {
          const bool reduces =
              round == 0 && (op_.kind == OpKind::AllReduce || op_.kind == OpKind::ReduceScatter);
          add(onLink, reduces ? TaskKind::Reduce : TaskKind::Copy, span, bytes, span.length());
        }
      }
    }
  }

  /// The payload is only posted; the tasks after it wait until it has arrived.
  void rdmaPacket(const OpTask& onLink, Interval span, std::int64_t bytes) {
    const Ns post = std::min(kShortTask, span.length() / 8);
    const Ns arrived = isPointToPoint(op_.kind) ? span.end : span.end - 2 * post;
    add(onLink, TaskKind::RdmaPayload, {span.start, span.start + post}, bytes, span.length());
    add(onLink, TaskKind::RdmaNotify, {span.start + post, span.start + 2 * post});
    add(onLink, TaskKind::RdmaWait, {span.start + 2 * post, arrived});
    if (isPointToPoint(op_.kind)) return;
    add(onLink, TaskKind::RdmaNotify, {arrived, arrived + post});
    add(onLink, TaskKind::RdmaWait, {arrived + post, span.end});
  }

  void add(const OpTask& onLink, TaskKind kind, Interval span, std::int64_t bytes = 0,
           Ns packetTime = 0) {
    tasks_.push_back({kind, span, onLink.plane, onLink.peer, bytes, packetTime});
  }

  const Executed& executed_;
  const Communicate& op_;
  Group group_;
  bool largeOpsUseMainPlane_;
  std::vector<OpTask> tasks_;
};

}  // namespace

const OpSpelling& spellingOf(OpKind kind) {
  // In the order of `OpKind`.
  static constexpr std::array<OpSpelling, 10> kSpellings{{
      {"hcom_allReduce_", "allreduce", "HcclAllreduce", "c10d::allreduce_", "AllReduce"},
      {"hcom_allGather_", "allgather", "HcclAllGather", "c10d::_allgather_base_", "AllGather"},
      {"hcom_reduceScatter_", "reduce", "HcclReduceScatter", "c10d::_reduce_scatter_base_",
       "ReduceScatter"},
      {"hcom_alltoallv_", "alltoall", "HcclAlltoAllV", "c10d::alltoall_base_", "AlltoAllV"},
      {"hcom_broadcast_", "broadcast", "HcclBroadcast", "c10d::broadcast_", "Broadcast"},
      {"hcom_reduce_", "reduce", "HcclReduce", "c10d::reduce_", "Reduce"},
      {"hcom_scatter_", "scatter", "HcclScatter", "c10d::scatter_", "CollectiveScatter"},
      {"hcom_send_", "send", "HcclSend", "c10d::send", "Send"},
      {"hcom_receive_", "receive", "HcclRecv", "c10d::recv_", "Receive"},
      {"hcom_batchSendRecv_", "batchsendrecv", "HcclBatchSendRecv", "c10d::batch_isend_irecv",
       "BatchISendIRecv"},
  }};
  return kSpellings.at(static_cast<std::size_t>(kind));
}

CommOp commOpOf(const Job& job, const Executed& executed, StringPool& strings) {
  const Place& place = executed.place;
  const auto& op = std::get<Communicate>(job.instructionAt(place).action);
  const Group group = job.layout().groupOf(place.rank, op.role);
  const std::string id = group.id();
  const std::string hash = groupHash(id);
  // The profiler's warm-up step has used up indexes before the first that it keeps. msMonitor has
  // no such step.
  const int warmUp = job.scenario().producer == Producer::MsMonitor ? 0 : 1;
  const int stepsBefore = place.step - job.firstCapturedStep(place.rank) + warmUp;
  const int index = stepsBefore * job.programOf(place.rank).opsIn(op.role) + op.index;
  const bool countsOneShare = op.kind == OpKind::AllGather || op.kind == OpKind::ReduceScatter ||
                              op.kind == OpKind::AllToAll;
  const OpSpelling& spelling = spellingOf(op.kind);
  const std::string type =
      op.fused ? op.fused->type + "Mc2AicpuKernel" : std::string(spelling.type);
  const std::string node = job.scenario().graphMode && !op.fused
                               ? fmt::format("Default/{}-op{}", spelling.primitive, place.position)
                               : type;

  CommOp event;
  event.span = executed.device;
  event.step = job.recordedStep(place.step);
  event.device = deviceOf(place.rank);
  event.stream = 4 + static_cast<int>(op.role);
  event.name = strings.intern(fmt::format("{}_{}_{}_1", node, hash.substr(hash.size() - 3), index));
  event.type = strings.intern(type);
  event.groupId = strings.intern(id);
  event.group = strings.intern(hash);
  event.kind = op.kind;
  event.dataType = strings.intern(op.dataType);
  event.algorithm = strings.intern("MESH-RING");
  event.count = bytesOf(job, place, op) / bytesPerElement(op.dataType).value_or(1) /
                (countsOneShare ? group.size : 1);
  return event;
}

std::vector<OpTask> tasksOf(const Job& job, const Executed& executed) {
  return TaskLayout(job, executed).layOut();
}

}  // namespace rankscope::simulation
