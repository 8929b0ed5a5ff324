// Which ranks can be compared with each other.
#pragma once

#include <cereal/types/map.hpp>
#include <map>
#include <string>
#include <vector>

#include "diagnosis/rank_step.hpp"
#include "rankscope/topology.hpp"

namespace rankscope::diagnosis {

/// What a rank's ops tell of its place, for jobs without group metadata.
struct OpPattern {
  std::uint64_t signature = 0;  ///< of the order of its transfers; 0 if it has none
  std::string busiestGroup{};   ///< by the number of collectives other than all-to-all
  bool hasAllToAll = false;
  bool opensWithSend = false;  ///< as only a pipeline's first stage does
  std::vector<std::string> groups{};
  std::vector<std::size_t> opCounts{};  ///< parallel to `groups`
  /// By group: the source of its links, which is always the rank itself.
  std::map<std::string, int> localRanks{};

  void serialize(auto& archive) {
    archive(signature, busiestGroup, hasAllToAll, opensWithSend, groups, opCounts, localRanks);
  }
};

OpPattern patternOf(const RankStep& step);

/// Fused kernels are counted apart from their group's ops, under this and the group's hash.
inline constexpr std::string_view kFusedGroup = "fused ";

struct Role {
  int cohort = 0;  ///< the ranks that run the same layers: a pipeline stage
  int team = 0;    ///< those that also get the same data: a tensor-parallel group's lowest rank
  int lane = 0;    ///< the position in the team; lane 0 often reads the data
  int batch = 0;   ///< those that get that data in any stage: a pipeline's lowest rank
  int host = 0;    ///< in `Topology::hosts`

  void serialize(auto& archive) { archive(cohort, team, lane, batch, host); }
};

struct Peers {
  std::map<int, Role> roles{};              ///< of the ranks that have step times
  std::vector<std::vector<int>> cohorts{};  ///< first stage first, where the order is known
  /// `Topology::groups`, with more of their global ranks; then those of fused kernels. Each part is
  /// by hash.
  std::vector<Group> groups{};
  std::size_t recordedGroups = 0;
  bool hasExperts = false;  ///< there are all-to-all ops

  const Role& of(int rank) const { return roles.at(rank); }
  /// The index in `groups`; -1 if there is none.
  int groupIndex(std::string_view hash) const;

  void serialize(auto& archive) { archive(roles, cohorts, groups, recordedGroups, hasExperts); }
};

Peers findPeers(const Topology& topology, const std::map<int, OpPattern>& patterns);

}  // namespace rankscope::diagnosis
