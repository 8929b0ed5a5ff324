#include "cluster/hosts.hpp"

#include <algorithm>
#include <set>

#include "model/disjoint_sets.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::cluster {
namespace {

/// A server has 8 or 16 devices. HCCS links that join more are a superpod's.
constexpr std::size_t kMostDevices = 16;

/// `rank11`, or vLLM-Ascend's `dp0_pp0_tp2_dcp0_ep2_rank2`.
bool namesRank(std::string_view worker) {
  const std::string name = lowerCase(worker);
  for (std::size_t at = 0; (at = name.find("rank", at)) != std::string::npos; ++at) {
    const std::size_t next = name.find_first_not_of("_-", at + 4);
    if (next != std::string::npos && '0' <= name[next] && name[next] <= '9') return true;
  }
  return false;
}

std::string_view nameOf(const RankInfo& rank) {
  if (!rank.hostName.empty()) return rank.hostName;
  return namesRank(rank.worker) ? std::string_view() : rank.worker;
}

/// A host's ranks are consecutive, and their devices rise at least as fast.
bool continuesRun(const RankInfo& before, const RankInfo& next) {
  return !before.devices.empty() && !next.devices.empty() &&
         next.devices.front() - before.devices.back() >= next.rank - before.rank;
}

/// Ranks that give one host id or name. Here a rank goes by its place among those read.
struct Claim {
  std::vector<int> ranks;
  bool isRecorded = false;  ///< else only folders are called so
  bool isRefuted = false;
};

class HostFinder {
 public:
  HostFinder(std::span<const RankInfo> ranks, std::span<const RankLayout> layouts,
             const Topology& topology)
      : ranks_(ranks), claimOf_(ranks.size()) {
    collectClaims();
    followLinks(layouts, topology);
    for (auto& [key, claim] : claims_) {
      claim.isRefuted = claim.isRefuted || shareADevice(claim.ranks) ||
                        (!claim.isRecorded && claim.ranks.size() > kMostDevices);
    }
    refuteLoneNames();
    for (const std::vector<int>& members : linked_) refuteDivisions(members);
  }

  std::vector<Host> hosts() const {
    DisjointSets sharing;
    for (int i = 0; i < std::ssize(ranks_); ++i) {
      sharing.join(i, isPlaced(i) ? claimOf_[i]->ranks.front() : i);
      if (i > 0 && !isPlaced(i) && !isPlaced(i - 1) && continuesRun(ranks_[i - 1], ranks_[i])) {
        sharing.join(i - 1, i);
      }
    }
    for (const std::vector<int>& members : linked_) {
      if (members.size() > kMostDevices) continue;
      const auto placed = std::ranges::find_if(members, [&](int i) { return isPlaced(i); });
      for (const int i : members) {
        if (!isPlaced(i)) sharing.join(i, placed == members.end() ? members.front() : *placed);
      }
    }
    return named(sharing.classes());
  }

 private:
  bool isPlaced(int i) const { return claimOf_[i] != nullptr && !claimOf_[i]->isRefuted; }

  /// A name that just one id was recorded with stands for that id.
  void collectClaims() {
    std::map<std::string_view, std::set<std::string_view>> idsByName;
    for (const RankInfo& rank : ranks_) {
      if (!rank.hostUid.empty()) idsByName[rank.hostName].insert(rank.hostUid);
    }
    for (int i = 0; i < std::ssize(ranks_); ++i) {
      const RankInfo& rank = ranks_[i];
      std::pair<std::string_view, std::string_view> key(rank.hostUid, "");
      if (rank.hostUid.empty()) {
        const std::string_view name = nameOf(rank);
        const std::set<std::string_view>& ids = idsByName[name];
        if (name.empty() || ids.size() > 1) continue;
        key = ids.empty() ? decltype(key)("", name) : decltype(key)(*ids.begin(), "");
      }
      Claim& claim = *(claimOf_[i] = &claims_[key]);
      claim.ranks.push_back(i);
      claim.isRecorded = claim.isRecorded || !rank.hostUid.empty() || !rank.hostName.empty();
    }
  }

