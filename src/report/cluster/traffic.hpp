// What one communication group did, condensed by the group's owner from what its members send.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "rankscope/analysis.hpp"
#include "report/cluster/clocks.hpp"

namespace rankscope::report {

/// A member's time in the group's ops, in microseconds per step.
struct MemberTimes {
  int rank = 0;
  double ops = 0;  ///< how many, per step
  double elapsed = 0;
  double wait = 0;  ///< includes the synchronization; 0 at Level0, as are the next two
  double synchronization = 0;
  double transit = 0;

  void serialize(auto& archive) { archive(rank, ops, elapsed, wait, synchronization, transit); }
};

/// One direction of a link, per step.
struct LinkTotal {
  std::int32_t source = 0;  ///< group-local, as is the destination
  std::int32_t destination = 0;
  std::string transport{};
  double megabytes = 0;
  double milliseconds = 0;

  void serialize(auto& archive) {
    archive(source, destination, transport, megabytes, milliseconds);
  }
};

/// One collective or transfer, as each rank in it saw it, on the common clock.
struct Operation {
  std::string name{};
  StepId step = kNoStep;
  std::vector<std::pair<int, Interval>> spans{};  ///< by rank

  void serialize(auto& archive) { archive(name, step, spans); }
};

struct GroupTraffic {
  std::vector<MemberTimes> members{};  ///< by rank
  std::vector<LinkTotal> links{};      ///< by source, then destination
  /// Of all members and steps: element i counts the ops of 2^(i/2) up to 2^((i+1)/2) microseconds.
  /// The first includes shorter ones.
  std::vector<std::int64_t> histogram{};
  std::vector<Operation> costliest{};  ///< by the longest time that a member spent in them

  void serialize(auto& archive) { archive(members, links, histogram, costliest); }
};

/// For `map`: sends the rank's share of each group to the owner of the group's hash.
void sendTraffic(const RankProfile& rank, WorkerEmitter& out);

/// For `combine`.
GroupTraffic gatherTraffic(std::span<const Message> messages, const ClockOffsets& clocks);

}  // namespace rankscope::report
