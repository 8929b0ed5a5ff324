// What one rank knows of the job's layout, and the topology that all ranks' knowledge adds up to.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "rankscope/profile.hpp"
#include "rankscope/topology.hpp"

namespace rankscope::cluster {

/// A list of ranks, small when they are evenly spaced, as they nearly always are. Every rank
/// lists the whole job, so plain lists would make the root's work quadratic.
class RankSequence {
 public:
  RankSequence() = default;
  explicit RankSequence(const std::vector<int>& ranks);

  bool empty() const { return count_ == 0; }
  std::vector<int> expand() const;
  void serialize(auto& archive) { archive(first_, stride_, count_, uneven_); }

 private:
  int first_ = 0;
  int stride_ = 0;
  int count_ = 0;
  std::vector<int> uneven_;
};

struct GroupSighting {
  std::string hash{};
  std::string id{};
  std::string role{};
  RankSequence globalRanks{};
  bool isUsed = false;  ///< else it is only in the rank's metadata
  bool isPointToPoint = false;
  bool isSummarized = false;
  std::optional<int> selfLink{};  ///< the rank's local rank, as its link to itself shows
  /// The local ranks that it reaches over HCCS, SIO or PCIe, ascending.
  std::vector<int> busPeers{};
  std::vector<int> networkPeers{};  ///< likewise over RDMA; only if its host was not recorded

  void serialize(auto& archive) {
    archive(hash, id, role, globalRanks, isUsed, isPointToPoint, isSummarized, selfLink, busPeers,
            networkPeers);
  }
};

struct RankLayout {
  int rank = 0;
  std::vector<GroupSighting> groups{};
  ParallelIndex index{};  ///< from its positions in its groups
  std::optional<ParallelSizes> sizes{};

  void serialize(auto& archive) { archive(rank, groups, index, sizes); }
};

RankLayout layoutOf(const RankProfile& rank);

/// Fills that place of `Group::globalRanks`, unless it is known.
void learnLocalRank(Group& group, int local, int global);

/// `ranks` and `layouts` are parallel and ascending.
Topology assembleTopology(std::span<const RankInfo> ranks, std::span<const RankLayout> layouts);

}  // namespace rankscope::cluster
