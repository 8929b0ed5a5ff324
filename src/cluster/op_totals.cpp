#include "cluster/op_totals.hpp"

#include <array>
#include <map>

#include "rankscope/statistics.hpp"

namespace rankscope::cluster {
namespace {

struct TransportTotal {
  struct Packets {
    std::int64_t count = 0;
    double timeMs = 0;
  };

  double sizeMb = 0;
  double timeMs = 0;
  std::map<double, Packets> packetsBySize;
};

void appendTotal(Transport transport, const TransportTotal& total, std::vector<OpTransfer>& rows) {
  double packets = 0;
  double large = 0;
  for (const auto& [size, ofSize] : total.packetsBySize) {
    packets += static_cast<double>(ofSize.count);
    if (size > largePacketMb(transport)) large += static_cast<double>(ofSize.count);
  }
  for (const auto& [size, ofSize] : total.packetsBySize) {
    rows.push_back({transport, total.sizeMb, total.timeMs, ratio(total.sizeMb, total.timeMs),
                    ratio(large, packets), size, ofSize.count, ofSize.timeMs});
  }
}

void addTotals(const RankProfile& rank, GroupOps& group) {
  std::array<TransportTotal, kTransportCount> totals;
  for (const OpSummary* op : group.ops) {
    group.total.elapsed += op->elapsedMs;
    group.total.transit += op->transitMs;
    group.total.wait += op->waitMs;
    group.total.synchronization += op->synchronizationMs;
    group.total.idle += op->idleMs;

    const OpTransfer* previous = nullptr;
    for (const OpTransfer& transfer : rank.transfersOf(*op)) {
      TransportTotal& total = totals[static_cast<std::size_t>(transfer.transport)];
      if (previous == nullptr || previous->transport != transfer.transport) {
        total.sizeMb += transfer.sizeMb;
        total.timeMs += transfer.timeMs;
      }
      TransportTotal::Packets& packets = total.packetsBySize[transfer.packetMb];
      packets.count += transfer.packetCount;
      packets.timeMs += transfer.packetTimeMs;
      previous = &transfer;
    }
  }
  for (std::size_t transport = 0; transport < totals.size(); ++transport) {
    appendTotal(static_cast<Transport>(transport), totals[transport], group.totalTransfers);
  }
}

}  // namespace

double OpDurations::waitRatio() const {
  return ratio(wait, wait + transit);
}

double OpDurations::synchronizationRatio() const {
  return ratio(synchronization, synchronization + transit);
}

OpDurations durationsOf(const OpSummary& op) {
  return {op.elapsedMs, op.transitMs, op.waitMs, op.synchronizationMs, op.idleMs};
}

std::vector<GroupOps> opsByGroup(const RankProfile& rank) {
  std::map<std::pair<StepId, std::string_view>, GroupOps> byKey;
  GroupOps* last = nullptr;
  for (const OpSummary& op : rank.opSummaries) {
    if (last == nullptr || last->step != op.step || last->group != op.group) {
      last =
          &byKey.try_emplace({op.step, op.group.view()}, GroupOps{op.step, op.group}).first->second;
    }
    last->ops.push_back(&op);
  }
  std::vector<GroupOps> groups;
  for (auto& entry : byKey) addTotals(rank, groups.emplace_back(std::move(entry.second)));
  return groups;
}

}  // namespace rankscope::cluster
