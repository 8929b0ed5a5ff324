#include "recipes/communication/late_visits.hpp"

#include <algorithm>
#include <cereal/types/map.hpp>
#include <set>

namespace rankscope::recipes {
namespace {

struct Visit {
  Suspects suspects;
  bool asSlowRank = false;  ///< their side is then still to be found

  void serialize(auto& archive) { archive(suspects, asSlowRank); }
};

std::string pairKey(const Lateness& lateness) {
  return fmt::format("{} {} {}", lateness.slowRank, lateness.fastRank,
                     static_cast<int>(lateness.side));
}

/// Sends each pair's owner this rank's timelines, as far as the pair's last case.
void sendTimelines(const RankProfile& rank, const Visit& visit, WorkerEmitter& out) {
  std::map<std::string, std::pair<Side, Ns>> pairs;
  for (const auto& [row, lateness] : visit.suspects) {
    if (!lateness.isComparable()) continue;
    auto& [side, until] = pairs[pairKey(lateness)];
    side = lateness.side;
    until = std::max(until, (visit.asSlowRank ? lateness.slow : lateness.fast).start);
  }
  for (const auto& [key, pair] : pairs) {
    out.toOwner(key, timelinesOf(rank, pair.first, pair.second), kPairRound);
  }
}

}  // namespace

void answerVisit(const RankProfile& rank, std::string_view request, const Thresholds& thresholds,
                 WorkerEmitter& out) {
  auto visit = unpack<Visit>(request);
  std::erase_if(visit.suspects, [&](const auto& entry) {
    return (visit.asSlowRank ? entry.second.slowRank : entry.second.fastRank) != rank.info.rank;
  });
  if (visit.asSlowRank) {
    for (auto& [row, lateness] : visit.suspects) lateness.side = sideOf(rank, lateness, thresholds);
    out.toRoot(visit.suspects);
  }
  sendTimelines(rank, visit, out);
}

/// The slow ranks tell the side, so that the fast ones need be read for that side alone.
std::map<std::size_t, Text> findReasons(Suspects suspects, Cluster& cluster) {
  std::map<std::size_t, Text> reasons;
  const auto visit = [&](Side side) {
    Visit request{.suspects = {}, .asSlowRank = side == Side::Unknown};
    std::set<int> ranks;
    for (const auto& [row, lateness] : suspects) {
      if (lateness.side != side) continue;
      request.suspects[row] = lateness;
      ranks.insert(request.asSlowRank ? lateness.slowRank : lateness.fastRank);
    }
    return cluster.revisit(std::vector(ranks.begin(), ranks.end()), partsFor(side), pack(request));
  };
  for (const Message& reply : visit(Side::Unknown)) {
    for (const auto& [row, lateness] : reply.as<Suspects>()) {
      suspects[row] = lateness;
      reasons[row] = uncomparedReason(lateness.side);
    }
  }
  std::erase_if(suspects, [](const auto& entry) { return !entry.second.isComparable(); });
  visit(Side::Device);
  visit(Side::Host);
  for (const Message& reply : cluster.combine(pack(suspects), kPairRound)) {
    auto [row, reason] = reply.as<std::pair<std::size_t, Text>>();
    reasons[row] = std::move(reason);
  }
  return reasons;
}

void explainPair(const Gathered& gathered, const Thresholds& thresholds, WorkerEmitter& out) {
  if (gathered.messages.size() != 2) return;  // the fast rank could not be read
  const Explainer explainer(gathered.messages[0].as<std::vector<Timeline>>(),
                            gathered.messages[1].as<std::vector<Timeline>>(), thresholds);
  for (const auto& [row, lateness] : unpack<Suspects>(gathered.request)) {
    if (pairKey(lateness) == gathered.key) out.toRoot(std::pair(row, explainer.reason(lateness)));
  }
}

}  // namespace rankscope::recipes
