// How the job is laid out: its groups, pipeline stages and hosts. An analysis gets it by listing
// `kTopology` in `AnalysisInfo::after` and calling `topologyOf` in its `reduce`.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rankscope/rank_info.hpp"

namespace rankscope {

class Cluster;

inline constexpr const char* kTopology = "topology";

/// `globalRanks[local]`; -1 if there is no such place.
inline int globalRankOf(int local, std::span<const int> globalRanks) {
  return static_cast<std::size_t>(local) < globalRanks.size() ? globalRanks[local] : -1;
}

/// A communication group that some rank used.
struct Group {
  std::string hash{};
  std::string id{};              ///< from the metadata, as is the role; else empty
  std::string role{};            ///< `dp`, `tp`, `pp`, `exp`, ...
  bool isPointToPoint = false;   ///< it has at least one send or receive
  bool isSummarized = false;     ///< it occurs in communication summaries, which Level0 lacks
  std::vector<int> reporting{};  ///< the ranks whose dumps have ops in it, ascending
  std::vector<int> members{};    ///< ascending: from the metadata, else those reporting
  /// Local to global rank: from the metadata, else from each rank's link to itself. -1 if unknown.
  std::vector<int> globalRanks{};

  void serialize(auto& archive) {
    archive(hash, id, role, isPointToPoint, isSummarized, reporting, members, globalRanks);
  }
};

/// A rank's index on each parallel axis, where that is known.
struct ParallelIndex {
  std::optional<int> data{};
  std::optional<int> pipeline{};
  std::optional<int> tensor{};
  std::optional<int> context{};
  std::optional<int> expert{};

  void serialize(auto& archive) { archive(data, pipeline, tensor, context, expert); }
};

struct Placement {
  ParallelIndex index{};
  int stage = -1;  ///< in `Topology::stages`; -1 if in none
  int host = -1;   ///< in `Topology::hosts`

  void serialize(auto& archive) { archive(index, stage, host); }
};

struct Host {
  std::string name{};        ///< empty unless it is known to be this host's, and no other's
  std::vector<int> ranks{};  ///< those that were read, ascending

  void serialize(auto& archive) { archive(name, ranks); }
};

struct Topology {
  std::vector<Group> groups{};            ///< by hash, as text
  std::map<int, Placement> placements{};  ///< of every rank that was read
  /// The ranks of each pipeline stage, those without a dump included; first stage first where the
  /// order is known. Empty if the job has no pipeline.
  std::vector<std::vector<int>> stages{};
  std::vector<Host> hosts{};  ///< by lowest rank. A rank whose host is unknown has its own.
  std::optional<ParallelSizes> sizes{};

  /// Null if no rank used it.
  const Group* group(std::string_view hash) const;
};

const Topology& topologyOf(const Cluster& cluster);

}  // namespace rankscope
