#include "cluster/rank_layout.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace rankscope::cluster {
namespace {

std::optional<int> positionIn(const RankProfile& rank, std::string_view role) {
  const GroupInfo* group = rank.metadata.groupByRole(role);
  if (group == nullptr) return std::nullopt;
  if (group->ownPosition >= 0) return group->ownPosition;
  const auto own = std::find(group->ranks.begin(), group->ranks.end(), rank.info.rank);
  if (own == group->ranks.end()) return std::nullopt;
  return static_cast<int>(own - group->ranks.begin());
}

void addPeer(const Link& link, bool hostIsUnknown, GroupSighting& group) {
  const std::optional<Transport> transport = parseTransport(link.transport.view());
  const bool isBus =
      transport == Transport::Hccs || transport == Transport::Sio || transport == Transport::Pcie;
  if (!isBus && !(hostIsUnknown && transport == Transport::Rdma)) return;
  std::vector<int>& peers = isBus ? group.busPeers : group.networkPeers;
  const auto place = std::ranges::lower_bound(peers, link.destination);
  if (place == peers.end() || *place != link.destination) peers.insert(place, link.destination);
}

}  // namespace

RankSequence::RankSequence(const std::vector<int>& ranks) : count_(static_cast<int>(ranks.size())) {
  if (ranks.empty()) return;
  const auto strideAt = [&](std::size_t i) { return std::int64_t{ranks[i]} - ranks[i - 1]; };
  first_ = ranks[0];
  stride_ = ranks.size() > 1 ? static_cast<int>(strideAt(1)) : 0;
  for (std::size_t i = 1; i < ranks.size() && uneven_.empty(); ++i) {
    if (strideAt(i) != stride_) uneven_ = ranks;
  }
}

std::vector<int> RankSequence::expand() const {
  if (!uneven_.empty()) return uneven_;
  std::vector<int> ranks(count_);
  for (int i = 0; i < count_; ++i) ranks[i] = static_cast<int>(first_ + std::int64_t{i} * stride_);
  return ranks;
}

RankLayout layoutOf(const RankProfile& rank) {
  std::map<std::string_view, GroupSighting> byHash;
  std::unordered_map<Symbol, GroupSighting*> bySymbol;
  const auto use = [&](Symbol hash) -> GroupSighting& {
    GroupSighting*& group = bySymbol[hash];
    if (group == nullptr) group = &byHash[hash.view()];
    group->isUsed = true;
    return *group;
  };

  for (const OpSummary& op : rank.opSummaries) {
    GroupSighting& group = use(op.group);
    group.isSummarized = true;
    group.isPointToPoint |= isPointToPoint(op.kind);
  }
  if (rank.opSummaries.empty()) {
    for (const CommOp& op : rank.commOps) use(op.group).isPointToPoint |= isPointToPoint(op.kind);
  }
  const bool hostIsUnknown = rank.info.hostUid.empty() && rank.info.hostName.empty();
  for (const Link& link : rank.links) {
    GroupSighting& group = use(link.group);
    group.isSummarized = true;
    if (rank.opSummaries.empty()) group.isPointToPoint |= isPointToPoint(opKind(link.name.view()));
    if (link.source == link.destination) {
      group.selfLink = link.source;
    } else if (link.additive) {
      addPeer(link, hostIsUnknown, group);
    }
  }
  for (const GroupInfo& info : rank.metadata.groups) {
    GroupSighting& group = byHash[info.hash];
    group.id = info.id;
    group.role = info.role;
    group.globalRanks = RankSequence(info.ranks);
  }

  RankLayout layout{.rank = rank.info.rank, .sizes = rank.metadata.parallel};
  const std::optional<int> expertPosition = positionIn(rank, "exp");
  layout.index = {positionIn(rank, "dp"), positionIn(rank, "pp"), positionIn(rank, "tp"),
                  positionIn(rank, "cp"), expertPosition ? expertPosition : positionIn(rank, "ep")};
  for (auto& [hash, group] : byHash) {
    group.hash = hash;
    layout.groups.push_back(std::move(group));
  }
  return layout;
}

}  // namespace rankscope::cluster
