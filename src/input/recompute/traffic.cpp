// Splitting each op's time, and summing what it moved, from the tasks that it ran.
#include <algorithm>
#include <map>

#include "input/recompute/recompute.hpp"
#include "rankscope/statistics.hpp"

namespace rankscope::input {
namespace {

/// The tasks of one plane of an op, by start.
using Plane = std::vector<const CommTask*>;

double milliseconds(Interval span) {
  return static_cast<double>(span.length()) / 1e6;
}

/// A copy, or an RDMA transfer.
struct Movement {
  const CommTask* first;
  Transport transport;
  double sizeMb;
  double timeMs;
};

/// A trace does not say which sends are payloads. They are those that carry more than a
/// notification does, or that their notification follows.
bool isPayload(Plane::const_iterator place, const Plane& plane) {
  constexpr std::int64_t kNotificationBytes = 4;
  const auto isSend = [&](Plane::const_iterator task) {
    return task != plane.end() && (*task)->type.view() == "RDMASend";
  };
  if (const Symbol recorded = (*place)->rdmaType) return recorded.view() == "RDMA_SEND_PAYLOAD";
  return isSend(place) && ((*place)->bytes > kNotificationBytes || isSend(place + 1));
}

/// msprof counts only those of the transport `SDMA`, and so loses newer ones, such as `UB`.
bool isCopy(const CommTask& task) {
  const std::string_view transport = task.transport.viewOr("LOCAL");
  return transport != "LOCAL" && transport != "RDMA" && transport != "ROCE" &&
         transport != "RESERVED" &&
         (task.type.view() == "Memcpy" || task.type.view() == "Reduce_Inline");
}

double bytesOf(const CommTask& task) {
  return static_cast<double>(std::max<std::int64_t>(task.bytes, 0));
}

Movement copyOf(const CommTask& task) {
  const Transport link =
      parseTransport(task.link.viewOr(task.transport.view())).value_or(Transport::Sdma);
  return {&task, link == Transport::Rdma ? Transport::Sdma : link, bytesOf(task) / 1e6,
          milliseconds(task.span)};
}

/// An RDMA transfer is a run of payloads and the `closingTasks` after it. A run that lacks them is
/// ignored. Waits are those outside transfers.
void walkPlane(const Plane& plane, std::ptrdiff_t closingTasks, const auto& onMovement,
               const auto& onWait) {
  for (auto next = plane.begin(); next != plane.end();) {
    const CommTask& task = **next;
    if (!isPayload(next, plane)) {
      if (isCopy(task)) onMovement(copyOf(task));
      if (task.type.view() == "Notify_Wait") onWait(milliseconds(task.span));
      ++next;
      continue;
    }
    double bytes = 0;
    for (; next != plane.end() && isPayload(next, plane); ++next) bytes += bytesOf(**next);
    if (plane.end() - next < closingTasks) continue;
    next += closingTasks;
    const Interval span{task.span.start, (*std::prev(next))->span.end};
    onMovement(Movement{&task, Transport::Rdma, bytes / 1e6, milliseconds(span)});
  }
}

/// The tasks of one op.
class OpTasks {
 public:
  void add(const CommTask& task) {
    planes_[task.plane].push_back(&task);
    if (!masterPlane_ && task.master == true) masterPlane_ = task.plane;
  }

  void splitTime(const CommOp& op, OpSummary& summary) const {
    Interval span = op.span;
    if (masterPlane_) {
      const Plane& plane = planes_.at(*masterPlane_);
      span = plane.front()->span;
      for (const CommTask* task : plane) span.end = std::max(span.end, task->span.end);
    }
    bool hasMoved = false;
    const auto onMovement = [&](const Movement& movement) {
      if (movement.transport == Transport::Local) return;
      summary.transitMs += movement.timeMs;
      hasMoved = true;
    };
    const auto onWait = [&](double timeMs) {
      summary.waitMs += timeMs;
      if (!hasMoved) summary.synchronizationMs += timeMs;
    };
    if (!planes_.empty()) walkPlane(mainPlane(), closingTasks(op), onMovement, onWait);
    summary.start = span.start;
    summary.elapsedMs = milliseconds(span);
    summary.idleMs = summary.elapsedMs - summary.transitMs - summary.waitMs;
  }

  std::vector<Movement> movements(const CommOp& op) const {
    std::vector<Movement> all;
    const auto keep = [&](const Movement& movement) { all.push_back(movement); };
    for (const auto& [id, plane] : planes_) walkPlane(plane, closingTasks(op), keep, [](double) {});
    return all;
  }

