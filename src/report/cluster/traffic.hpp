// What the report tells of a communication group. Waits and matched ops are the diagnosis's; what
// needs no other rank is condensed by the group's owner from what its members send.
#pragma once

#include <cereal/types/map.hpp>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "diagnosis/verdict.hpp"
#include "rankscope/phases.hpp"

namespace rankscope::report {

/// A member's time in the group's ops, in microseconds per step. See `diagnosis::MemberStep`.
struct MemberTimes {
  double ops = 0;  ///< how many, per step
  double elapsed = 0;
  double wait = 0;
  double transfer = 0;
};

struct GroupTimes {
  std::map<int, MemberTimes> members{};                                     ///< by rank
  std::vector<std::pair<StepId, const diagnosis::Operation*>> costliest{};  ///< the longest first
};

/// Parallel to `Topology::groups`, of which there are `groups`. They point into `diagnosis`.
std::vector<GroupTimes> groupTimesOf(const diagnosis::Diagnosis& diagnosis, std::size_t groups);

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

struct GroupTraffic {
  std::vector<LinkTotal> links{};  ///< by source, then destination
  /// Of all members and steps: element i counts the ops of 2^(i/2) up to 2^((i+1)/2) microseconds.
  /// The first includes shorter ones.
  std::vector<std::int64_t> histogram{};
  std::map<std::uint64_t, std::string> names{};  ///< by `nameKey`: of each step's longest ops

  void serialize(auto& archive) { archive(links, histogram, names); }
};

/// For `map`: sends the rank's share of each group to the owner of the group's hash.
void sendTraffic(const RankProfile& rank, const Channel<GroupTraffic>& channel, WorkerEmitter& out);

using TrafficPhase = Combine<GroupTraffic, GroupTraffic()>;
GroupTraffic gatherTraffic(const Received<GroupTraffic>& shares, WorkerEmitter& out);

}  // namespace rankscope::report