  /// Ranks that reach each other over the network share no host, whatever their folders say.
  void followLinks(std::span<const RankLayout> layouts, const Topology& topology) {
    DisjointSets linked;
    for (int i = 0; i < std::ssize(layouts); ++i) {
      for (const GroupSighting& sighting : layouts[i].groups) {
        const auto forEachRead = [&](const std::vector<int>& peers, const auto& visit) {
          for (const int local : peers) {
            const int rank = globalRankOf(local, topology.group(sighting.hash)->globalRanks);
            const auto peer = std::ranges::lower_bound(ranks_, rank, {}, &RankInfo::rank);
            if (peer != ranks_.end() && peer->rank == rank) visit(peer - ranks_.begin());
          }
        };
        forEachRead(sighting.busPeers, [&](int peer) { linked.join(i, peer); });
        forEachRead(sighting.networkPeers, [&](int peer) {
          if (claimOf_[peer] == claimOf_[i]) refuteFolderName(i);
        });
      }
    }
    linked_ = linked.classes();
  }

  bool shareADevice(const std::vector<int>& members) const {
    std::set<DeviceId> seen;
    return std::ranges::any_of(members, [&](int i) {
      return ranks_[i].devices.size() == 1 && !seen.insert(ranks_[i].devices.front()).second;
    });
  }

  void refuteFolderName(int i) {
    if (claimOf_[i] != nullptr && !claimOf_[i]->isRecorded) claimOf_[i]->isRefuted = true;
  }

  bool isAlone(int i) const { return claimOf_[i] != nullptr && claimOf_[i]->ranks.size() == 1; }

  /// Neighbours on rising devices that each have a name to themselves are workers.
  void refuteLoneNames() {
    for (int i = 1; i < std::ssize(ranks_); ++i) {
      if (!isAlone(i - 1) || !isAlone(i) || !continuesRun(ranks_[i - 1], ranks_[i])) continue;
      refuteFolderName(i - 1);
      refuteFolderName(i);
    }
  }

  /// Folder names may divide linked ranks only into the servers of a superpod.
  void refuteDivisions(const std::vector<int>& members) {
    std::set<const Claim*> claims;
    for (const int i : members) claims.insert(claimOf_[i]);
    claims.erase(nullptr);
    if (claims.size() < 2) return;
    const bool isSuperpod = members.size() > kMostDevices || shareADevice(members);
    for (const int i : members) {
      if (!isSuperpod || isAlone(i)) refuteFolderName(i);
    }
  }

  /// A host has the name that its ranks agree on, unless a rank elsewhere has it too.
  std::vector<Host> named(const std::vector<std::vector<int>>& classes) const {
    std::map<std::string_view, std::size_t> hostsByName;
    std::vector<Host> hosts;
    for (const std::vector<int>& members : classes) {
      Host& host = hosts.emplace_back();
      std::set<std::string_view> recorded;
      std::set<std::string_view> ofFolders;
      for (const int i : members) {
        host.ranks.push_back(ranks_[i].rank);
        if (!ranks_[i].hostName.empty()) {
          recorded.insert(ranks_[i].hostName);
        } else if (isPlaced(i) && !nameOf(ranks_[i]).empty()) {
          ofFolders.insert(nameOf(ranks_[i]));
        }
      }
      const std::set<std::string_view>& names = recorded.empty() ? ofFolders : recorded;
      for (const std::string_view name : names) ++hostsByName[name];
      if (names.size() == 1) host.name = *names.begin();
    }
    for (Host& host : hosts) {
      const auto found = hostsByName.find(host.name);
      if (found != hostsByName.end() && found->second > 1) host.name.clear();
    }
    return hosts;
  }

  std::span<const RankInfo> ranks_;
  std::map<std::pair<std::string_view, std::string_view>, Claim> claims_;  ///< by id, else name
  std::vector<Claim*> claimOf_;
  std::vector<std::vector<int>> linked_;  ///< the sets that links inside a server join
};

}  // namespace

std::vector<Host> findHosts(std::span<const RankInfo> ranks, std::span<const RankLayout> layouts,
                            const Topology& topology) {
  return HostFinder(ranks, layouts, topology).hosts();
}

}  // namespace rankscope::cluster
