// What a communication op moves over which links: a full mesh of HCCS inside a host, then RDMA
// between hosts.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "simulate/job.hpp"

namespace rankscope::simulation {

/// A rank's traffic with one peer in one op. Transfers of one transport run side by side.
struct Transfer {
  int peer = 0;
  std::int64_t bytes = 0;  ///< in each round
  int rounds = 1;          ///< an allReduce scatters, then gathers
  bool remote = false;     ///< RDMA rather than HCCS
  /// Of the two ends of a pipeline leg only one moves the data, and records it: the receiver reads
  /// over HCCS, and the sender writes over RDMA.
  bool driven = true;
  Ns duration = 0;   ///< of all rounds
  Ns stall = 0;      ///< the part of it that the first packet spends waiting to be sent again
  Ns throttled = 0;  ///< the part that its own link's low bandwidth adds
  Ns start = 0;      ///< known once everybody has arrived
};

/// The size of the op's tensor; for an exchange, of its first leg.
std::int64_t bytesOf(const Job& job, const Place& place, const Communicate& op);

/// Replaces `transfers` with those of the op on healthy links; an exchange has one for each leg.
void planTransfers(const Job& job, const Place& place, const Communicate& op,
                   std::vector<Transfer>& transfers);

/// Whether the op passes its data round a ring of hosts, if its group has several.
bool usesRing(const Communicate& op);
/// The ring in which `rank` sends: itself, the rank that it sends to, and so on through the hosts.
std::vector<int> ringOf(const Group& group, int rank);

/// A transfer whose time depends on bandwidth rather than latency.
struct BulkTransfer {
  Place place{};
  int peer = 0;
  Ns duration = 0;
  bool listed = true;  ///< by the profiler
};

/// Those that `rank` drives in `step`.
std::vector<BulkTransfer> bulkTransfers(const Job& job, int rank, int step);

/// The ends of a link, the lower first.
using RankPair = std::pair<int, int>;
/// The links on which the profiler lists such transfers, ascending.
std::vector<RankPair> bulkLinks(const Job& job);

}  // namespace rankscope::simulation