 private:
  static std::ptrdiff_t closingTasks(const CommOp& op) { return isPointToPoint(op.kind) ? 2 : 4; }

  /// Where no task is marked as master, the plane with the most tasks.
  const Plane& mainPlane() const {
    if (masterPlane_) return planes_.at(*masterPlane_);
    const auto taskCount = [](const auto& entry) { return entry.second.size(); };
    return std::ranges::max_element(planes_, {}, taskCount)->second;
  }

  std::map<std::int32_t, Plane> planes_;
  std::optional<std::int32_t> masterPlane_;
};

/// A row for each packet size. `Sdma` sums all copies between devices, and lists no packets.
void addTransfers(const std::vector<Movement>& movements, Transport transport,
                  std::vector<OpTransfer>& transfers) {
  OpTransfer total{.transport = transport};
  std::map<double, std::pair<std::int64_t, double>> packets;
  double count = 0;
  double large = 0;
  for (const Movement& movement : movements) {
    const bool isRemoteCopy =
        movement.transport != Transport::Rdma && movement.transport != Transport::Local;
    if (transport == Transport::Sdma ? !isRemoteCopy : movement.transport != transport) continue;
    total.sizeMb += movement.sizeMb;
    total.timeMs += movement.timeMs;
    auto& [packetCount, packetTimeMs] = packets[movement.sizeMb];
    ++packetCount;
    packetTimeMs += movement.timeMs;
    ++count;
    if (movement.sizeMb > largePacketMb(transport)) ++large;
  }
  if (total.sizeMb == 0 && total.timeMs == 0) return;
  total.bandwidth = ratio(total.sizeMb, total.timeMs);
  if (transport == Transport::Sdma) {
    transfers.push_back(total);
    return;
  }
  total.largePacketRatio = ratio(large, count);
  for (const auto& [sizeMb, packet] : packets) {
    total.packetMb = sizeMb;
    std::tie(total.packetCount, total.packetTimeMs) = packet;
    transfers.push_back(total);
  }
}

void addLinks(const std::vector<Movement>& movements, const OpSummary& op, StringPool& strings,
              std::vector<Link>& links) {
  std::map<std::pair<std::int32_t, std::int32_t>, Link> byEnds;
  for (const Movement& movement : movements) {
    const CommTask& task = *movement.first;
    if (task.source == kUnknown) continue;
    const std::int32_t destination = task.destination == kUnknown ? task.source : task.destination;
    const Link fresh{.step = op.step,
                     .name = op.name,
                     .group = op.group,
                     .source = task.source,
                     .destination = destination,
                     .additive = true};
    Link& link = byEnds.emplace(std::pair(task.source, destination), fresh).first->second;
    link.transport = strings.intern(nameOf(movement.transport));
    link.sizeMb += movement.sizeMb;
    link.timeMs += movement.timeMs;
  }
  for (const auto& [ends, link] : byEnds) links.push_back(link);
}

}  // namespace

bool recordsTraffic(const RankProfile& events) {
  return std::ranges::any_of(events.commTasks, [](const CommTask& task) {
    return task.source != kUnknown || task.bytes >= 0;
  });
}

RecomputedTraffic recomputeTraffic(const RankProfile& events, std::span<const DeviceWindow> windows,
                                   StringPool& strings) {
  std::vector<OpTasks> tasksOfOps(events.commOps.size());
  for (const CommTask& task : events.commTasks) {
    if (task.op != kNoRow) tasksOfOps[task.op].add(task);
  }

  const auto stepAt = stepFinder(windows);
  RecomputedTraffic traffic;
  std::vector<OpTransfer>& transfers = traffic.ops.transfers;
  for (std::size_t i = 0; i < events.commOps.size(); ++i) {
    const CommOp& op = events.commOps[i];
    OpSummary summary{.step = stepAt(op.span.start),
                      .name = strings.intern(op.name.view()),
                      .group = strings.intern(op.group.view()),
                      .kind = op.kind,
                      .firstTransfer = static_cast<std::uint32_t>(transfers.size())};
    tasksOfOps[i].splitTime(op, summary);
    const std::vector<Movement> movements = tasksOfOps[i].movements(op);
    for (const Transport transport :
         {Transport::Rdma, Transport::Hccs, Transport::Pcie, Transport::Sdma, Transport::Sio}) {
      addTransfers(movements, transport, transfers);
    }
    summary.transferCount = transfers.size() - summary.firstTransfer;
    traffic.ops.ops.push_back(summary);
    addLinks(movements, summary, strings, traffic.links);
  }
  return traffic;
}

}  // namespace rankscope::input
